"""The answers that one fit learns from, and what was said about their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.prior import FixedScores


@dataclass(frozen=True)
class TrainingRows:
    items: Examples
    y: NDArray[Any]
    """Class indices, or a 0/1 matrix."""
    names: Sequence[object]
    hints: Hints
    fixed: FixedScores

    def __len__(self) -> int:
        return len(self.items)

    @property
    def multi_label(self) -> bool:
        return self.y.ndim == 2

    def marks(self, rows: Any) -> Floats:
        y = self.y[rows]
        return np.asarray(y if self.multi_label else y[:, None] == range(len(self.names)), "f4")

    def targets(self, rows: Any) -> Floats:
        """What the regression is left to explain."""
        return self.marks(rows) - self.fixed(self.items[rows].texts)

    def sample(self, size: int) -> Indices:
        """At most `size` rows, drawn without replacement so as to favor small classes."""
        if self.multi_label:
            weights = np.einsum("ij,j->i", self.y, 1 / (self.y.sum(axis=0) + 1))
            weights += 1 / max(len(self), 1)
        else:
            weights = 1 / np.bincount(self.y)[self.y]
        keys = np.random.default_rng(0).exponential(size=len(self)) / weights
        return np.sort(np.argsort(keys)[:size])
