"""The one loop: fit, score, select, ask, tag. The server, `simulate` and scripts all run it."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, Protocol

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.adapters import as_selector, learned_classes, prepare
from labelog.server.learning.dataset import Dataset, Label
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import Point, Score, decide, score
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.oracles import SimulatedOracle
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.selectors.candidates import CANDIDATES, Candidates
from labelog.server.learning.suggestions.weighing import make_predictor, with_disputes


class Recorder(Protocol):
    """Where a loop writes down what happens, so that it can be resumed and audited."""

    def attach(self, learner: "ActiveLearner") -> None:
        """Stores rows and answers that are new, and restores earlier ones to `learner.dataset`.

        Called when the learner is made, and again after `add` has appended rows.
        """

    def tagged(self, learner: "ActiveLearner", rows: Indices) -> None:
        """These rows' entries in the mask have just been set."""

    def fitted(self, learner: "ActiveLearner") -> None:
        """The model has just been fitted, and `learner.history[-1]` is its score."""

    def selector_changed(self, learner: "ActiveLearner") -> None: ...


class ActiveLearner:
    """Ties a model, a dataset, a selector and an oracle together. Each can be replaced at will.

    `select` ranks at most `candidates` rows a round; None ranks the whole pool.
    """

    def __init__(
        self,
        model: Any,
        dataset: Dataset,
        selector: Any,
        oracle: Any = None,
        *,
        seed: int = 0,
        candidates: int | None = CANDIDATES,
        project: Recorder | None = None,
    ) -> None:
        self.model, self.dataset, self.selector, self.oracle = model, dataset, selector, oracle
        self.seed, self.project = seed, project
        self.history: list[Point] = []
        self.reasons: dict[int, str] = {}
        """Why each row of the last `select` is asked."""
        self.probabilities: Floats = np.empty((0, len(dataset.classes)))
        """Those of the rows that the last `select` gave, in their order."""
        self._candidates = Candidates(candidates, seed)
        self._predictor: Predictor | None = None
        self._learn_class_names()
        if project is not None:
            project.attach(self)
            dataset.on_tag = partial(project.tagged, self)
            dataset.on_add = partial(project.attach, self)

    def _learn_class_names(self) -> None:
        """A trained model and an oracle may know labels that the data has not shown yet."""
        named = any(isinstance(label, str) for label in self.dataset.classes)
        known = learned_classes(self.model)
        if known and (isinstance(known[0], str) or not named):
            self.dataset.add_classes(known)
        prepare(self.oracle, self.dataset)

    @property
    def predictor(self) -> Predictor:
        """The model with a column per class. One that was never trained is fitted first."""
        current = self._predictor
        if current is None or current.estimator is not self.model:
            current = make_predictor(self.model, self.dataset, trained_elsewhere=True)
            if not current.untouched:
                current.train(self.dataset, self.dataset.get_train_indices())
            self._predictor = current
        return current

    def fit(self) -> "ActiveLearner":
        """Trains on the labeled rows, and scores on the test rows."""
        rows = self.dataset.get_train_indices()
        last = self._predictor
        untouched = last is None or last.estimator is not self.model or last.untouched
        predictor = make_predictor(self.model, self.dataset, untouched, last)
        self._predictor = predictor.train(self.dataset, rows)
        self.history.append(Point(len(rows), self.score()))
        if self.project is not None:
            self.project.fitted(self)
        return self

    def score(self) -> Score:
        rows = self.dataset.get_test_indices()
        probabilities = self.predict_proba(self.dataset.rows(rows))
        return score(self.dataset.targets(rows), probabilities, self.dataset.classes)

    def get_scores(self) -> list[float]:
        """The test accuracy after each fit: NaN where there were no test rows."""
        accuracies = (point.score.accuracy for point in self.history)
        return [math.nan if accuracy is None else accuracy for accuracy in accuracies]

    def predict_proba(self, X: Any) -> Floats:
        """One column for each of `dataset.classes`."""
        probabilities = self.predictor.predict_proba(X)
        added_since_fit = len(self.dataset.classes) - probabilities.shape[1]
        if added_since_fit > 0:
            return np.pad(probabilities, ((0, 0), (0, added_since_fit)))
        return probabilities

    def predict(self, X: Any) -> list[Any]:
        """A label per row, or a list of labels where the question is multi-label."""
        classes, multi_label = self.dataset.classes, self.dataset.multi_label
        decided = decide(self.predict_proba(X), multi_label)
        if multi_label:
            return [[classes[index] for index in np.flatnonzero(row)] for row in decided]
        return [classes[index] if index >= 0 else None for index in decided]

    def select(self, n: int = 10) -> Indices:
        """The numbers of the `n` rows most worth asking, best first; fewer if fewer are left."""
        if n < 0:
            raise LabelogError(f"Cannot select {n} rows: ask for 0 or more.")
        selector = as_selector(self.selector)
        is_open = self.dataset.open_rows(selector.ranks_reserved)
        caches_pool = isinstance(self.model, DatasetModel) and self.model.caches_pool
        studied = self.dataset if selector.uses_model and caches_pool else None
        rows = self._candidates.draw(is_open, n, studied) if is_open.any() else np.arange(0)
        if not n or not len(rows):
            self.reasons, self.probabilities = {}, np.empty((0, len(self.dataset.classes)))
            return rows[:0]
        data, predictor = self.dataset.rows(rows), self.predictor
        predictor.remember(data)
        selector.prepare(self.dataset)
        selector.stands_for = self._candidates.stands_for
        picked = selector.select(predictor, data, min(n, len(rows)))
        positions = self._checked(picked, rows)[:n]
        if selector.uses_model:
            probabilities = self.predict_proba(data)
            self._candidates.keep(rows, np.asarray(selector.priority(probabilities)), probabilities)
            self.probabilities = probabilities[positions]
        else:
            self.probabilities = self.predict_proba(self.dataset.rows(rows[positions]))
        predictor.remember(None)
        reasons = selector.reasons or [selector.reason] * len(positions)
        if selector.uses_model and selector.sought is None:
            reasons = with_disputes(reasons, predictor, data, positions)
        self.reasons = dict(zip(rows[positions].tolist(), reasons, strict=False))
        return rows[positions]

    def _checked(self, picked: Any, rows: Indices) -> Indices:
        positions = np.asarray(picked, dtype=np.int64).ravel()
        if len(np.unique(positions[(positions >= 0) & (positions < len(rows))])) < len(positions):
            raise LabelogError(
                f"{type(self.selector).__name__}.select gave a position twice or out of range: "
                "it must return distinct positions in `data`."
            )
        return positions

    def ask(self, indices: Any) -> list[Label]:
        """The oracle's answer for each row. It is shown the row and the model's best guess."""
        if self.oracle is None:
            raise LabelogError("This learner has no oracle: give it one, or call tag_elements.")
        rows = self.dataset.checked(indices)
        prepare(self.oracle, self.dataset)
        if isinstance(self.oracle, SimulatedOracle):
            return list(self.oracle.ask_rows(rows))
        readable = [self.dataset.get_unlabeled_readable(row) for row in rows.tolist()]
        return list(self.oracle.ask(readable, self.predict(self.dataset.rows(rows))))

    def tag_elements(self, indices: Any, y: Iterable[Any]) -> None:
        self.dataset.tag_elements(indices, y)

    def add(self, X: Any) -> Indices:
        """Appends unlabeled rows to the dataset, and gives their numbers."""
        return self.dataset.add(X)

    def change_selector(self, selector: Any) -> None:
        self.selector = selector
        self._candidates.forget()
        if self.project is not None:
            self.project.selector_changed(self)
