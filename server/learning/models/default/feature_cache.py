"""Features by item, so that a retrain works out only those of the items that are new to it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.basis import Basis, Features
from labelog.server.learning.models.default.pool import Pool, fingerprints

OTHER_ITEMS = 4000
"""How many items from outside the pool are kept before all of them are dropped."""


class _Row(NamedTuple):
    plain: Floats
    dense: Floats
    terms: Indices
    weights: Floats


class FeatureCache:
    """Threads may share one: a call reads its rows once, and the dictionaries only grow."""

    def __init__(self, basis: Basis, pool: Pool) -> None:
        self._basis, self.of_pool = basis, basis.features(pool.items)
        self._pool_rows = dict(zip(pool.positions, _rows(self.of_pool), strict=True))
        self._other_rows: dict[int, _Row] = {}

    def __call__(self, items: Examples) -> Features:
        if len(self._other_rows) > OTHER_ITEMS:
            self._other_rows = {}
        marks, pool, others = fingerprints(items), self._pool_rows, self._other_rows
        new = {x: row for row, x in enumerate(marks) if x not in pool and x not in others}
        if new:
            made = self._basis.features(items[list(new.values())])
            others.update(zip(new, _rows(made), strict=True))
        if not marks:
            return self.of_pool[:0]
        plain, dense, terms, weights = zip(*(pool.get(x) or others[x] for x in marks), strict=True)
        parts = np.concatenate(weights), np.concatenate(terms), np.cumsum([0, *map(len, terms)])
        words = sparse.csr_array(parts, (len(marks), self.of_pool.words.shape[1]))
        return Features(np.array(plain), np.array(dense), words)


def _rows(features: Features) -> list[_Row]:
    words, starts = features.words, features.words.indptr.tolist()
    spans = map(slice, starts, starts[1:])
    return [
        _Row(plain, dense, words.indices[span], words.data[span])
        for plain, dense, span in zip(features.plain, features.dense, spans, strict=True)
    ]
