"""Every answer ever given to one question, in columns, so that a million of them load at once."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.store.labels import Choice

NONE = -1
MOST_PEOPLE = 255


class Source(IntEnum):
    PERSON = 0
    IMPORT = 1
    BULK = 2
    ADJUDICATION = 3
    COMBINED = 4
    PAGE = 5


class Answer(NamedTuple):
    seq: int
    row: int
    person: int
    choice: int
    """A place in `Answers.choices`, or NONE for a skip."""
    source: int
    test: bool
    people: int
    """How many are to see the item or, for a combined answer, how many had voted."""
    agree: int
    guess: int
    """The label that a model recommended first, or NONE."""
    confidence: float
    """That label's probability."""
    seconds: float
    withdrawn: bool
    previous: int
    """The answer before it on the same row, or NONE."""


_TYPES = ("<i4", "<i4", "<i4", "<i4", "u1", "?", "u1", "u1", "<i4", "<f4", "<f4", "?", "<i4")
COLUMNS = np.dtype(list(zip(Answer._fields, _TYPES, strict=True)))


@dataclass
class Answers:
    table: NDArray[Any] = field(default_factory=lambda: np.zeros(0, COLUMNS))
    latest: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    """Per row: the last answer on it, or NONE."""
    choices: list[Choice] = field(default_factory=list)

    def __getitem__(self, index: int) -> Answer:
        return Answer._make(self.table.item(index))

    def number(self, choice: Choice | None) -> int:
        if choice is None:
            return NONE
        if choice not in self._numbers:
            self._numbers[choice] = len(self.choices)
            self.choices.append(choice)
        return self._numbers[choice]

    def grow(self, count: int) -> NDArray[Any]:
        """Makes room at the end, and gives the new part to be filled in."""
        start = len(self.table)
        room = self.table.base
        if room is None or room.dtype != COLUMNS or start + count > len(room):
            room = np.zeros(max(64, (start + count) * 3 // 2), COLUMNS)
            room[:start] = self.table
        self.table = room[: start + count]
        return self.table[start:]

    def on(self, row: int) -> list[tuple[int, Answer]]:
        """All answers on a row, withdrawn ones too, latest first, each with its index."""
        found = []
        index = self.latest.item(row)
        while index != NONE:
            answer = self[index]
            found.append((index, answer))
            index = answer.previous
        return found

    def of_event(self, seq: int) -> slice:
        seqs = self.table["seq"]
        return slice(bisect_left(seqs, seq), bisect_right(seqs, seq))

    @cached_property
    def _numbers(self) -> dict[Choice, int]:
        return {choice: number for number, choice in enumerate(self.choices)}
