"""What the unlabeled pool says about any item, with the work per item kept between fits."""

from collections import OrderedDict
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Indices
from labelog.server.learning.models.default.basis import Basis
from labelog.server.learning.models.default.graph import Graph
from labelog.server.learning.models.default.points import Points, Scaler, as_examples
from labelog.server.learning.models.default.settings import Settings
from labelog.server.learning.models.default.terms import Vocabulary

CACHED_ITEMS = 16_000


def fingerprints(items: Examples) -> list[int]:
    """Items are known by content, so that one which has since been encoded is a new item."""
    vectors = np.ascontiguousarray(items.vectors)
    if not vectors.size:
        return list(map(hash, items.texts))
    as_bytes = vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()
    return list(map(hash, zip(items.texts, as_bytes, strict=True)))


class Space:
    def __init__(self, pool: Examples, settings: Settings) -> None:
        self.settings = settings
        distinct = dict(zip(fingerprints(pool), range(len(pool)), strict=True))
        self.pool = pool[list(distinct.values())]
        self._encoded = np.flatnonzero(self.pool.vectors.any(axis=1))
        self.scaler = Scaler.learn(self.pool.vectors)
        self.vocabulary, words = Vocabulary.learn(self.pool.texts)
        self.plain_pool = Points(self.scaler.place(self.pool.vectors), words)
        self._known: OrderedDict[int, tuple[bytes, bytes, bytes]] = OrderedDict()

    @cached_property
    def graph(self) -> Graph:
        graph = Graph(self.plain_pool[self._encoded], self.settings)
        smoothed = Points(graph.smoothed, self.plain_pool.words[self._encoded])
        self._remember(fingerprints(self.pool[self._encoded]), smoothed)
        return graph

    @cached_property
    def basis(self) -> Basis:
        vectors = self.plain_pool.vectors[self._encoded]
        return Basis.of(self.scaler, self.vocabulary, vectors, self.settings)

    def plain(self, items: Examples) -> Points:
        return Points(self.scaler.place(items.vectors), self.vocabulary.rows(items.texts))

    def smoothed(self, items: Examples) -> Points:
        graph, marks = self.graph, fingerprints(items)
        new = {mark: row for row, mark in enumerate(marks) if mark not in self._known}
        if new:
            plain = self.plain(items[list(new.values())])
            vectors = graph.smooth(plain, self.settings.smoothing)
            self._remember(list(new), Points(vectors, plain.words))
        points = self._recall(marks)
        while len(self._known) > CACHED_ITEMS:
            self._known.popitem(last=False)
        return points

    # Rows are kept as bytes, because joining those is many times faster than stacking arrays.
    def _remember(self, marks: list[int], points: Points) -> None:
        columns, weights = points.words.indices.astype(np.int32), points.words.data
        spans = map(slice, points.words.indptr.tolist(), points.words.indptr[1:].tolist())
        for mark, vector, span in zip(marks, points.vectors, spans, strict=True):
            self._known[mark] = vector.tobytes(), columns[span].tobytes(), weights[span].tobytes()

    def _recall(self, marks: list[int]) -> Points:
        for mark in marks:
            self._known.move_to_end(mark)
        rows = [self._known[mark] for mark in marks]
        vectors: Any
        vectors, columns, weights = (
            np.frombuffer(bytearray().join([row[part] for row in rows]), dtype)
            for part, dtype in enumerate((np.float32, np.int32, np.float32))
        )
        starts = np.cumsum([0, *[len(row[1]) for row in rows]], dtype=np.int32) // 4
        words = sparse.csr_array((weights, columns, starts), (len(rows), len(self.vocabulary)))
        return Points(vectors.reshape(len(rows), self.plain_pool.vectors.shape[1]), words)


class PoolSpace(Space):
    """The space of a dataset's pool, which can tell cheaply whether it still is."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._rows: Indices = dataset.pool.copy()
        pool = as_examples(dataset.rows(self._rows))
        super().__init__(pool, settings)
        # Rows never change, except that they get encoded. A few more give away another dataset.
        watched = ~pool.vectors.any(axis=1) & (pool.vectors.shape[1] > 0)
        watched[:: max(len(pool) // 32, 1)] = True
        self._watched, self._seen = self._rows[watched], fingerprints(pool[watched])

    def describes(self, dataset: Dataset) -> bool:
        if not np.array_equal(dataset.pool, self._rows):
            return False
        return fingerprints(as_examples(dataset.rows(self._watched))) == self._seen
