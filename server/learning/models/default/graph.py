"""Smoothing: an item moves toward its neighbors in the pool, so one answer speaks for many."""

from typing import Any

import numpy as np
from scipy import sparse

from labelog.server.learning.examples import Floats
from labelog.server.learning.models.default.points import Points, unit

NEIGHBORS = 12
WORD_SAY = 0.7
"""How much shared words count, beside the vectors' cosine, in who is a neighbor."""
HUB_PENALTY = 0.5
PULL = 0.7
HOPS = 3
SOFTNESS = 0.2
BLOCK = 256


class Graph:
    """The pool's neighbor graph. `smoothed` is what `smooth` gives for the pool itself."""

    def __init__(self, pool: Points) -> None:
        self._pool = pool
        self._dense = self._side_by_side(pool, WORD_SAY, 0)
        # An item that is close to everything would be everyone's neighbor.
        self._dense[:, -1] = -HUB_PENALTY * self._crowding()
        links = self._links(pool)
        self.anchors = pool.vectors
        for _ in range(HOPS):
            self.anchors = self._pulled(pool.vectors, links)
        self.smoothed = self._pulled(pool.vectors, links)

    def smooth(self, points: Points, pull: float | None = None) -> Floats:
        """An item that is not encoded yet gets a vector from the items that share its words."""
        return self._pulled(points.vectors, self._links(points), pull)

    def _pulled(self, vectors: Floats, links: Any, pull: float | None = None) -> Floats:
        pull = pull or PULL
        return unit((1 - pull) * vectors + pull * (links @ self.anchors))

    def _links(self, points: Points) -> Any:
        # In a small pool, twelve neighbors would reach into other classes.
        count = min(NEIGHBORS, len(self._pool) // 25)
        if not count or not len(points):
            return sparse.csr_array((len(points), len(self._pool)), dtype=np.float32)
        nearest = np.empty((len(points), count + 1), np.int64)
        gaps = np.empty(nearest.shape, np.float32)
        for start in range(0, len(points), BLOCK):
            rows = slice(start, start + BLOCK)
            similar = self._similarity(points[rows])
            nearest[rows] = np.argpartition(similar, -count - 1, axis=1)[:, -count - 1 :]
            gaps[rows] = np.take_along_axis(similar, nearest[rows], axis=1)
        # A weight falls to zero at the edge of the neighborhood. So it does not matter who wins a
        # near tie there, which rounding decides differently from batch to batch.
        gaps -= gaps.min(axis=1, keepdims=True)
        weights = gaps / (gaps + SOFTNESS)
        weights /= weights.sum(axis=1, keepdims=True) + 0.05
        starts = np.arange(0, nearest.size + 1, count + 1)
        shape = (len(points), len(self._pool))
        return sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape=shape)

    def _similarity(self, points: Points) -> Floats:
        similar: Floats = self._side_by_side(points, 1, 1) @ self._dense.T
        self._pool.add_rare_overlap(points, WORD_SAY, similar)
        return similar

    def _crowding(self) -> Floats:
        """Each item's mean similarity to its closest few in a quarter of the pool."""
        sample = np.arange(0, len(self._pool), 4)
        closest = np.zeros((3, len(self._pool)), np.float32)
        for start in range(0, len(sample), BLOCK):
            rows = sample[start : start + BLOCK]
            similar = self._similarity(self._pool[rows])
            similar[np.arange(len(rows)), rows] = 0
            closest = np.partition(np.vstack([closest, similar]), -3, axis=0)[-3:]
        return np.asarray(closest.mean(axis=0))

    @staticmethod
    def _side_by_side(points: Points, word_weight: float, last: float) -> Floats:
        constant = np.full((len(points), 1), last, np.float32)
        return np.hstack([points.vectors, word_weight * points.common, constant])
