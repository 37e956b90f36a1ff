"""The default model: a Gaussian process that starts from the labels' names."""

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
from labelog.server.learning.models.default.gaussian_process import GaussianProcess
from labelog.server.learning.models.default.points import as_examples, kernel
from labelog.server.learning.models.default.prior import NamePrior, word_matches
from labelog.server.learning.models.default.settings import VERSIONS, Settings
from labelog.server.learning.models.default.space import PoolSpace, Space
from labelog.server.learning.models.default.terms import RecentRows, count_terms
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.rows import join

COPY_PENALTY = 0.01
BLOCK = 2000


class DefaultModel(ClassifierMixin, BaseEstimator, DatasetModel):  # type: ignore[misc]
    """Takes `Examples`, texts or numeric rows, and labels or a 0/1 matrix.

    After `prepare(dataset)` it draws on that dataset's unlabeled pool, label names and hints, takes
    class indices, and needs no answers at all. Keep one instance between fits: it reuses its work.
    """

    caches_pool = True
    _dataset: Dataset | None = None
    _space: Space | None = None
    _solver: Any = None
    _terms: RecentRows | None = None

    def __init__(self, version: int = max(VERSIONS)) -> None:
        self.version = version

    @property
    def settings(self) -> Settings:
        self.check_settings()
        return VERSIONS[self.version]

    def check_settings(self) -> None:
        if self.version not in list(VERSIONS):
            raise LabelogError(
                f"The default model has no version {self.version!r}: choose one from 1 to "
                f"{max(VERSIONS)}, or upgrade labelog."
            )

    @property
    def is_fitted(self) -> bool:
        return self._solver is not None

    def prepare(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def fit(self, X: Any, y: Any) -> Self:
        self._take(as_examples(X), y.toarray() if sparse.issparse(y) else np.asarray(y))
        count, settings = len(self._items), self.settings
        offsets = self._fit_exactly() if count <= settings.exact_limit else self._fit_on_a_basis()
        rows = np.linspace(0, count - 1, min(count, settings.calibration_rows), dtype=np.int64)
        held_out, targets = self._held_out(rows), self._targets(rows)
        fitted = Calibration.learn(held_out, targets, self.multi_label_, settings)
        self.calibration_ = fitted._replace(offsets=fitted.offsets + offsets)
        self.n_answers_, self.name_weight_ = count, self._solver.name_weight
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
        """The posterior covariance of these rows' scores."""
        return np.asarray(self._solver.covariance(self._solver.place(as_examples(X))))

    def likeness(self, X: Any, others: Any) -> Floats:
        """The kernel between two sets of rows."""
        left, right = (self._solver.place(as_examples(rows)) for rows in (X, others))
        return kernel(left, right, self.settings)

    def to_arrays(self) -> dict[str, Any]:
        """A copy of bounded size that needs no pool, and holds nothing of any single item.

        It is fitted to this model's scores, so its probabilities are close but not the same.
        """
        readout = getattr(self._solver, "readout", self._solver)
        space, has_words = self._space, any(self._hints.words.values())
        if space is not None and (has_words or isinstance(readout, GaussianProcess)):
            answered = _sample(self._items)
            items = join([space.pool, answered]) if len(answered) else space.pool
            scores = self._scores(items) - self._share  # which the copy adds again
            rows = items.vectors, count_terms(items.texts), scores.__getitem__
            readout = BasisRidge(space.basis, *rows, COPY_PENALTY).readout
        calibration = np.array([self.multi_label_, self.calibration_.slope])
        settings = {"calibration": calibration, "offsets": self.calibration_.offsets}
        return {**readout.to_arrays(), **settings, "classes": self.classes_}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """A model that only predicts. Raises ValueError if the arrays do not fit together."""
        model = cls(version=1)
        model._solver, model._hints = Readout.from_arrays(arrays, model.settings), Hints()
        count = model._solver.weights.shape[1]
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
        names = [""] * len(self.classes_) if self._dataset is None else self._dataset.classes
        prior = NamePrior(space, names, self._hints, self.multi_label_)
        self._solver = GaussianProcess(space, prior, self._items, self._unexplained(slice(None)))
        return 0.0

    def _fit_on_a_basis(self) -> Floats | float:
        """So many answers need no pool. The basis comes from a sample that favors small classes."""
        self._space = self._solver = None  # frees their memory first
        answers, settings = self._answers, self.settings
        offsets: Floats | float = 0.0
        if self.multi_label_:
            weights = np.einsum("ij,j->i", answers, 1 / (answers.sum(axis=0) + 1)) + 1 / len(
                answers
            )
        else:
            counts = np.bincount(answers, minlength=len(self.classes_))
            weights, offsets = 1 / counts[answers], -settings.balance * np.log(counts + 10)
        keys = np.random.default_rng(0).exponential(size=len(answers)) / weights
        self._space = Space(self._items[np.sort(np.argsort(keys)[: settings.basis_rows])], settings)
        self._terms = self._terms or RecentRows(count_terms)
        rows = self._items.vectors, self._terms(self._items.texts), self._unexplained
        self._solver = BasisRidge(self._space.basis, *rows, settings.basis_noise)
        return offsets

    def _current_space(self) -> Space:
        dataset, space = self._dataset, self._space
        if dataset is not None and isinstance(space, PoolSpace) and space.describes(dataset):
            return space
        self._space = self._solver = space = None  # frees their memory first
        if dataset is None:
            self._space = Space(_sample(self._items), self.settings)
        else:
            self._space = PoolSpace(dataset, self.settings)
        return self._space

    def _targets(self, rows: Any) -> Floats:
        answers = self._answers[rows]
        marks = answers if self.multi_label_ else answers[:, None] == np.arange(len(self.classes_))
        return np.asarray(marks, dtype=np.float32)

    @property
    def _share(self) -> float:
        return 0.0 if self.multi_label_ else 1 / max(len(self.classes_), 1)

    def _given(self, items: Examples, rows: Any = slice(None)) -> Floats | float:
        """The part of the scores that is not learned: an even share, and the accepted words."""
        if not any(self._hints.words.values()):
            return self._share
        matches = word_matches(items[rows].texts, self._hints, len(self.classes_))
        return self._share + self.settings.accepted_word_lift * matches

    def _unexplained(self, rows: Any) -> Floats:
        return self._targets(rows) - self._given(self._items, rows)

    def _held_out(self, rows: Any) -> Floats:
        return np.asarray(self._solver.held_out(rows) + self._given(self._items, rows))

    def _scores(self, items: Examples) -> Floats:
        starts = range(0, max(len(items), 1), BLOCK)
        blocks = [items] if len(starts) == 1 else (items[at : at + BLOCK] for at in starts)
        scores = np.vstack([self._solver.scores(self._solver.place(block)) for block in blocks])
        return np.asarray(scores + self._given(items))


def _sample(items: Examples) -> Examples:
    return items[sample_pool(np.arange(len(items)), 0)]
