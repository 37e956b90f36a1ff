"""A project's goal, the check of it that is under way, and whether it is met."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from labelog.store import events
from labelog.store.codec import unpack
from labelog.store.labels import Choice


@dataclass
class Finish:
    goal: events.GoalSet | None = None
    set_by: str = ""
    changed: int = 0
    """The last event that set the goal, or began or ended a check."""
    check: events.CheckStarted | None = None
    started: int = 0
    """The event of that check."""
    met: events.GoalMet | None = None
    met_at: int = 0
    checks: int = 0
    attempts: int = 0
    """The checks that share one risk: all since a guarantee was last given."""
    abandoned: events.CheckAbandoned = events.CheckAbandoned(b"", b"")
    """The draws of the last check that was given up."""
    setback: str = ""
    """Why the last guarantee or check no longer holds, until the next check begins."""

    def labels_for(self, question: int, rows: Any) -> list[Choice | None]:
        """The model's labels for these rows. There are none unless the goal is met."""
        if not (self.met and self.check and self.check.rows):
            return [None] * len(rows)
        frozen, predicted = unpack(self.check.rows), self.check.predictions[question]
        places = np.minimum(np.searchsorted(frozen, rows), len(frozen) - 1)
        picks = np.where(frozen[places] == rows, unpack(predicted.picks)[places], -1)
        return [predicted.choices[pick] if pick >= 0 else None for pick in picks.tolist()]
