"""What outside models have suggested for one question, by source and row."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from labelog.store.answers import NONE


@dataclass
class Suggested:
    """One source's latest suggestion for each row that is asked. Index by `Question.leader`."""

    choice: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    """A place in `Answers.choices`, or NONE."""
    confidence: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    """NaN where the source gave none."""

    def grow_to(self, size: int) -> "Suggested":
        if more := size - len(self.choice):
            self.choice = np.pad(self.choice, (0, more), constant_values=NONE)
            self.confidence = np.pad(self.confidence, (0, more), constant_values=np.nan)
        return self

    def fill_from(self, earlier: "Suggested") -> None:
        rows = np.flatnonzero(
            (self.choice == NONE) & (earlier.grow_to(len(self.choice)).choice >= 0)
        )
        self.choice[rows], self.confidence[rows] = earlier.choice[rows], earlier.confidence[rows]
