"""A project as it stands after some event. Only `fold.apply` changes it."""

from array import array
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError
from labelog.store import events
from labelog.store.codec import GENESIS
from labelog.store.finish import Finish
from labelog.store.instructions import Instructions
from labelog.store.naming import find_label
from labelog.store.question import Question
from labelog.store.tally import Tally


def _no_rows() -> NDArray[np.int32]:
    return np.zeros(0, np.int32)


@dataclass
class Features:
    """The current encoder, and what it has done so far."""

    seq: int = 0
    spec: dict[str, object] | None = None
    encoded: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    phrases: dict[str, bytes] = field(default_factory=dict)


@dataclass
class State:
    seq: int = 0
    time: str = ""
    hash: bytes = GENESIS
    project: events.ProjectCreated = events.ProjectCreated("", "text", 0, 0.0)
    uid: str = ""
    recovered: list[int] = field(default_factory=list)

    original: NDArray[np.int32] = field(default_factory=_no_rows)
    """Per row: the first row with the same content."""
    turn: NDArray[np.int32] = field(default_factory=_no_rows)
    """Per row: the first row of its turn."""
    dialogue: NDArray[np.int32] = field(default_factory=_no_rows)
    """Per row: the first row of its dialogue."""
    sources: list[events.SourceRead] = field(default_factory=list)
    redacted: set[int] = field(default_factory=set)
    quotes: set[int] = field(default_factory=set)
    """Notes and word labels that went with a redacted item, as event numbers."""
    flags: dict[int, int] = field(default_factory=dict)
    """Per flagged row: the event that flagged it."""
    remarks: dict[int, list[int]] = field(default_factory=dict)
    """Per row: its notes and its redaction, as event numbers."""

    questions: list[Question] = field(default_factory=list)
    instructions: Instructions = field(default_factory=Instructions)
    people: dict[str, int] = field(default_factory=dict)
    """The number by which answers name each person; "" gave the unsigned imported ones."""
    roles: dict[str, events.Role] = field(default_factory=dict)
    revoked: set[str] = field(default_factory=set)
    due: set[int] = field(default_factory=set)
    overlap: events.OverlapChanged = events.OverlapChanged(0.0, 1, 1)
    actions: dict[str, "array[int]"] = field(default_factory=dict)
    """Per person: the events that they can still undo, oldest first."""
    reverts: dict[int, events.Packed] = field(default_factory=dict)
    withdrawn: set[int] = field(default_factory=set)
    cards: int = 0
    """The items that have a standing answer or skip from a card."""
    test_cards: int = 0
    cards_since_test: int = 0
    ranked_cards: int = 0
    """Cards from a selector that picks among the reserved items too."""

    finish: Finish = field(default_factory=Finish)

    features: Features = field(default_factory=Features)
    selector: events.SelectorChanged = events.SelectorChanged("default")
    sought: tuple[int, int] | None = None
    """The question and the label that `relevance=LABEL` named, whatever it is called now."""
    upgraded: int = 0
    """The last event that moved the model to a later version."""
    model: events.ModelChanged = events.ModelChanged("default")
    retrains: "array[int]" = field(default_factory=lambda: array("i"))
    """The event of each iteration; the first is iteration 1."""
    retrained: events.ModelRetrained | None = None
    last_model_input: int = 0
    """The last event that could change what a model learns."""
    last_revert: int = 0
    last_reopening: int = 0
    """The last event that could have put an item back among those to ask."""

    @property
    def size(self) -> int:
        return len(self.original)

    @property
    def iteration(self) -> int:
        return len(self.retrains)

    @cached_property
    def tally(self) -> Tally:
        return Tally(self.questions, self.size)

    @property
    def selector_name(self) -> str:
        """With today's name for the label that it seeks, or none if that was retired."""
        if self.sought is None:
            return self.selector.name
        labels, (name, _) = self.questions[self.sought[0]].labels, self.selector.name.split("=", 1)
        heir = labels.heir(self.sought[1])
        return name if heir is None else f"{name}={labels.all[heir].name}"

    def find_sought(self, selector: str) -> tuple[int, int] | None:
        """The question and the label that a selector's name points at."""
        name, _, wanted = selector.partition("=")
        for question in self.questions if name == "relevance" else ():
            if (label := find_label(question.labels, wanted)) is not None:
                return question.asked.question, label
        return None

    def leaders(self, per: events.Scope) -> NDArray[np.int32]:
        """Per row: the row on which a question of that scope is asked."""
        return {"item": self.original, "turn": self.turn, "dialogue": self.dialogue}[per]

    def groups(self) -> NDArray[np.int32]:
        """Per row, a number that it shares with its duplicates and with its dialogue."""
        return self.dialogue[self.original]

    def question(self, name: str | None) -> Question:
        for question in self.questions:
            if question.asked.name == name or (name is None and len(self.questions) == 1):
                return question
        names = ", ".join(question.asked.name for question in self.questions)
        asked = "This project has several questions" if name is None else f"No question is {name!r}"
        raise LabelogError(f"{asked}: name one of {names}.")

    def retrain_seq(self, iteration: int) -> int:
        if not 1 <= iteration <= self.iteration:
            known = f"choose one from 1 to {self.iteration}" if self.retrains else "label it first"
            raise LabelogError(f"This project has no iteration {iteration}: {known}.")
        return self.retrains[iteration - 1]
