"""Simulated runs that end at a goal, by the same forecast, draws and bound as a project."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from labelog.server.dealing.checking import Checking
from labelog.server.experiments.rehearsal import ORACLE
from labelog.server.experiments.simulation import Run, Simulation
from labelog.server.finishing.goal import Goal
from labelog.server.fitting.foresight import Foresight
from labelog.server.fitting.freezing import predicted
from labelog.server.learning.adapters import as_selector
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.workers import ordered_map
from labelog.server.protocol.records import Progress
from labelog.store import events
from labelog.store.question import UNLABELED, Question


class Ending(NamedTuple):
    items: int
    answers: int
    check_answers: int
    checks: int
    met: bool
    truth: float
    """The file's accuracy or recall. If the budget ran out, the last model labels the rest."""


class GoalRun:
    def __init__(self, simulation: Simulation, goal: Goal, run: Run) -> None:
        self._simulation, self._goal = simulation, goal
        self._project, self._learner = simulation.begin(run)
        self._project.log.append(ORACLE, events.GoalSet(goal.measure, goal.target))
        self.state, self._check_answers = self._project.log.live, 0

    def __iter__(self) -> Iterator[tuple[Foresight, int]]:
        """After each retrain: what it foresees, and the answers that the run should end at."""
        simulation, project, state = self._simulation, self._project, self.state
        checking, usable = None, np.ones(state.size, bool)
        while cards := min(simulation.batch, simulation.budget - state.cards):
            deals = simulation.buy(project, self._learner, cards)
            self._check_answers += sum(deal.check for deal in deals)
            project.dealer.judge_goal()
            if state.finish.met:
                return
            # As in a project, a reserved item trains the model unless it was a test card.
            taught = [deal.row for deal in deals if not deal.test]
            self._learner.dataset.test[simulation.items[taught]] = False
            self._learner.fit()
            foresight = Foresight(state, project.dealer.draws, self._predict, usable, self._sought)
            checking = Checking.current(state, checking)
            forecast, step = foresight.forecast(checking, may_check=True)
            yield foresight, forecast.cards if forecast else state.size
            if step:
                project.log.append(events.ACTOR, step)
                project.dealer.judge_goal()
            elif not deals:
                return

    def wrong(self, rows: Indices) -> list[bool]:
        """Whether the model's label for each row is wrong: the frozen one, once the goal is met."""
        question, said = self.state.questions[0], self.state.finish.labels_for(0, rows)
        if not self.state.finish.met:
            said = [*predicted(question, self._predict(question, rows), None)[1]]
        return [x != y for x, y in zip(said, self._true(rows), strict=True)]

    def ending(self) -> Ending:
        state, finish = self.state, self.state.finish
        rest = np.flatnonzero(state.questions[0].verdicts() == UNLABELED)
        if self._goal.measure == "recall":
            sought = finish.check.positive if finish.check else self._sought
            positive = np.array([sought in each for each in self._true(np.arange(state.size))])
            truth = 1 - positive[rest].sum() / max(positive.sum(), 1)
        else:
            truth = 1 - sum(self.wrong(rest)) / state.size
        counts = state.size, state.cards, self._check_answers, finish.checks
        return Ending(*counts, bool(finish.met), float(truth))

    @property
    def _sought(self) -> int | None:
        name = as_selector(self._learner.selector).sought
        return None if name is None else self._learner.dataset.classes.index(name)

    def _true(self, rows: Indices) -> list[tuple[int, ...]]:
        return [*map(self._simulation.classes_of, self._simulation.items[rows].tolist())]

    def _predict(self, question: Question, rows: Indices) -> Floats:
        return self._learner.predict_proba(self._learner.dataset.rows(self._simulation.items[rows]))


def finish_all(
    simulation: Simulation, goal: Goal, runs: Sequence[Run], cluster: str | None, progress: Progress
) -> Iterator[tuple[Run, Ending]]:
    done, whole = 0, 100 * len(runs)
    finish = partial(_finish, simulation, goal)
    here = partial(finish, on_step=lambda share: progress(done + int(100 * share), whole))
    for run, ending in zip(
        runs, ordered_map(finish if cluster else here, runs, cluster), strict=True
    ):
        progress(done := done + 100, whole)
        yield run, ending


def _finish(
    simulation: Simulation, goal: Goal, run: Run, on_step: Callable[[float], None] = lambda _: None
) -> Ending:
    going = GoalRun(simulation, goal, run)
    for _, expected in going:
        on_step(going.state.cards / max(expected, going.state.cards, 1))
    return going.ending()
