"""How many draws a check will take, if errors turn up exactly as often as expected.

Items are counted by level, so nothing here grows with the pool.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from labelog.server.finishing.check import BETS, STAKES, risk_of
from labelog.server.learning.examples import Floats

CLOCKS = np.append(0, np.geomspace(1e-5, 12, 99))


class Forecast:
    """For several sets of weights at once: `weights` has a row for each, and a column per level."""

    def __init__(self, weights: Floats) -> None:
        self.weights = weights
        exposure = CLOCKS[:, None] * weights[:, None]
        self._drawn = -np.expm1(-exposure)
        # An error earns the bets until it is drawn, and then costs log(1 - bet / weight).
        earning = (self._drawn - exposure * np.exp(-exposure)) / weights[:, None]
        bets = BETS[:, None, None, None]
        self._gain = bets * earning + self._drawn * np.log1p(-bets / weights[:, None])

    def draws(
        self,
        items: Floats,
        errors: Floats,
        allowance: Callable[[Floats], Any],
        attempt: int,
        wealth: Floats | None = None,
        clock: float = 0.0,
    ) -> Floats:
        """By set of weights and by pool. `items` and `errors` have a column for each pool.

        `allowance` takes the errors corrected. A check that is under way gives its `clock`, and
        its log `wealth` against one more error than it has found.
        """
        drawn, corrected = self._drawn @ items, self._drawn @ errors
        allowed = allowance(corrected) + np.zeros_like(corrected)
        exposure = CLOCKS[:, None] * (allowed + 1) + clock * (allowed + corrected)
        start = np.log(STAKES) if wealth is None else wealth
        by_bet = start.reshape(-1, 1, 1, 1) + BETS.reshape(-1, 1, 1, 1) * exposure
        by_bet += self._gain @ errors
        evidence = np.log(np.exp(by_bet.clip(-50, 50)).sum(axis=0)) + math.log(risk_of(attempt))
        # Once so few items are open that all may be wrong, no evidence is needed.
        spare = allowed - (items.sum(axis=0) - drawn)
        return np.asarray(np.minimum(_at_zero(evidence, drawn), _at_zero(spare, drawn)))


def _at_zero(rising: Floats, drawn: Floats) -> Floats:
    """The draws at which `rising` first reaches zero along the clocks, or else all of them."""
    reached = rising >= 0
    after = reached.argmax(axis=1)[:, None]
    around = np.concatenate([np.maximum(after - 1, 0), after], axis=1)
    low, high = np.take_along_axis(rising, around, 1).swapaxes(0, 1)
    fewer, more = np.take_along_axis(drawn, around, 1).swapaxes(0, 1)
    between = more - (more - fewer) * high / np.maximum(high - low, 1e-12)
    return np.where(reached.any(axis=1), between, drawn[:, -1])
