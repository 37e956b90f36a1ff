"""A selector that learns, during the project, which other selector teaches the model most.

Selectors take turns of ten labels. A turn is judged in hindsight: today's model, which has seen
the most labels, marks what the models before and after that turn predicted for a fixed sample of
the pool. So no test answer is spent, and a change that was later undone earns nothing.
"""

from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from labelog.server.learning.adapters import as_selector, probabilities_of
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.registry import make_selector
from labelog.server.learning.selectors.base import Selector

ARMS = ("margin", "coverage", "entropy", "random")
TURN_LABELS = 10
PROBE_ROWS = 500
REMEMBERED_TURNS = 40


class Turn(NamedTuple):
    arm: str
    labels: int
    predicted: Any
    """What the model said of the probe when the turn began."""


class AdaptiveSelector(Selector):
    """Thompson sampling over `selectors`, by name. `choices` lists whose turn each one was."""

    def __init__(self, selectors: Mapping[str, Any] | None = None, seed: int = 0) -> None:
        super().__init__(seed)
        self.selectors = dict(selectors or {name: make_selector(name, seed) for name in ARMS})
        self.choices: list[str] = []
        self._turns: deque[Turn] = deque(maxlen=REMEMBERED_TURNS)
        self._probe: Indices | None = None
        self._class_count = 0

    def prepare(self, dataset: Dataset) -> None:
        super().prepare(dataset)
        if self._probe is None:
            self._probe = self.random.permutation(dataset.pool)[:PROBE_ROWS]
        # Labels that were merged shift the class indices, and new ones widen a multi-label answer.
        count = len(dataset.classes)
        if count < self._class_count or (count > self._class_count and self.multi_label):
            self._turns.clear()
        self._class_count = count

    def select(self, model: Any, data: Any, n: int) -> Indices:
        labels = len(self.dataset.get_train_indices())
        if not self._turns or labels >= self._turns[-1].labels + TURN_LABELS:
            self._start_turn(probabilities_of(model, self.dataset.rows(self._probe)), labels)
        self.choice = self._turns[-1].arm
        selector = as_selector(self.selectors[self.choice])
        selector.prepare(self.dataset)
        positions = np.asarray(selector.select(model, data, n))
        self.reason, self.reasons = selector.reason, selector.reasons
        return positions

    def _start_turn(self, today: Floats, labels: int) -> None:
        now = Turn("", labels, decide(today, self.multi_label))
        arm = self._choose(self._rewards([*self._turns, now], today))
        self._turns.append(now._replace(arm=arm))
        self.choices.append(arm)

    def _rewards(self, turns: list[Turn], today: Floats) -> Floats:
        """Each finished turn's gain, scaled up as gains shrink with the number of labels."""
        marks = np.diff([self._mark(turn.predicted, today) for turn in turns])
        labels = np.array([turn.labels for turn in turns])
        return np.asarray(marks * labels[1:] / np.diff(labels))

    def _mark(self, predicted: Any, today: Floats) -> float:
        if self.multi_label:
            return float((predicted == decide(today, True)).sum(axis=1).mean())
        return float((predicted == decide(today)).mean())

    def _choose(self, rewards: Floats) -> str:
        arms = np.array([turn.arm for turn in self._turns])
        for name in self.selectors:
            if name not in arms:
                return name
        earned = {name: rewards[arms == name] for name in self.selectors}
        noise = np.concatenate([own - own.mean() for own in earned.values()]).std() or rewards.std()
        draws = {
            name: self.random.normal(own.mean(), noise / np.sqrt(len(own)))
            for name, own in earned.items()
        }
        return max(draws, key=draws.__getitem__)
