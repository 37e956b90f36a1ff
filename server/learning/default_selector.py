"""The default selector."""

from typing import Any

import numpy as np

from labelog.server.learning.examples import Indices


class DefaultSelector:
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state
        self.reasons: list[str] = []

    def select(self, model: Any, data: Any, n: int) -> Indices:
        """Positions in `data`, best first; `reasons` then says why, in the same order."""
        proba = np.sort(np.pad(model.predict_proba(data), ((0, 0), (2, 0))), axis=1)
        ties = np.random.default_rng(self.random_state).random(len(proba))
        picks = np.lexsort((ties, proba[:, -1] - proba[:, -2]))[:n]
        self.reasons = ["torn between two labels"] * len(picks)
        return picks
