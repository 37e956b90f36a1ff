"""Known labels play the oracle, through the same loop, defaults and test cards as a project."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.learning import registry
from labelog.server.learning.dataset import UNLABELED, Dataset, sample_pool
from labelog.server.learning.examples import Flags, Hints, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.plot import Band
from labelog.server.learning.metrics.scores import Score, score
from labelog.server.learning.reserve import TEST_SHARE, is_reserved, shuffle_keys, test_card_due
from labelog.server.learning.selectors.candidates import CANDIDATES


class Run(NamedTuple):
    selector: str = "default"
    model: str = "default"
    seed: int = 0


class Step(NamedTuple):
    """One iteration of a run. `labels` counts all that were bought, test cards included."""

    labels: int
    test_labels: int
    score: Score
    """On every test row, bought or not."""
    shown: Score
    """On the test rows that a project would have by now."""
    found: int | None
    """The positives so far, where the selector looks for some."""


@dataclass(frozen=True)
class Simulation:
    """What the runs share. Calling it with a `Run` gives that run's steps, always the same.

    `y` holds each row's true class index, or -1 to leave the row out. For a multi-label question
    `indicator` holds a dense 0/1 matrix. `test` flags rows that are scored on and never asked;
    without it, test cards are drawn from the pool by their `groups`, and use up the budget.
    """

    X: Any
    y: Indices
    classes: Sequence[str]
    budget: int
    batch: int = 10
    indicator: Any = None
    hints: Hints | None = None
    test: Flags | None = None
    groups: Indices | None = None
    test_share: float = TEST_SHARE
    candidates: int | None = CANDIDATES
    own_parts: Sequence[str] = ()
    """Names that the user typed, which a worker in another process has to import too."""
    on_step: Callable[[], None] | None = None

    def __call__(self, run: Run) -> list[Step]:
        steps: list[Step] = []
        for learner in self.iterate(run):
            steps.append(self.measure(learner))
            if self.on_step is not None:
                self.on_step()
        return steps

    def iterate(self, run: Run) -> Iterator[ActiveLearner]:
        """The learner, each time that it has bought a batch and been refitted."""
        for name in self.own_parts:
            registry.allow(name)
        learner = ActiveLearner(
            registry.make_model(run.model, seed=run.seed),
            self._dataset(run.seed),
            registry.make_selector(run.selector, seed=run.seed),
            seed=run.seed,
            candidates=self.candidates,
        )
        bought = 0
        while bought < self.budget:
            count = self._buy(learner, bought, min(self.batch, self.budget - bought))
            if not count:
                return
            bought += count
            yield learner.fit()

    def measure(self, learner: ActiveLearner) -> Step:
        dataset = learner.dataset
        rows = np.flatnonzero((dataset.test if self.test is None else self.test) & (self.y >= 0))
        true = self.y[rows] if self.indicator is None else self.indicator[rows]
        answered, found = np.flatnonzero(dataset.y >= 0), None
        if (sought := getattr(learner.selector, "sought", None)) is not None:
            targets, index = dataset.targets(answered), dataset.classes.index(sought)
            found = int((targets[:, index] if dataset.multi_label else targets == index).sum())
        whole = score(true, learner.predict_proba(dataset.rows(rows)), self.classes)
        shown = Score() if _screens(learner) else learner.history[-1].score
        return Step(len(answered), shown.count, whole, shown if self.test is None else whole, found)

    def _dataset(self, seed: int) -> Dataset:
        usable, rows = self.y >= 0, np.arange(len(self.y))
        reserved = is_reserved(rows if self.groups is None else self.groups, self.test_share, seed)
        if not ((reserved if self.test is None else self.test) & usable).any():
            raise LabelogError("There are no labeled items to test on: give some with --test.")
        # Rows of a test file are unknown to a project, so not even their vectors may be studied.
        known = rows if self.test is None else rows[~self.test]
        shape = (len(rows), len(self.classes))
        return Dataset.from_mask(
            self.X,
            np.full(len(rows), UNLABELED, dtype=np.int32),
            classes=self.classes,
            test=reserved & usable if self.test is None else None,
            askable=usable if self.test is None else usable & ~self.test,
            indicator=None if self.indicator is None else sparse.csr_array(shape, dtype=np.int8),
            hints=self.hints,
            pool=sample_pool(known, seed),
            seed=seed,
        )

    def _buy(self, learner: ActiveLearner, bought: int, count: int) -> int:
        """Answers `count` cards, or as many as are left."""
        dataset = learner.dataset
        waiting = np.flatnonzero(dataset.test & (dataset.y == UNLABELED))
        waiting = waiting[np.argsort(shuffle_keys(waiting, learner.seed, "test"))]
        tested, due = len(dataset.get_test_indices()), 0
        for card in range(bought, bought + count) if not _screens(learner) else ():
            due += due < len(waiting) and test_card_due(card, tested + due, self.test_share)
        self._answer(learner, waiting[:due])
        picked = learner.select(count - due)
        self._answer(learner, picked)
        # As in a project, the reserved items are asked last.
        rest = waiting[dataset.y[waiting] == UNLABELED][: count - due - len(picked)]
        self._answer(learner, rest)
        return due + len(picked) + len(rest)

    def _answer(self, learner: ActiveLearner, rows: Indices) -> None:
        if self.indicator is None:
            learner.tag_elements(rows, self.y[rows])
        else:
            learner.tag_elements(rows, [np.flatnonzero(row) for row in self.indicator[rows]])


def _screens(learner: ActiveLearner) -> bool:
    """A selector that picks among the reserved items spoils them as a sample: none is dealt."""
    return bool(getattr(learner.selector, "ranks_reserved", False))


def mean_curve(runs: Sequence[Sequence[Step]], metric: str) -> Band:
    """The mean over seeds, within the lowest and the highest of them."""
    length = min(map(len, runs))
    scores = np.array([[getattr(step.score, metric) for step in run[:length]] for run in runs])
    labels = [step.labels for step in runs[0][:length]]
    return Band(labels, *(part(scores, axis=0).tolist() for part in (np.mean, np.min, np.max)))


def labels_to_reach(curve: Band, target: float) -> float | None:
    """Where a curve first reaches a score, by a straight line between its points."""
    for index, value in enumerate(curve.score):
        if value >= target:
            around = slice(max(index - 1, 0), index + 1)
            return float(np.interp(target, curve.score[around], curve.labels[around]))
    return None
