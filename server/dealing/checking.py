"""The check that is under way, and how its items have turned out in a project's state."""

import numpy as np

from labelog.server.finishing.check import Check, Outcome
from labelog.server.finishing.goal import Counts, Goal
from labelog.server.learning.examples import Flags, Indices
from labelog.store import events
from labelog.store.answers import NONE, Source
from labelog.store.codec import pack, unpack
from labelog.store.labels import Choice
from labelog.store.question import UNLABELED, Question
from labelog.store.state import State

PATIENCE = 5
"""The later draws that each person may answer while an earlier one stays open."""


def goal_of(state: State) -> Goal | None:
    goal = state.finish.goal
    return Goal(goal.measure, goal.target) if goal and goal.target else None


def counts_of(
    state: State, still_open: int, unseen: int, gone: int, positive: int | None
) -> Counts:
    """`unseen` rows have only bulk answers, and `gone` ones were redacted.

    Whatever is neither answered, open nor gone counts as skipped, and so as an error.
    """
    answered, question, found = state.tally.counts()["labeled"] - unseen, state.questions[0], 0
    if positive is not None:
        # A positive that nobody looked at may be none, and must not widen the allowance.
        seen = question.settling_column("choice")[question.settling_column("source") != Source.BULK]
        found = int(question.choices_with(positive)[seen].sum())
    return Counts(answered, max(state.size - gone - answered - still_open, 0), still_open, found)


def in_bulk(state: State) -> Flags:
    """The rows with a label that nobody has looked at. A check covers those as well."""
    flags = np.zeros(state.size, bool)
    for question in state.questions:
        settling = question.settling()
        if len(rows := settling["row"][settling["source"] == Source.BULK]):
            flags |= np.isin(question.verdicts(), question.own[rows])
    return flags


def check_seed(state: State) -> int:
    """Nobody chooses it, and no two checks of a project share one."""
    return state.project.seed + 2**32 * state.finish.checks


def is_wrong(said: Choice, given: Choice, positive: int | None) -> bool:
    """For recall, the only error is a positive that was missed."""
    return said != given if positive is None else positive in given


class Checking:
    """A row is right if it is right in every question. Keeping up costs nothing per open row."""

    def __init__(self, state: State) -> None:
        assert state.finish.check
        self._state, self.started, self._event = state, state.finish.started, state.finish.check
        event, rows = self._event, unpack(self._event.rows).astype(np.int64)
        levels = np.frombuffer(event.levels, np.uint8)
        self.check = Check(rows, levels, event.weights, event.seed, event.attempt)
        self.outcomes: dict[int, Outcome] = {}
        self._unseen: set[int] = set()
        self._basis: object = None
        self._judged: list[int] = []

    @classmethod
    def current(cls, state: State, last: "Checking | None" = None) -> "Checking | None":
        if state.finish.check is None:
            return None
        same = last and last.started == state.finish.started
        return (last if last and same else cls(state))._follow()

    def counts(self) -> Counts:
        rows, state = self.check.rows, self._state
        gone = len(state.redacted) - len(self._places(np.array([*state.redacted], np.int64)))
        return counts_of(
            state, len(rows) - len(self.outcomes), len(self._unseen), gone, self._event.positive
        )

    def verdict(self, goal: Goal) -> events.GoalMet | None:
        counts = self.counts()
        if not self.check.leaves_at_most(goal.allowance(counts), self.outcomes):
            return None
        errors, sample = self.check.errors_left(self.outcomes), self.check.sample(self.outcomes)
        wrong, guaranteed = int(sample.wrong.sum()), goal.guaranteed(counts, errors)
        return events.GoalMet(pack(sample.rows), wrong, errors, guaranteed, tuple(counts))

    def holds_up(self, people: int) -> int | None:
        """The earliest open draw, once so many later ones wait that its holder seems gone."""
        first, patience = len(self.check.sample(self.outcomes).rows), PATIENCE * people
        later = self.check.draws[first : first + 2 * patience].tolist()
        return later[0] if sum(row in self.outcomes for row in later) >= patience else None

    def _follow(self) -> "Checking":
        state, rows = self._state, self.check.rows
        if self._basis != (basis := (state.last_reopening, len(state.redacted))):
            self._basis, self.outcomes, self._unseen = basis, {}, set()
            touched = np.zeros(len(rows), bool)
            for question in state.questions:
                touched |= question.verdicts(rows) != UNLABELED
                touched |= question.answers.latest[question.leader[rows]] != NONE
            places = np.flatnonzero(touched)
        else:
            news = zip(state.questions, self._judged, strict=True)
            families = [q.family(x) for q, at in news for x in q.answers.table["row"][at:].tolist()]
            places = self._places(np.concatenate([rows[:0], *families]))
        self._judged = [len(question.answers.table) for question in state.questions]
        for place, row in zip(places.tolist(), rows[places].tolist(), strict=True):
            judged = [self._judge(question, row, place) for question in state.questions]
            self._unseen.discard(row)
            settled = [question.settled(row) for question in state.questions]
            if all(settled) and any(each and each.source == Source.BULK for each in settled):
                self._unseen.add(row)
            if None in judged:
                self.outcomes.pop(row, None)
            else:
                self.outcomes[row] = max(each for each in judged if each is not None)
        return self

    def _places(self, rows: Indices) -> Indices:
        frozen = self.check.rows
        places = np.searchsorted(frozen, rows)
        places, rows = places[places < len(frozen)], rows[places < len(frozen)]
        return np.asarray(places[frozen[places] == rows])

    def _judge(self, question: Question, row: int, place: int) -> Outcome | None:
        frozen = self._event.predictions[question.asked.question]
        said, positive = frozen.choices[unpack(frozen.picks)[place]], self._event.positive
        answer, asked = question.settled(row), question.asked_row(row)
        if row in self._state.redacted or (answer is None and question.own[asked] < UNLABELED):
            return Outcome.SKIPPED
        if answer is not None and answer.source != Source.BULK:
            given = question.label_ids(answer.choice)
            return Outcome.WRONG if is_wrong(said, given, positive) else Outcome.RIGHT
        # One vote counts at once, or a teammate who never comes would hold up the bound.
        votes = [choice for _, choice in question.standing(asked).votes.values()]
        if any(choice is None or is_wrong(said, choice, positive) for choice in votes):
            return Outcome.SKIPPED
        return Outcome.RIGHT if votes else None
