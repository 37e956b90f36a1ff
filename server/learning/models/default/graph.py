"""Smoothing: an item moves toward its neighbors in the pool, so one answer speaks for many."""

from typing import Any

import numpy as np
from scipy import sparse

from labelog.server.learning.examples import Floats
from labelog.server.learning.models.default.points import Points, unit
from labelog.server.learning.models.default.settings import Settings

SOFTNESS = 0.2
BLOCK = 256


class Graph:
    """The pool's neighbor graph. `smoothed` is what `smooth` gives for the pool itself."""

    def __init__(self, pool: Points, settings: Settings) -> None:
        self._pool, self._settings = pool, settings
        self._dense = self._side_by_side(pool, settings.graph_word_weight, 0)
        if settings.hub_penalty:
            self._dense[:, -1] = -settings.hub_penalty * self._hubness()
        self.links, self.smoothed = self._links(pool), pool.vectors
        for _ in range(settings.hops + 1):
            self._anchors = self.smoothed
            self.smoothed = self._mixed(pool.vectors, self.links, settings.smoothing)

    def smooth(self, points: Points, strength: float) -> Floats:
        """An item that is not encoded yet gets a vector from the items that share its words."""
        return self._mixed(points.vectors, self._links(points), strength)

    def _mixed(self, vectors: Floats, links: Any, strength: float) -> Floats:
        return unit((1 - strength) * vectors + strength * (links @ self._anchors))

    def _links(self, points: Points) -> Any:
        # In a small pool, twelve neighbors would reach into other classes.
        count = min(self._settings.neighbors, len(self._pool) // 25)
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
        self._pool.add_rare_overlap(points, self._settings.graph_word_weight, similar)
        return similar

    def _hubness(self) -> Floats:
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
