"""A risk-limiting audit of frozen predictions: weighted draws, and a confidence sequence.

The bound inverts a betting martingale for weighted sampling without replacement (Shekhar et al.,
2023). Logged checks are recomputed with this module's constants, so they are part of the format.
"""

import bisect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

import numpy as np

from labelog.server.finishing.doubts import Levels
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.reserve import shuffle_keys

RISK = 0.05
FIRST_SHARE = 0.85
BETS = np.array([0.2, 0.5, 0.7, 0.9])
STAKES = np.array([0.05, 0.4, 0.35, 0.2])


class Outcome(IntEnum):
    """All but the first count as errors, and are true as flags."""

    RIGHT = 0
    WRONG = 1
    SKIPPED = 2


Outcomes = Mapping[int, Outcome]
"""By row, for each frozen item that is answered or skipped now, whether it was drawn or not."""


def risk_of(attempt: int) -> float:
    """The part of the 5% that attempt 1, 2, ... may use. The parts add up to 5%."""
    return RISK * (FIRST_SHARE if attempt == 1 else (1 - FIRST_SHARE) / (attempt * (attempt - 1)))


@dataclass(frozen=True, eq=False)
class Check:
    rows: Indices
    """The items that were open when it began, in ascending order."""
    levels: Levels
    """The doubt of each one's frozen prediction."""
    weights: tuple[float, ...]
    """For each level, its relative chance to be drawn next: 1 or more."""
    seed: int
    attempt: int

    @cached_property
    def draws(self) -> Indices:
        """Every row, in the order in which to ask."""
        keys = shuffle_keys(self.rows, self.seed, f"check {self.attempt}")
        uniform = ((keys >> np.uint64(12)) + 0.5) / 2.0**52
        # Exponential clocks ring in the order of successive weighted draws.
        clocks = -np.log(uniform) / np.array(self.weights)[self.levels]
        return self.rows[np.argsort(clocks, kind="stable")]

    def levels_at(self, rows: Indices) -> Levels:
        return self.levels[np.searchsorted(self.rows, rows)]

    def sample(self, outcomes: Outcomes) -> "Sample":
        """The draws before the first open one. Later ones wait, since slow answers may differ."""
        rows = np.fromiter(takewhile(outcomes.__contains__, map(int, self.draws)), np.int64)
        wrong = np.fromiter(map(outcomes.__getitem__, rows.tolist()), bool, len(rows))
        weights = np.array(self.weights)[self.levels_at(rows)]
        return Sample(rows, wrong, weights, self._total_weight - weights.cumsum() + weights)

    def errors_left(self, outcomes: Outcomes) -> int:
        """At most this many of the open items are wrong. It holds at every look at once."""
        return bisect.bisect_left(range(len(self.rows)), True, key=self._test(outcomes))

    def leaves_at_most(self, errors: int, outcomes: Outcomes) -> bool:
        """Whether `errors_left` is this or less, at a fraction of its cost."""
        return errors >= 0 and self._test(outcomes)(errors)

    def _test(self, outcomes: Outcomes) -> Callable[[int], bool]:
        sample, needed = self.sample(outcomes), -math.log(risk_of(self.attempt))
        found = sum(map(bool, outcomes.values()))

        def at_most(errors: int) -> bool:
            if errors >= len(self.rows) - len(outcomes):
                return True
            # Wealth grows with the errors supposed, so to refute one more is to refute any more.
            wealth = np.logaddexp.reduce(sample.log_wealth(found + errors + 1), axis=0)
            return bool(wealth.max() >= needed)

        return at_most

    @cached_property
    def _total_weight(self) -> float:
        return float(np.array(self.weights)[self.levels].sum())


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Indices
    wrong: Flags
    """A skip counts as wrong."""
    weights: Floats
    undrawn: Floats
    """Before each draw, the weight of all that could have been drawn."""

    def log_wealth(self, errors: float) -> Floats:
        """For each bet, at the start and after each draw, had the check begun with these errors."""
        left = errors - (self.wrong.cumsum() - self.wrong)
        gains = np.log1p(np.outer(BETS, left / self.undrawn - self.wrong / self.weights))
        return np.cumsum(np.column_stack([np.log(STAKES), gains]), axis=1)

    @property
    def odds(self) -> Floats:
        """The odds against each draw having been drawn: how many open items it stands for."""
        exposure = self.weights * self.clock
        return np.asarray(np.exp(-exposure) / -np.expm1(-exposure))

    @property
    def clock(self) -> float:
        """By now an item of weight w has been drawn with a probability near 1 - exp(-w * clock)."""
        return float(np.sum(1 / self.undrawn))
