"""The default model: kernel ridge regression that starts from the labels' names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from labelog.server.learning.dataset import Dataset, sample_pool
from labelog.server.learning.examples import Examples, Floats, Hints
from labelog.server.learning.kernel import prior
from labelog.server.learning.kernel.basis import Basis, BasisRidge, Readout
from labelog.server.learning.kernel.calibration import Calibration
from labelog.server.learning.kernel.exact import ExactRidge
from labelog.server.learning.kernel.points import as_examples, kernel
from labelog.server.learning.kernel.prior import NamePrior, word_matches
from labelog.server.learning.kernel.space import PoolSpace, Space
from labelog.server.learning.rows import join

EXACT_LIMIT = 2500
"""Beyond this many answers the fit is on a fixed basis, which bounds its memory."""
CALIBRATION_ROWS = 1000
BLOCK = 2000
COPY_PENALTY = 0.01


class DefaultModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes `Examples`, texts or numeric rows, and class indices or a 0/1 matrix.

    After `prepare(dataset)` it draws on that dataset's unlabeled pool, label names and hints, and
    needs no answers at all. Keep one instance between fits: it reuses its work.
    """

    version = 1
    _dataset: Dataset | None = None
    _space: Space | None = None
    _ridge: Any = None
    _said: Any = None

    def prepare(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def fit(self, X: Any, y: Any) -> Self:
        items, dataset = as_examples(X), self._dataset
        self._learn_classes(y.toarray() if sparse.issparse(y) else np.asarray(y))
        self._items, self._hints = items, Hints() if dataset is None else dataset.hints
        self.n_answers_ = len(items)
        space = self._current_space()
        if len(items) <= EXACT_LIMIT:
            if not isinstance(self._ridge, ExactRidge):
                self._ridge = ExactRidge(space)
            self._ridge.fit(items, self._unexplained(slice(None)), self._name_prior(space))
        else:
            self._ridge = None  # frees the last fit's memory first
            self._ridge = BasisRidge(self._basis(space), items, self._unexplained)
        rows = np.unique(
            np.linspace(0, len(items) - 1, min(len(items), CALIBRATION_ROWS), dtype=int)
        )
        self.calibration_ = Calibration.learn(
            self._held_out(rows), self._targets(rows), self.multi_label_
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self.calibration_(self._scores(as_examples(X)))

    def predict(self, X: Any) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        if self.multi_label_:
            return (probabilities >= 0.5).astype(np.int64)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def held_out_proba(self) -> Floats:
        """For each training row, the probabilities of a fit that leaves its answer out."""
        return self.calibration_(self._held_out(np.arange(len(self._items))))

    def covariance(self, X: Any) -> Floats:
        """Of the scores of these rows: how much an answer on one would tell about another."""
        return np.asarray(self._ridge.covariance(self._ridge.place(as_examples(X))))

    def likeness(self, X: Any, others: Any) -> Floats:
        """The kernel between rows."""
        return kernel(*(self._ridge.place(as_examples(rows)) for rows in (X, others)))

    def to_arrays(self) -> dict[str, Any]:
        """A copy of bounded size that needs no pool, and holds nothing of any single item.

        It is fitted to this model's scores, so its probabilities are close but not the same.
        """
        readout = self._ridge
        if self._space is not None:
            answered = self._items[sample_pool(np.arange(len(self._items)), 0)]
            items = join([self._space.pool, answered] if len(answered) else [self._space.pool])
            scores = self._scores(items)
            basis = self._basis(self._space)
            readout = BasisRidge(basis, items, scores.__getitem__, COPY_PENALTY).readout
        calibration = np.array(self.calibration_, dtype=np.float64)
        return {**readout.to_arrays(), "calibration": calibration, "classes": self.classes_}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """A model that only predicts. Raises ValueError if the arrays do not fit together."""
        model = cls()
        model._ridge, model._hints = Readout.from_arrays(arrays), Hints()
        multi_label, slope, offset = np.asarray(arrays["calibration"], np.float64).reshape(3)
        model.multi_label_ = bool(multi_label)
        model.calibration_ = Calibration(model.multi_label_, slope, offset)
        model.classes_ = np.asarray(arrays["classes"]).reshape(model._ridge.weights.shape[1])
        return model

    def _learn_classes(self, y: NDArray[Any]) -> None:
        dataset, self._answers = self._dataset, y
        self.multi_label_ = y.ndim == 2
        if self.multi_label_:
            self.classes_ = np.arange(y.shape[1])
        elif dataset is not None:
            self.classes_ = np.arange(len(dataset.classes))
        else:
            self.classes_, self._answers = np.unique(y, return_inverse=True)

    def _current_space(self) -> Space:
        dataset, space = self._dataset, self._space
        if dataset is not None and isinstance(space, PoolSpace) and space.describes(dataset):
            return space
        self._space = self._ridge = self._said = self._known_basis = space = None
        if dataset is None:
            self._space = Space(self._items[sample_pool(np.arange(len(self._items)), 0)])
        else:
            self._space = PoolSpace(dataset)
        return self._space

    def _basis(self, space: Space) -> Basis:
        self._known_basis = self._known_basis or Basis.of(space)
        return self._known_basis

    def _name_prior(self, space: Space) -> NamePrior:
        names = [""] * len(self.classes_) if self._dataset is None else self._dataset.classes
        hints, multi_label = self._hints, self.multi_label_
        encoded = {phrase: vector.tobytes() for phrase, vector in hints.vectors.items()}
        said = (list(names), dict(hints.descriptions), dict(hints.words), encoded, multi_label)
        if said != self._said:
            self._prior, self._said = NamePrior(space, names, hints, multi_label), said
        return self._prior

    def _targets(self, rows: Any) -> Floats:
        answers = self._answers[rows]
        marks = answers if answers.ndim == 2 else answers[:, None] == np.arange(len(self.classes_))
        return np.asarray(marks, dtype=np.float32)

    def _known_beforehand(self, items: Examples, rows: Any = None) -> Floats | float:
        """The part of the scores that is not learned: an even share, and the accepted words."""
        share = 0.0 if self.multi_label_ else 1 / max(len(self.classes_), 1)
        if not any(self._hints.words.values()):
            return share
        texts = items.texts if rows is None else items[rows].texts
        return share + prior.WORD_LIFT * word_matches(texts, self._hints, len(self.classes_))

    def _unexplained(self, rows: Any) -> Floats:
        return self._targets(rows) - self._known_beforehand(self._items, rows)

    def _held_out(self, rows: Any) -> Floats:
        return np.asarray(self._ridge.held_out(rows) + self._known_beforehand(self._items, rows))

    def _scores(self, items: Examples) -> Floats:
        starts = range(0, max(len(items), 1), BLOCK)
        blocks = [items] if len(starts) == 1 else (items[at : at + BLOCK] for at in starts)
        scores = np.vstack([self._ridge.scores(self._ridge.place(block)) for block in blocks])
        return np.asarray(scores + self._known_beforehand(items))
