"""How good a model is on test items, and how sure that figure is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.server.learning.examples import Floats
from labelog.server.learning.metrics.intervals import (
    Interval,
    macro_f1_interval,
    micro_f1_interval,
    share_interval,
)

ENOUGH_TEST_ITEMS = 30
ENOUGH_PER_LABEL = 10


@dataclass(frozen=True)
class Score:
    """Plain values only. An interval is None while there are too few test items for it.

    Where an item takes several labels, accuracy counts the items that are entirely right. The
    coarse scores are those of the part before the first `/`, where any label has one.
    """

    count: int = 0
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    macro_f1: float | None = None
    macro_f1_interval: Interval | None = None
    micro_f1: float | None = None
    micro_f1_interval: Interval | None = None
    coarse_accuracy: float | None = None
    coarse_macro_f1: float | None = None

    @property
    def too_few(self) -> bool:
        """Whether to say "too few test items yet" in place of any figure."""
        return self.accuracy_interval is None


class Point(NamedTuple):
    """One point of a learning curve: the number of labels trained on, and the score."""

    labels: int
    score: Score


class ClassScore(NamedTuple):
    """Precision is None for a label that was never predicted, recall for one never true.

    An interval is None while it would rest on under ten items.
    """

    label: str
    support: int
    precision: float | None
    recall: float | None
    f1: float | None
    precision_interval: Interval | None
    recall_interval: Interval | None


class Confusion(NamedTuple):
    true: str
    predicted: str
    items: int


class ScoreDetail(NamedTuple):
    classes: list[ClassScore]
    confusions: list[Confusion]
    """The mistakes, commonest first."""


def decide(probabilities: Floats, multi_label: bool = False) -> NDArray[Any]:
    """A class index per row (-1 while there are no classes), or a flag per row and label."""
    if multi_label:
        return probabilities >= 0.5
    if not probabilities.shape[1]:
        return np.full(len(probabilities), -1)
    return np.asarray(probabilities.argmax(axis=1))


def macro_f1(true: Any, decided: Any, classes: int) -> float:
    """The mean F1 of the labels that are true or predicted at least once, as in scikit-learn.

    Both hold class indices, or both a flag per row and label.
    """

    def counts(labels: Any) -> Any:
        return labels.sum(axis=0) if labels.ndim == 2 else np.bincount(labels, minlength=classes)

    hits = counts(true & decided if true.ndim == 2 else true[true == decided])
    both = counts(true) + counts(decided)
    return float(np.mean(2 * hits[both > 0] / both[both > 0])) if both.any() else 0.0


def score(true: Any, probabilities: Floats, classes: Sequence[Any]) -> Score:
    """`true` holds class indices, or is a dense 0/1 matrix where the question is multi-label."""
    true = np.asarray(true)
    if not len(true):
        return Score()
    multi_label = true.ndim == 2
    actual = _flags(true, len(classes))
    predicted = _flags(decide(probabilities, multi_label), len(classes))
    accuracy, macro = _accuracy(actual, predicted), macro_f1(actual, predicted, len(classes))
    hits, misses = actual & predicted, actual ^ predicted
    micro_f1 = macro_f1(actual.reshape(-1, 1), predicted.reshape(-1, 1), 1) if multi_label else None
    enough = len(true) >= ENOUGH_TEST_ITEMS
    return Score(
        len(true),
        accuracy,
        share_interval(accuracy, len(true)) if enough else None,
        macro,
        macro_f1_interval(macro, hits, misses) if enough and len(classes) else None,
        micro_f1,
        micro_f1_interval(micro_f1, hits, misses) if enough and micro_f1 is not None else None,
        *_coarse(actual, predicted, classes),
    )


def score_detail(true: Any, predicted: Any, classes: Sequence[Any]) -> ScoreDetail:
    """`predicted` is what `decide` gives. A confusion pairs a missed label with a wrong one."""
    actual, given = _flags(np.asarray(true), len(classes)), _flags(predicted, len(classes))
    names = [str(name) for name in classes]
    counts = zip(names, (actual & given).sum(0), actual.sum(0), given.sum(0), strict=True)
    table = (actual & ~given).T.astype(np.float32) @ (given & ~actual).astype(np.float32)
    mistakes = [Confusion(names[t], names[p], int(table[t, p])) for t, p in np.argwhere(table)]
    mistakes.sort(key=lambda mistake: -mistake.items)
    return ScoreDetail([_class_score(*each) for each in counts], mistakes)


def _class_score(name: str, hits: Any, true: Any, said: Any) -> ClassScore:
    ratios = _ratio(hits, said), _ratio(hits, true), _ratio(2 * hits, true + said)
    precision, recall = (
        share_interval(hits / count, count) if count >= ENOUGH_PER_LABEL else None
        for count in (said, true)
    )
    return ClassScore(name, int(true), *ratios, precision, recall)


def _ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None


def _flags(answers: Any, width: int) -> NDArray[np.bool_]:
    answers = np.asarray(answers)
    return np.asarray(answers > 0 if answers.ndim == 2 else answers[:, None] == np.arange(width))


def _accuracy(actual: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> float:
    return float((actual == predicted).all(axis=1).mean())


def _coarse(actual: Any, predicted: Any, classes: Sequence[Any]) -> tuple[Any, Any]:
    if not any("/" in str(name) for name in classes):
        return None, None
    roots, owners = np.unique([str(name).split("/")[0] for name in classes], return_inverse=True)
    tree = _flags(owners, len(roots)).astype(np.float32)
    actual, predicted = actual @ tree > 0, predicted @ tree > 0
    return _accuracy(actual, predicted), macro_f1(actual, predicted, len(roots))
