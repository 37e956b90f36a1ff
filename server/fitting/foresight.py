"""What a project's models expect: their accuracy, the answers to the goal, and when to check."""

from functools import cached_property

import numpy as np

from labelog.server.dealing.checking import Checking, counts_of, goal_of, in_bulk, is_wrong
from labelog.server.dealing.draws import Draws, unanswered
from labelog.server.finishing.doubts import Evidence, doubts_of, estimate_accuracy, levels_of
from labelog.server.finishing.goal import Goal
from labelog.server.finishing.policy import FEWEST_TAUGHT, Plan, plan, review
from labelog.server.fitting.freezing import Predict, doubts_and_choices, freeze, predicted
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.views.goals import Forecast
from labelog.server.views.overview import guesses
from labelog.store import events
from labelog.store.question import UNLABELED, Question
from labelog.store.state import State

SAMPLE = 1000
"""The unanswered items whose doubts stand for those of all."""
FEWEST_DRAWS = 10
"""A check uses up part of the risk, so it is not given up on a hunch."""
USUAL_TARGETS = (0.9, 0.95, 0.99)

Step = events.CheckStarted | events.CheckAbandoned


class Foresight:
    """For one state. `usable` flags the rows that the models can see, and `positive` is sought."""

    def __init__(
        self,
        state: State,
        draws: Draws,
        predict: Predict,
        usable: Flags,
        positive: int | None = None,
    ) -> None:
        self._state, self._draws, self._usable, self._positive = state, draws, usable, positive
        self._predict, self._known = predict, dict[int, Floats]()
        self._gathered: dict[tuple[int, int | None], Evidence] = {}

    def estimate(self, question: Question) -> float | None:
        """The share of the unanswered items that the model gets right."""
        is_open = question.verdicts(self._sample) == UNLABELED
        if not (is_open.any() and len(question.labels.live) and len(question.answers.table)):
            return None
        doubts = doubts_of(self._on_sample(question, self._sample), question.asked.multi_label)
        return round(
            estimate_accuracy(levels_of(doubts[is_open]), self._evidence(question, None)), 4
        )

    def forecast(
        self, checking: Checking | None, may_check: bool
    ) -> tuple[Forecast | None, Step | None]:
        """And the event that begins a check or gives one up, when the time for it has come."""
        state, finish, goal = self._state, self._state.finish, goal_of(self._state)
        if goal is None or finish.met or not all(each.labels.live for each in state.questions):
            return None, None
        positive = None
        if goal.measure == "recall":
            positive = finish.check.positive if finish.check else self._positive
            if positive is None:
                return None, None
        unseen = int((self._open & ~unanswered(state)).sum())
        counts = counts_of(state, int(self._open.sum()), unseen, len(state.redacted), positive)
        levels = levels_of(doubts_and_choices(state, self._on_sample, self._sample, positive)[0])
        earlier = (np.frombuffer(x, np.uint8) for x in vars(finish.abandoned).values())
        evidence = sum(
            (self._evidence(x, positive) for x in state.questions), Evidence.of(*earlier)
        )

        def planned(target: float) -> Plan:
            return plan(Goal(goal.measure, target), counts, levels, evidence, finish.attempts + 1)

        def reviewed(target: float) -> int | None:
            if checking is None:
                return None
            aim, check = Goal(goal.measure, target), checking.check
            return review(aim, checking.counts(), check, checking.outcomes, evidence)

        def answers_left(target: float) -> int:
            """A check that is under way serves any target that it can reach."""
            return planned(target).answers_left if (left := reviewed(target)) is None else left

        way, left = planned(goal.target), reviewed(goal.target)
        step: Step | None = None
        if checking:
            drawn = checking.check.sample(checking.outcomes)
            if left is None and len(drawn.rows) >= FEWEST_DRAWS and checking.counts().open:
                drawn_levels = checking.check.levels_at(drawn.rows)
                step = events.CheckAbandoned(drawn_levels.tobytes(), drawn.wrong.tobytes())
        elif (
            may_check
            and (not counts.open or (not way.teach and self._taught()))
            and goal.allowance(counts) >= 0
        ):
            step = freeze(state, self._predict, way.weights, positive)
        others = {f"{x:g}": answers_left(x) for x in USUAL_TARGETS if x != goal.target}
        left = way.answers_left if left is None else left
        waits = not (checking or way.teach or may_check)
        return Forecast(state.cards + left, others, way.needs_nearly_all, waits), step

    def _taught(self) -> bool:
        """Whether the model has answers, and new ones since a check was given up."""
        finish, seqs = self._state.finish, self._state.questions[0].answers.table["seq"]
        since = finish.changed if finish.abandoned.levels else 0
        return int(np.count_nonzero(seqs > since)) >= FEWEST_TAUGHT

    @cached_property
    def _open(self) -> Flags:
        flags = unanswered(self._state) | in_bulk(self._state)
        flags[list(self._state.redacted)] = False
        return flags

    @cached_property
    def _sample(self) -> Indices:
        order = self._draws.order
        return order[(self._open & self._usable)[order]][:SAMPLE]

    def _on_sample(self, question: Question, rows: Indices) -> Floats:
        number = question.asked.question
        if number not in self._known:
            self._known[number] = self._predict(question, rows)
        return self._known[number]

    def _evidence(self, question: Question, positive: int | None) -> Evidence:
        if (key := (question.asked.question, positive)) not in self._gathered:
            self._gathered[key] = self._gather(question, positive)
        return self._gathered[key]

    def _gather(self, question: Question, positive: int | None) -> Evidence:
        """The test answers under today's model, and recent cards under the model of their day."""
        settling = question.settling()
        rows = settling["row"][settling["test"]][:SAMPLE].astype(np.int64)
        rows = rows[self._usable[self._state.original[rows]]]
        doubts, said = predicted(question, self._predict(question, rows), positive)
        given = [
            question.label_ids(x)
            for x in question.answers.table["choice"][question.own[rows]].tolist()
        ]
        wrong = [is_wrong(x, y, positive) for x, y in zip(said, given, strict=True)]
        evidence = Evidence.of(levels_of(doubts), wrong)
        if question.asked.multi_label:
            return evidence
        cards, agreed = (each[len(each) // 2 :] for each in guesses(question))
        doubts, missed = 1 - cards["confidence"], ~agreed
        if positive is not None:
            guessed = cards["guess"] == positive
            doubts, missed = np.where(guessed, 1 - doubts, doubts), guessed == agreed
        return evidence + Evidence.of(levels_of(doubts), missed)
