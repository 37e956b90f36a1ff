"""The default model: kernel ridge regression that starts from the labels' names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset, sample_pool
from labelog.server.learning.examples import Examples, Floats, Hints
from labelog.server.learning.models.default.basis import BasisRidge, Readout
from labelog.server.learning.models.default.calibration import Calibration
from labelog.server.learning.models.default.exact import ExactRidge
from labelog.server.learning.models.default.points import as_examples, kernel
from labelog.server.learning.models.default.prior import word_matches
from labelog.server.learning.models.default.space import PoolSpace, Space
from labelog.server.learning.models.default.terms import RecentRows, count_terms
from labelog.server.learning.rows import join

EXACT_LIMIT = 2500
"""Beyond this many answers the fit is on a fixed basis, which bounds its time and memory."""
BASIS_ROWS = 4000
PENALTY = 0.15
COPY_PENALTY = 0.01
BALANCE = 0.6
"""With that many answers, a class's odds are divided by this power of its count."""
WORD_LIFT = 0.3
"""What an accepted word adds to its label's score, where an answer's target is 1."""
CALIBRATION_ROWS = 600
BLOCK = 2000


class DefaultModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes `Examples`, texts or numeric rows, and labels or a 0/1 matrix.

    After `prepare(dataset)` it draws on that dataset's unlabeled pool, label names and hints, takes
    class indices, and needs no answers at all. Keep one instance between fits: it reuses its work.
    """

    version = 1
    _dataset: Dataset | None = None
    _space: Space | None = None
    _ridge: Any = None
    _terms: RecentRows | None = None

    def prepare(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def fit(self, X: Any, y: Any) -> Self:
        self._take(as_examples(X), y.toarray() if sparse.issparse(y) else np.asarray(y))
        count = len(self._items)
        offsets = self._fit_exactly() if count <= EXACT_LIMIT else self._fit_on_a_basis()
        rows = np.linspace(0, count - 1, min(count, CALIBRATION_ROWS), dtype=np.int64)
        fitted = Calibration.learn(self._held_out(rows), self._targets(rows), self.multi_label_)
        self.calibration_ = fitted._replace(offsets=fitted.offsets + offsets)
        self.n_answers_, self.trust_ = count, self._ridge.trust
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
        """The kernel between two sets of rows."""
        return kernel(*(self._ridge.place(as_examples(rows)) for rows in (X, others)))

    def to_arrays(self) -> dict[str, Any]:
        """A copy of bounded size that needs no pool, and holds nothing of any single item.

        It is fitted to this model's scores, so its probabilities are close but not the same.
        """
        readout = self._ridge
        if (space := self._space) is not None:
            answered = _sample(self._items)
            items = join([space.pool, answered]) if len(answered) else space.pool
            rows = items.vectors, count_terms(items.texts), self._scores(items).__getitem__
            readout = BasisRidge(space.basis, *rows, COPY_PENALTY).readout
        calibration = np.array([self.multi_label_, self.calibration_.slope])
        settings = {"calibration": calibration, "offsets": self.calibration_.offsets}
        return {**readout.to_arrays(), **settings, "classes": self.classes_}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """A model that only predicts. Raises ValueError if the arrays do not fit together."""
        model = cls()
        model._ridge, model._hints = Readout.from_arrays(arrays), Hints()
        count = model._ridge.weights.shape[1]
        multi_label, slope = np.asarray(arrays["calibration"], np.float64).reshape(2)
        offsets = np.asarray(arrays["offsets"], np.float64).reshape(count)
        model.multi_label_ = bool(multi_label)
        model.calibration_ = Calibration(model.multi_label_, slope, offsets)
        model.classes_ = np.asarray(arrays["classes"]).reshape(count)
        return model

    def _take(self, items: Examples, y: NDArray[Any]) -> None:
        if len(items) != len(y):
            raise LabelogError(f"There are {len(items)} rows and {len(y)} labels: give one each.")
        dataset, self._items, self._answers = self._dataset, items, y
        self._hints = Hints() if dataset is None else dataset.hints
        self.multi_label_ = y.ndim == 2
        if self.multi_label_:
            self.classes_ = np.arange(y.shape[1])
        elif dataset is not None:
            self.classes_ = np.arange(len(dataset.classes))
        else:
            self.classes_, self._answers = np.unique(y, return_inverse=True)

    def _fit_exactly(self) -> float:
        space = self._current_space()
        if not isinstance(self._ridge, ExactRidge):
            self._ridge = ExactRidge(space)
        names = [""] * len(self.classes_) if self._dataset is None else self._dataset.classes
        self._ridge.listen(names, self._hints, self.multi_label_)
        self._ridge.fit(self._items, self._unexplained(np.arange(len(self._items))))
        return 0.0

    def _fit_on_a_basis(self) -> Floats | float:
        """So many answers need no pool. The basis comes from a sample that favors small classes."""
        self._space = self._ridge = None  # frees their memory first
        answers = self._answers
        offsets: Floats | float = 0.0
        if self.multi_label_:
            rarity = np.einsum("ij,j->i", answers, 1 / (answers.sum(axis=0) + 1)) + 1 / len(answers)
        else:
            counts = np.bincount(answers, minlength=len(self.classes_))
            rarity, offsets = 1 / counts[answers], -BALANCE * np.log(counts + 10)
        lots = np.random.default_rng(0).exponential(size=len(answers)) / rarity
        self._space = Space(self._items[np.sort(np.argsort(lots)[:BASIS_ROWS])])
        self._terms = self._terms or RecentRows(count_terms)
        rows = self._items.vectors, self._terms(self._items.texts), self._unexplained
        self._ridge = BasisRidge(self._space.basis, *rows, PENALTY)
        return offsets

    def _current_space(self) -> Space:
        dataset, space = self._dataset, self._space
        if dataset is not None and isinstance(space, PoolSpace) and space.describes(dataset):
            return space
        self._space = self._ridge = space = None  # frees their memory first
        self._space = Space(_sample(self._items)) if dataset is None else PoolSpace(dataset)
        return self._space

    def _targets(self, rows: Any) -> Floats:
        answers = self._answers[rows]
        marks = answers if self.multi_label_ else answers[:, None] == np.arange(len(self.classes_))
        return np.asarray(marks, dtype=np.float32)

    def _given(self, items: Examples, rows: Any = slice(None)) -> Floats | float:
        """The part of the scores that is not learned: an even share, and the accepted words."""
        share = 0.0 if self.multi_label_ else 1 / max(len(self.classes_), 1)
        if not any(self._hints.words.values()):
            return share
        return share + WORD_LIFT * word_matches(items[rows].texts, self._hints, len(self.classes_))

    def _unexplained(self, rows: Any) -> Floats:
        return self._targets(rows) - self._given(self._items, rows)

    def _held_out(self, rows: Any) -> Floats:
        return np.asarray(self._ridge.held_out(rows) + self._given(self._items, rows))

    def _scores(self, items: Examples) -> Floats:
        starts = range(0, max(len(items), 1), BLOCK)
        blocks = [items] if len(starts) == 1 else (items[at : at + BLOCK] for at in starts)
        scores = np.vstack([self._ridge.scores(self._ridge.place(block)) for block in blocks])
        return np.asarray(scores + self._given(items))


def _sample(items: Examples) -> Examples:
    return items[sample_pool(np.arange(len(items)), 0)]
