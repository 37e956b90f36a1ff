"""A project's instructions, through every rewording and undo."""

import math
from dataclasses import dataclass, field


@dataclass
class Instructions:
    wordings: dict[int, str] = field(default_factory=dict)
    """By the event that gave each."""
    undone: dict[int, int] = field(default_factory=dict)
    """Wordings that were taken back, each with the event that did so."""

    def undo(self, target: int, seq: int) -> None:
        if target in self.wordings:
            self.undone[target] = seq

    def as_of(self, seq: float = math.inf) -> str:
        for made, text in reversed(self.wordings.items()):
            if made <= seq and not (made in self.undone and self.undone[made] <= seq):
                return text
        return ""
