"""The default model: a Gaussian process that starts from the labels' names."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset, sample_pool
from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.calibration import Calibration
from labelog.server.learning.models.default.points import as_examples, evenly_spaced
from labelog.server.learning.models.default.pool import DatasetPool, Pool
from labelog.server.learning.models.default.posterior import Posterior, fit_posterior
from labelog.server.learning.models.default.prior import FixedScores
from labelog.server.learning.models.default.readout import Readout, upgraded_arrays
from labelog.server.learning.models.default.settings import VERSIONS, Settings
from labelog.server.learning.models.default.space import Space, space_of
from labelog.server.learning.models.default.training_rows import TrainingRows
from labelog.server.learning.models.default.transductive import (
    GraphSpace,
    TransductivePosterior,
    fit_without_pool,
)
from labelog.server.learning.models.interface import DatasetModel

BLOCK = 2000


class DefaultModel(ClassifierMixin, BaseEstimator, DatasetModel):  # type: ignore[misc]
    """Takes `Examples`, texts or numeric rows, and labels or a 0/1 matrix.

    After `prepare(dataset)` it draws on that dataset's unlabeled pool, label names and hints, takes
    class indices, and needs no answers at all. Keep one instance between fits: it studies a pool
    only once.
    """

    caches_pool = True
    _dataset: Dataset | None = None
    _pool: Pool | None = None
    _space: Space | GraphSpace | None = None
    _posterior: Any = None
    _loaded: Readout | None = None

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
        return self._posterior is not None

    def prepare(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def fit(self, X: Any, y: Any) -> Self:
        answers = self._answers = self._training_rows(as_examples(X), y)
        count, settings = len(answers), self.settings
        self._posterior = self._loaded = None  # frees their memory first
        self._fixed, self._posterior = answers.fixed, self._fit_posterior(answers)
        rows = evenly_spaced(count, settings.calibration_rows)
        marks = answers.marks(rows)
        fitted = Calibration.learn(self._held_out(rows), marks, answers.multi_label, settings)
        self.calibration_ = fitted._replace(offsets=fitted.offsets + self._balancing_offsets())
        self.n_answers_, self.multi_label_ = count, answers.multi_label
        self.name_weight_, self.noise_ = self._posterior.name_weight, self._posterior.noise
        return self

    def predict_proba(self, X: Any) -> Floats:
        items = as_examples(X)
        starts = range(0, max(len(items), 1), BLOCK)
        blocks = [items] if len(starts) == 1 else (items[at : at + BLOCK] for at in starts)
        return np.vstack([self.calibration_(self._scores(block)) for block in blocks])

    def predict(self, X: Any) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        if self.multi_label_:
            return (probabilities >= 0.5).astype(np.int64)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def held_out_proba(self, rows: Indices | None = None) -> Floats:
        """For each training row, or for those given, the probabilities without its answer."""
        return self.calibration_(
            self._held_out(np.arange(self.n_answers_) if rows is None else rows)
        )

    def covariance(self, X: Any) -> Floats:
        """The posterior covariance of these rows' scores."""
        return np.asarray(self._posterior.covariance(as_examples(X)))

    def likeness(self, X: Any, others: Any) -> Floats:
        """The kernel between two sets of rows."""
        return np.asarray(self._posterior.kernel(as_examples(X), as_examples(others)))

    def to_arrays(self) -> dict[str, Any]:
        """All that predictions depend on. Version 1 needs its pool, so the newest stands in."""
        if self._loaded is None and self.settings.transductive:
            newest = DefaultModel()
            newest._dataset = self._dataset
            newest.fit(self._answers.items, self._answers.y)
            return newest.to_arrays() | {"classes": self.classes_}
        accepted = self._fixed.accepted_words
        return {
            **(self._loaded or self._posterior.readout).to_arrays(),
            "version": self.version,
            "accepted_words": [
                list(accepted.get(index, ())) for index in range(len(self.classes_))
            ],
            "calibration": np.array([self.multi_label_, self.calibration_.slope]),
            "offsets": self.calibration_.offsets,
            "classes": self.classes_,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """A model that only predicts. Raises ValueError if the arrays do not fit together."""
        if "version" not in arrays:
            arrays = upgraded_arrays(arrays, VERSIONS[1].gamma)
        model = cls(arrays["version"])
        model.classes_, settings = np.asarray(arrays["classes"]).reshape(-1), model.settings
        count = len(model.classes_)
        multi_label, slope = np.asarray(arrays["calibration"], np.float64).reshape(2)
        offsets = np.asarray(arrays["offsets"], np.float64).reshape(count)
        words = dict(enumerate([*map(str, each)] for each in arrays["accepted_words"]))
        model.multi_label_ = bool(multi_label)
        model.calibration_ = Calibration(model.multi_label_, slope, offsets)
        model._fixed = FixedScores(count, model.multi_label_, words, settings.accepted_word_lift)
        model._loaded = Readout.from_arrays(arrays, settings.gamma, model.multi_label_)
        return model

    def _training_rows(self, items: Examples, y: Any) -> TrainingRows:
        y, dataset = y.toarray() if sparse.issparse(y) else np.asarray(y), self._dataset
        if len(items) != len(y):
            raise LabelogError(f"There are {len(items)} rows and {len(y)} labels: give one each.")
        if y.ndim == 2:
            self.classes_ = np.arange(y.shape[1])
        elif dataset is not None:
            self.classes_, y = np.arange(len(dataset.classes)), y.astype(np.int64)
        else:
            self.classes_, y = np.unique(y, return_inverse=True)
        count, hints = len(self.classes_), Hints() if dataset is None else dataset.hints
        fixed = FixedScores(count, y.ndim == 2, hints.words, self.settings.accepted_word_lift)
        names = [""] * count if dataset is None else dataset.classes
        return TrainingRows(items, y, names, hints, fixed)

    def _fit_posterior(self, answers: TrainingRows) -> Posterior | TransductivePosterior:
        dataset, settings, pool = self._dataset, self.settings, self._pool
        if settings.transductive and len(answers) > settings.exact_limit:
            self._pool = self._space = None
            return fit_without_pool(answers, settings)
        if dataset is None:
            pool, self._space = Pool(answers.items[sample_pool(np.arange(len(answers)), 0)]), None
        elif not isinstance(pool, DatasetPool) or not pool.describes(dataset):
            pool, self._space = DatasetPool(dataset), None
        self._pool = pool
        if settings.transductive:
            if not isinstance(self._space, GraphSpace):
                self._space = GraphSpace(pool, settings)
            return TransductivePosterior(self._space, answers)
        # Only a dataset's model goes into a file, which must hold no term of one item alone.
        self._space = space_of(pool, answers.hints, settings, 1 if dataset is None else 2)
        return fit_posterior(self._space, answers)

    def _balancing_offsets(self) -> Floats | float:
        """Selection favors small classes, but less so as the answers come to mirror the pool."""
        answers, settings = self._answers, self.settings
        if answers.multi_label or isinstance(self._posterior, TransductivePosterior):
            return 0.0
        power = settings.balance * len(answers) / max(len(answers) + settings.balance_onset, 1)
        return np.asarray(
            -power * np.log(np.bincount(answers.y, minlength=len(self.classes_)) + 10)
        )

    def _held_out(self, rows: Indices) -> Floats:
        return np.asarray(self._answers.marks(rows) - self._posterior.held_out_errors(rows))

    def _scores(self, items: Examples) -> Floats:
        if self._loaded is None:
            return np.asarray(self._posterior.scores(items) + self._fixed(items.texts))
        # In double precision, so that a row's scores are the same in any batch.
        features = self._loaded.basis.features(items, np.float64)
        return self._loaded.scores(features) + self._fixed(items.texts)
