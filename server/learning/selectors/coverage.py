"""A selector that needs no model: it spreads the answers over the pool's dense regions."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from labelog.server.learning.dataset import UNLABELED
from labelog.server.learning.examples import Indices
from labelog.server.learning.models.features import ItemFeatures
from labelog.server.learning.rows import count_rows, take
from labelog.server.learning.selectors.base import Selector

SAMPLE = 1000
MAX_ASKED = 3000


class CoverageSelector(Selector):
    """Greedily, the item that brings the most others closer to an item that has been asked."""

    reason = "unlike anything labeled so far"
    uses_model = False

    def select(self, model: Any, data: Any, n: int) -> Indices:
        sample = self.random.permutation(count_rows(data))[: max(SAMPLE, n)]
        if not len(sample):
            return sample
        items, features = take(data, sample), ItemFeatures("vectors")
        vectors = features.fit_transform(items)
        distances = euclidean_distances(vectors, squared=True)
        width = max(distances.mean() / 2, 1e-12)
        similar = np.exp(-distances / width)
        covered = np.zeros(len(sample), dtype=similar.dtype)
        if (asked := self._asked()) is not None:
            nearest = euclidean_distances(vectors, features.transform(asked), squared=True)
            covered = np.exp(-nearest.min(axis=1) / width)
        picks: list[int] = []
        for _ in range(min(n, len(sample))):
            gains = np.maximum(similar, covered).sum(axis=1)
            gains[picks] = -1
            picks.append(int(gains.argmax()))
            covered = np.maximum(covered, similar[picks[-1]])
        return sample[picks]

    def _asked(self) -> Any:
        """Skipped items count too, so that their neighbors are not offered next."""
        if self._dataset is None:
            return None
        rows = np.flatnonzero((self.dataset.y != UNLABELED) & ~self.dataset.test)
        return self.dataset.rows(self.random.permutation(rows)[:MAX_ASKED]) if len(rows) else None
