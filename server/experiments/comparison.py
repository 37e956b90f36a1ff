"""Models side by side, trained and scored on one seeded split of the same answers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning import registry
from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.metrics.scores import Confusion, Score, decide, score, score_detail
from labelog.server.learning.models.neural import SentenceNetwork
from labelog.server.learning.models.offsets import search_offsets
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.learning.workers import ordered_map
from labelog.server.protocol.records import Progress

TRAIN, VALIDATION, TEST = 0, 1, 2
SHARES = (0.7, 0.1, 0.2)
NETWORKS = ("word-average", "convolution", "lstm", "gru", "rnn")
MATRIX_CLASSES = 12
"""Beyond this many classes a confusion matrix is too wide to read, and mostly zeros."""


class Trial(NamedTuple):
    question: str
    model: str


class Held(NamedTuple):
    """A model's probabilities for rows that it did not train on, and their true answers."""

    probabilities: Floats
    true: Any


@dataclass(frozen=True)
class Result:
    """`with_offsets` is the test score once offsets searched on the validation part are added."""

    score: Score
    with_offsets: Score | None
    seconds: float
    losses: dict[str, list[float]] | None
    validation: Held
    test: Held

    def mistakes(self, classes: Sequence[str]) -> list[Confusion]:
        """The commonest first."""
        probabilities, true = self.test
        return score_detail(true, decide(probabilities, true.ndim == 2), classes).confusions

    def confusion(self) -> Indices:
        """Rows are true classes. A multi-label question has a 2x2 table for each label."""
        probabilities, true = self.test
        classes, decided = probabilities.shape[1], decide(probabilities, true.ndim == 2)
        if true.ndim == 2:
            cells = 4 * np.arange(classes) + 2 * true + decided
            return np.bincount(cells.ravel(), minlength=4 * classes).reshape(classes, 2, 2)
        return np.bincount(true * classes + decided, minlength=classes**2).reshape(classes, -1)


def split(groups: Indices, seed: int, test: Flags | None = None) -> Indices:
    """Each row's part. A group stays whole, and goes where its middle falls in a seeded shuffle.

    Given `test`, those rows are the test part, and the others are split seven to one.
    """
    parts = np.full(len(groups), TEST)
    free = np.ones(len(groups), dtype=bool) if test is None else ~test
    _, group, sizes = np.unique(
        shuffle_keys(groups[free], seed, "compare"), return_inverse=True, return_counts=True
    )
    ends = np.cumsum(SHARES if test is None else SHARES[:TEST])
    middles = (np.cumsum(sizes) - sizes / 2) / free.sum() * ends[-1]
    parts[free] = np.searchsorted(ends, middles)[group]
    return parts


class Comparison:
    """Call it with a `Trial`. It holds the rows that it needs, so it can travel to a cluster.

    No model sees a held-out text, even unlabeled.
    """

    def __init__(
        self,
        datasets: Mapping[str, Dataset],
        groups: Any,
        seed: int = 0,
        test: Flags | None = None,
    ) -> None:
        self.seed = seed
        self.datasets = {name: _apart(each, groups, seed, test) for name, each in datasets.items()}
        for name in datasets:
            if not all(map(len, self.parts(name))):
                raise LabelogError(
                    f"{name!r} has too few separate answers to split 70/10/20: label more items."
                )

    def parts(self, question: str) -> tuple[Indices, Indices, Indices]:
        """The training, validation and test rows."""
        dataset = self.datasets[question]
        validation = np.flatnonzero((dataset.y >= 0) & np.asarray(dataset.withheld))
        return dataset.get_train_indices(), validation, dataset.get_test_indices()

    def run_all(
        self, models: Sequence[str], cluster: str | None, progress: Progress
    ) -> Iterator[tuple[Trial, Result]]:
        """With no `models`: the default, logistic regression and any networks that can run."""
        has_text = any(next(iter(self.datasets.values())).X)
        usual = ("default", "logistic", *(NETWORKS if has_text and find_spec("torch") else ()))
        trials = [Trial(*pair) for pair in product(self.datasets, dict.fromkeys(models or usual))]
        for done, result in enumerate(ordered_map(self, trials, cluster)):
            progress(done + 1, len(trials))
            yield trials[done], result

    def __call__(self, trial: Trial) -> Result:
        dataset = self.datasets[trial.question]
        train, *held_out = self.parts(trial.question)
        registry.allow(trial.model)
        model = registry.make_model(trial.model, seed=self.seed)
        started = time.perf_counter()
        fitted = _fit(model, dataset, train, held_out[0])
        seconds = time.perf_counter() - started
        validation, test = (
            Held(fitted.predict_proba(dataset.rows(rows)), dataset.targets(rows))
            for rows in held_out
        )
        with_offsets = None
        if not dataset.multi_label:
            offsets = search_offsets(*validation, seed=self.seed)
            with_offsets = score(test.true, test.probabilities + offsets, dataset.classes)
        plain = score(test.true, test.probabilities, dataset.classes)
        losses = model.losses_ if isinstance(model, SentenceNetwork) else None
        return Result(plain, with_offsets, seconds, losses, validation, test)


def _apart(dataset: Dataset, groups: Indices, seed: int, test: Flags | None) -> Dataset:
    """The answered rows and the pool, in memory. The validation part is `withheld`."""
    labeled = dataset.get_train_indices()
    parts = split(groups[labeled], seed, None if test is None else test[labeled])
    pool = dataset.pool[~np.isin(groups[dataset.pool], groups[labeled[parts != TRAIN]])]
    rows = np.union1d(labeled, pool)
    return Dataset.from_mask(
        dataset.rows(rows),
        np.where(np.isin(rows, labeled), dataset.y[rows], UNLABELED),
        classes=dataset.classes,
        test=np.isin(rows, labeled[parts == TEST]),
        withheld=np.isin(rows, labeled[parts == VALIDATION]),
        indicator=dataset.indicator[rows] if dataset.multi_label else None,
        hints=dataset.hints,
        pool=np.searchsorted(rows, pool),
    )


def _fit(model: Any, dataset: Dataset, train: Indices, validation: Indices) -> Any:
    if not isinstance(model, SentenceNetwork):
        return Predictor(model, dataset).train(dataset, train)
    model.prepare(dataset)
    stop_on = dataset.rows(validation), dataset.targets(validation)
    return model.fit(dataset.rows(train), dataset.targets(train), validation=stop_on)
