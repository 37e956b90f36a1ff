"""What a selector is, and the measures of doubt that several share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset, Label
from labelog.server.learning.examples import Floats, Indices


class Selector(ABC):
    """Picks items. Only `select` is required, and a class with that one method will do too."""

    reason = "picked by the selector"
    """Why its picks are asked, in a few plain words."""
    reasons: list[str] | None = None
    """Where the picks differ: a reason for each position that `select` last gave."""
    uses_model = True
    """If False, the candidates are a uniform sample, and the loop does not score them."""
    ranks_reserved = False
    """If True, unanswered test items are offered too, and the score is no longer a fair one."""
    choice: str | None = None
    """For a selector that chooses among others: the name of the one it used last."""
    sought: Label | None = None
    """For a selector that screens: the label that it last looked for."""
    stands_for: Floats = np.empty(0)
    """Set by the loop: how many of the pool's rows each candidate represents."""
    multi_label = False
    _dataset: Dataset | None = None

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self.random = np.random.default_rng(seed)

    def prepare(self, dataset: Dataset) -> None:
        """Called before each `select`."""
        self._dataset, self.multi_label = dataset, dataset.multi_label

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None:
            raise LabelogError(
                f"{type(self).__name__} needs the answers so far: call prepare(dataset) first, "
                "or select through an ActiveLearner."
            )
        return self._dataset

    @abstractmethod
    def select(self, model: Any, data: Any, n: int) -> Indices:
        """At most `n` distinct positions in `data`, best first."""

    def priority(self, probabilities: Floats) -> Floats:
        """A value per candidate: the highest are kept for the next round."""
        return -margins(probabilities, self.multi_label)


def top(priority: Floats, n: int) -> Indices:
    """The positions of the `n` highest values. Of equal ones, the earlier comes first."""
    return np.argsort(-priority, kind="stable")[:n]


def confidence(probabilities: Floats, multi_label: bool = False) -> Floats:
    """The top probability; with several labels an item, that of the least certain yes or no."""
    if multi_label:
        return np.asarray(0.5 + np.abs(probabilities - 0.5).min(axis=1, initial=0.5))
    return np.asarray(probabilities.max(axis=1, initial=0))


def margins(probabilities: Floats, multi_label: bool = False) -> Floats:
    """The gap between the two likeliest answers."""
    if multi_label or probabilities.shape[1] <= 2:
        return 2 * confidence(probabilities, multi_label) - 1
    rest, rows = probabilities.copy(), np.arange(len(probabilities))
    first = probabilities.argmax(axis=1)
    rest[rows, first] = 0
    return np.asarray(probabilities[rows, first] - rest.max(axis=1))
