"""The unlabeled sample that a fit draws on, known by its content."""

from typing import Any

import numpy as np

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Indices
from labelog.server.learning.models.default.points import as_examples

WATCHED_ROWS = 32


def fingerprints(items: Examples) -> list[int]:
    """Items are known by content, so that one which has since been encoded is a new item."""
    vectors = np.ascontiguousarray(items.vectors)
    if not vectors.size:
        return list(map(hash, items.texts))
    as_bytes = vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()
    return list(map(hash, zip(items.texts, as_bytes, strict=True)))


class Pool:
    def __init__(self, items: Examples) -> None:
        distinct = dict(zip(fingerprints(items), range(len(items)), strict=True))
        self.items = items[list(distinct.values())]
        self.positions = {mark: position for position, mark in enumerate(distinct)}
        self.encoded = np.flatnonzero(self.items.vectors.any(axis=1))

    def find(self, items: Examples) -> Indices:
        """Each item's position in the pool, or -1."""
        return np.array([self.positions.get(mark, -1) for mark in fingerprints(items)], np.int64)


class DatasetPool(Pool):
    """A dataset's pool, which can tell cheaply whether it still is."""

    def __init__(self, dataset: Dataset) -> None:
        self._rows = dataset.pool.copy()
        items = as_examples(dataset.rows(self._rows))
        super().__init__(items)
        # Rows never change, except that they get encoded. A few more give away another dataset.
        watched: Any = ~items.vectors.any(axis=1) & (items.vectors.shape[1] > 0)
        watched[:: max(len(items) // WATCHED_ROWS, 1)] = True
        self._watched, self._seen = self._rows[watched], fingerprints(items[watched])

    def describes(self, dataset: Dataset) -> bool:
        if not np.array_equal(dataset.pool, self._rows):
            return False
        return fingerprints(as_examples(dataset.rows(self._watched))) == self._seen
