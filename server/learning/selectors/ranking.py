"""The selectors that rank each item by its own probabilities, and the random baseline."""

from typing import Any

import numpy as np
from scipy.special import entr

from labelog.server.learning.adapters import probabilities_of
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.rows import count_rows
from labelog.server.learning.selectors.base import Selector, confidence, top


class RankingSelector(Selector):
    """Asks the rows of the highest `priority`."""

    def select(self, model: Any, data: Any, n: int) -> Indices:
        if not count_rows(data):
            return np.empty(0, dtype=np.int64)
        return top(self.priority(probabilities_of(model, data)), n)


class UncertaintySelector(RankingSelector):
    """Lowest top probability."""

    reason = "no label is likely"

    def priority(self, probabilities: Floats) -> Floats:
        return -confidence(probabilities, self.multi_label)


class CertaintySelector(RankingSelector):
    """Highest top probability."""

    reason = "the model is sure of it"

    def priority(self, probabilities: Floats) -> Floats:
        return confidence(probabilities, self.multi_label)


class MinDiffSelector(RankingSelector):
    """Smallest gap between the top two probabilities."""

    reason = "torn between two answers"


class EntropySelector(RankingSelector):
    """Highest entropy."""

    reason = "several labels could fit"

    def priority(self, probabilities: Floats) -> Floats:
        against = entr(1 - probabilities) if self.multi_label else 0
        return np.asarray((entr(probabilities) + against).sum(axis=1))


class RandomSelector(Selector):
    """Uniformly at random."""

    reason = "picked at random"
    uses_model = False

    def select(self, model: Any, data: Any, n: int) -> Indices:
        return self.random.permutation(count_rows(data))[:n]
