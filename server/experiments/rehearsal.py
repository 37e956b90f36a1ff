"""A project that exists only in memory, so that a simulation is dealt its cards by the Dealer."""

import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from labelog.server.dealing.dealer import Dealer
from labelog.server.dealing.deals import Deal, Queue
from labelog.server.fitting.learners import rankings
from labelog.server.learning.examples import Floats, Indices
from labelog.store import events, fold
from labelog.store.codec import pack
from labelog.store.state import State
from labelog.store.writer import Writer

ORACLE = "oracle"


class MemoryLog:
    """As much of a Writer as dealing needs. It folds its events, and stores nothing."""

    def __init__(self) -> None:
        self.live, self.lock = State(), threading.RLock()
        self._logged: list[events.Logged] = []

    def append(self, actor: str, *new: events.Event) -> None:
        for event in new:
            self._logged.append(events.Logged(len(self._logged) + 1, "", actor, event, b""))
            fold.apply(self.live, self._logged[-1])

    def event(self, seq: int) -> events.Logged:
        return self._logged[seq - 1]

    def remembered(self) -> dict[str, Any]:
        return {}

    def remember(self, name: str, value: Any) -> None:
        """Nothing has to outlive a restart."""


class Rehearsal:
    """One question and one annotator. Items with the same number in `groups` are one dialogue."""

    def __init__(
        self, groups: Indices, classes: Sequence[str], multi_label: bool, seed: int, share: float
    ) -> None:
        _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
        dialogues = np.column_stack([np.arange(len(groups)), firsts[places]])
        labels = tuple(events.Label(index, str(name)) for index, name in enumerate(classes))
        self.log = MemoryLog()
        self.log.append(
            ORACLE,
            events.ProjectCreated("", "text", seed, share),
            events.ItemsAdded(len(groups), b"", dialogues=pack(dialogues.ravel())),
            events.QuestionAdded(0, "label", multi_label),
            events.LabelsChanged(0, "find", labels),
        )
        self.dealer = Dealer(cast(Writer, self.log), lease_seconds=math.inf)

    def enqueue(self, picks: Indices, probabilities: Floats) -> None:
        ranked = rankings(self.log.live.questions[0], probabilities)
        pairs = zip(picks.tolist(), ranked, strict=True)
        self.dealer.queue = Queue(tuple(Deal(row, "", (ranking,)) for row, ranking in pairs))

    def deal(self) -> Deal | None:
        return self.dealer.deal((ORACLE, ""))

    def answer(self, deal: Deal, classes: Sequence[int]) -> None:
        answer = events.ItemLabeled(deal.row, 0, tuple(classes), "", deal.ranking(0), iteration=1)
        self.log.append(ORACLE, replace(answer, test=deal.test, check=deal.check))
