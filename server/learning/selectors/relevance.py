"""Screening: the aim is to find the positives, not to teach the model."""

from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Label
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.predictor import probabilities_of
from labelog.server.learning.selectors.base import Selector, top


class RelevanceSelector(Selector):
    """Likeliest to be of the class `positive`: by default, the rarest among the answers."""

    ranks_reserved = True

    def __init__(self, positive: Label | None = None, seed: int = 0) -> None:
        super().__init__(seed)
        self.positive = positive
        self.sought: Label | None = None

    def select(self, model: Any, data: Any, n: int) -> Indices:
        probabilities = probabilities_of(model, data)
        if not probabilities.size:
            return np.arange(len(probabilities))[:n]
        self.sought = self._rarest(probabilities) if self.positive is None else self._named()
        self.reason = f"likely to be {self.sought}"
        return top(self.priority(probabilities), n)

    def priority(self, probabilities: Floats) -> Floats:
        if self.sought not in self.dataset.classes:
            return np.zeros(len(probabilities))
        return probabilities[:, self.dataset.classes.index(self.sought)]

    def _named(self) -> Label:
        for label in self.dataset.classes:
            if str(label) == str(self.positive):
                return label
        raise LabelogError(
            f"There is no label {self.positive!r} to look for: name one that exists."
        )

    def _rarest(self, probabilities: Floats) -> Label:
        classes = self.dataset.classes
        answers = self.dataset.targets(np.flatnonzero(self.dataset.y >= 0))
        counts = answers.sum(0) if self.multi_label else np.bincount(answers, None, len(classes))
        expected = probabilities.sum(axis=0)
        # Success makes the positives common among the answers, but not in the pool.
        if self.sought == classes[expected.argmin()]:
            return self.sought
        return classes[np.lexsort((expected, counts))[0]]
