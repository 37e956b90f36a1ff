"""Any scikit-learn classifier, made to give one probability per class of a dataset."""

from typing import Any

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline

from labelog.server.learning.adapters import learned_classes, prepare, probabilities_of
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.rows import count_rows
from labelog.server.learning.tags import plain


class Predictor:
    """A model as selectors see it. Attributes that it lacks are those of `estimator`.

    Until an ordinary classifier has seen two classes, smoothed class shares stand in for it,
    unless it was `trained_elsewhere`.
    `fitted` gives the probabilities of the classes in `columns`, and is None while `prior` does.
    """

    def __init__(self, estimator: Any, dataset: Dataset, trained_elsewhere: bool = False) -> None:
        self.estimator = estimator
        self.multi_label = dataset.multi_label
        self.classes_ = np.arange(len(dataset.classes))
        self.prior = np.full(len(self.classes_), 1 / max(len(self.classes_), 2))
        self.fitted: Any = None
        self.columns = self.classes_[:0]
        self._remembered: tuple[Any, Floats | None] = (None, None)
        if trained_elsewhere and (labels := learned_classes(estimator)) is not None:
            self._adopt(labels, dataset)
        self.untouched = self.fitted is not None
        """Whether the model still is as it came, trained on other data."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def train(self, dataset: Dataset, rows: Indices) -> "Predictor":
        model, targets = self.estimator, dataset.targets(rows)
        prepare(model, dataset)
        if isinstance(model, DatasetModel):
            model.fit(dataset.rows(rows), targets)
            self.fitted, self.columns = model, self.classes_
        elif self.multi_label:
            self._train_each_label(dataset, rows, targets)
        elif len(np.unique(targets)) > 1:
            model.fit(dataset.rows(rows), dataset.target_values[targets])
            self.untouched = False
            seen = dataset.target_values[np.unique(targets)].tolist()
            self._adopt(learned_classes(model) or seen, dataset)
        elif len(targets):
            counts = np.bincount(targets, minlength=len(self.classes_)) + 1
            self.prior = counts / counts.sum()
        return self

    def _train_each_label(self, dataset: Dataset, rows: Indices, targets: Any) -> None:
        counts = targets.sum(axis=0)
        self.prior = (counts + 0.5) / (len(rows) + len(counts) / 2 + 1)
        self.prior[counts == max(len(rows), 1)] = (len(rows) + 0.5) / (len(rows) + 1)
        self.columns = np.flatnonzero((counts > 0) & (counts < len(rows)))
        if len(self.columns):
            self.fitted = _one_per_label(self.estimator)
            self.fitted.fit(dataset.rows(rows), targets[:, self.columns])

    def _adopt(self, labels: list[Any], dataset: Dataset) -> None:
        """Finds the class of each of a fitted model's columns."""
        index = {label: i for i, label in enumerate(dataset.classes)}
        index = dict(enumerate(range(len(index)))) | index
        if not self.multi_label and all(plain(label) in index for label in labels):
            self.fitted = self.estimator
            self.columns = np.array([index[label] for label in labels], dtype=np.int64)

    def remember(self, X: Any) -> None:
        """Makes `predict_proba` compute these very rows once, however many callers ask."""
        self._remembered = (X, None)

    def predict_proba(self, X: Any) -> Floats:
        rows, known = self._remembered
        if X is not rows:
            return self._probabilities(X)
        known = self._probabilities(X) if known is None else known
        self._remembered = (X, known)
        return known

    def predict(self, X: Any) -> Any:
        return decide(self.predict_proba(X), self.multi_label)

    def _probabilities(self, X: Any) -> Floats:
        count = count_rows(X)
        if self.fitted is None or not count or not len(self.classes_):
            return np.tile(self.prior, (count, 1))
        given = probabilities_of(self.fitted, X, self.multi_label)
        if np.array_equal(self.columns, self.classes_) and given.shape[1] == len(self.columns):
            return given
        full = np.tile(self.prior * self.multi_label, (count, 1))
        # One-vs-rest over a single label answers with two columns, of which the last is "yes".
        full[:, self.columns] = given[:, -len(self.columns) :]
        return full


def _one_per_label(model: Any) -> Any:
    """The labels share a pipeline's features, which are most of its cost."""
    if not isinstance(model, Pipeline):
        return OneVsRestClassifier(model)
    *features, (name, classifier) = model.steps
    return Pipeline([*features, (name, OneVsRestClassifier(classifier))])
