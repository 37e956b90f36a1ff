"""The accuracy or recall at which a project is finished."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from labelog.errors import LabelogError


class Counts(NamedTuple):
    """Where a project stands. Each item is answered, skipped or open."""

    answered: int
    skipped: int
    open: int
    found: int = 0
    """The answered items that are positive. Only a recall goal reads it."""

    @property
    def items(self) -> int:
        return self.answered + self.skipped + self.open


@dataclass(frozen=True)
class Goal:
    """For recall, every open item is predicted negative, so an error is a missed positive."""

    measure: Literal["accuracy", "recall"]
    target: float

    def __post_init__(self) -> None:
        if not 0 < self.target <= 1:
            raise LabelogError(
                f"A goal of {self.target:g} is no {self.measure}: "
                "give a number above 0 and up to 1, such as 0.95."
            )

    def allowance(self, counts: Counts, corrected: Any = 0) -> Any:
        """The errors that the open items may hold, once `corrected` more have been put right.

        It is negative while the skipped items alone are too many.
        """
        whole = counts.items
        if self.measure == "recall":
            whole = (counts.found + corrected) / self.target
        # Without the nudge, 10% of 1,000 items would round down to 99.
        return np.floor(whole * (1 - self.target) + 1e-7).astype(int) - counts.skipped

    def is_met(self, counts: Counts, errors: int) -> bool:
        """Whether the goal holds if the open items hold at most this many errors."""
        return bool(errors <= self.allowance(counts))

    def guaranteed(self, counts: Counts, errors: int) -> float:
        """The lowest accuracy or recall that so many errors in the open items leave possible."""
        lost = errors + counts.skipped
        whole = counts.found + lost if self.measure == "recall" else counts.items
        return 1 - lost / max(whole, 1)
