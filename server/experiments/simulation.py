"""Known labels play the oracle, through the same loop, defaults and dealer as a project."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, islice
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.dealing.deals import Deal
from labelog.server.experiments.known_answers import KnownAnswers
from labelog.server.experiments.rehearsal import ORACLE, Rehearsal
from labelog.server.learning import registry
from labelog.server.learning.adapters import as_selector
from labelog.server.learning.dataset import UNLABELED, Dataset, sample_pool
from labelog.server.learning.examples import Flags, Hints, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import Score, score
from labelog.server.learning.reserve import TEST_SHARE
from labelog.server.learning.selectors.candidates import CANDIDATES
from labelog.server.learning.workers import ordered_map
from labelog.server.protocol.records import Progress
from labelog.store.events import SelectorChanged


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

    @classmethod
    def of(cls, known: KnownAnswers, selectors: Sequence[str], **settings: Any) -> Self:
        """A repeated item is one row, as a project asks it once."""
        if len(known.datasets) > 1:
            raise LabelogError(
                f"There are {len(known.datasets)} questions: choose one with --label-column."
            )
        (dataset,) = known.datasets.values()
        for name in selectors:
            registry.check_selector(name, dataset.classes)
        rows = np.flatnonzero(known.draws.distinct)
        trainable = np.isin(rows, dataset.get_train_indices())
        return cls(
            dataset.rows(rows),
            np.where(trainable, dataset.y[rows], UNLABELED),
            dataset.classes,
            indicator=dataset.targets(rows) if dataset.multi_label else None,
            hints=dataset.hints,
            test=None if known.test is None else known.test[rows],
            groups=known.draws.groups[rows].astype(np.int64),
            **settings,
        )

    def run_all(
        self, runs: Sequence[Run], cluster: str | None, progress: Progress
    ) -> Iterator[tuple[Run, list[Step]]]:
        each = math.ceil(min(self.budget, len(self.y)) / self.batch)
        whole, done = each * len(runs), count(1)
        here = partial(self, on_step=lambda: progress(next(done), whole))
        for number, steps in enumerate(ordered_map(self if cluster else here, runs, cluster)):
            progress((number + 1) * each, whole)
            yield runs[number], steps

    def __call__(self, run: Run, on_step: Callable[[], None] = lambda: None) -> list[Step]:
        steps: list[Step] = []
        for learner in self.iterate(run):
            steps.append(self.measure(learner))
            on_step()
        return steps

    def iterate(self, run: Run) -> Iterator[ActiveLearner]:
        """The learner, each time that it has bought a batch and been refitted."""
        project, learner = self.begin(run)
        for bought in range(0, min(self.budget, len(self.items)), self.batch):
            self.buy(project, learner, min(self.batch, self.budget - bought))
            yield learner.fit()

    @cached_property
    def items(self) -> Indices:
        """The rows that can be asked. A rehearsal numbers them from 0."""
        return np.flatnonzero(self.y >= 0 if self.test is None else (self.y >= 0) & ~self.test)

    def begin(self, run: Run) -> tuple[Rehearsal, ActiveLearner]:
        registry.allow(run.model)  # Both were typed by the user, but this may be another process.
        registry.allow(run.selector)
        selector = registry.make_selector(run.selector, seed=run.seed)
        items = self.items
        project = Rehearsal(
            items if self.groups is None else self.groups[items],
            self.classes,
            self.indicator is not None,
            run.seed,
            self.test_share if self.test is None else 0,
        )
        project.log.append(
            ORACLE, SelectorChanged(run.selector, as_selector(selector).ranks_reserved)
        )
        dataset = self._dataset(items, project.dealer.draws.reserved, run.seed)
        model = registry.make_model(run.model, seed=run.seed)
        learner = ActiveLearner(model, dataset, selector, seed=run.seed, candidates=self.candidates)
        return project, learner

    def buy(self, project: Rehearsal, learner: ActiveLearner, cards: int) -> list[Deal]:
        picks = learner.select(0 if project.log.live.finish.check else cards)
        project.enqueue(np.searchsorted(self.items, picks), learner.probabilities)
        deals = []
        for deal in islice(iter(project.deal, None), cards):
            deals.append(deal)
            project.answer(deal, self.classes_of(self.items[deal.row]))
        rows = [self.items[deal.row] for deal in deals]
        learner.tag_elements(rows, [*map(self._truth, rows)])
        return deals

    def classes_of(self, row: int) -> tuple[int, ...]:
        return tuple(np.atleast_1d(self._truth(row)).tolist())

    def measure(self, learner: ActiveLearner) -> Step:
        dataset, selector = learner.dataset, as_selector(learner.selector)
        rows = np.flatnonzero((dataset.test if self.test is None else self.test) & (self.y >= 0))
        true = self.y[rows] if self.indicator is None else self.indicator[rows]
        answered, found = np.flatnonzero(dataset.y >= 0), None
        if selector.sought is not None:
            targets, index = dataset.targets(answered), dataset.classes.index(selector.sought)
            found = int((targets[:, index] if dataset.multi_label else targets == index).sum())
        whole = score(true, learner.predict_proba(dataset.rows(rows)), self.classes)
        # A selector that picks among the reserved items spoils them as a sample.
        shown = Score() if selector.ranks_reserved else learner.history[-1].score
        return Step(len(answered), shown.count, whole, shown if self.test is None else whole, found)

    def _truth(self, row: int) -> Any:
        return self.y[row] if self.indicator is None else np.flatnonzero(self.indicator[row])

    def _dataset(self, items: Indices, reserved: Flags, seed: int) -> Dataset:
        rows = np.arange(len(self.y))
        test = np.isin(rows, items[reserved])
        if not (test if self.test is None else self.test & (self.y >= 0)).any():
            raise LabelogError("There are no labeled items to test on: give some with --test.")
        shape = (len(rows), len(self.classes))
        return Dataset.from_mask(
            self.X,
            np.full(len(rows), UNLABELED, dtype=np.int32),
            classes=self.classes,
            test=test,
            askable=np.isin(rows, items),
            indicator=None if self.indicator is None else sparse.csr_array(shape, dtype=np.int8),
            hints=self.hints,
            # Rows of a test file are unknown to a project, so not even their vectors are studied.
            pool=sample_pool(rows if self.test is None else rows[~self.test], seed),
            seed=seed,
        )
