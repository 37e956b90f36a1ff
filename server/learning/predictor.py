"""Any scikit-learn classifier, made to give one probability per class of a dataset."""

from typing import Any, Protocol

import numpy as np
from scipy.special import expit, softmax
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.rows import count_rows


class Model(Protocol):
    """A scikit-learn classifier or pipeline. `decision_function` may stand in for probabilities.

    One that has `prepare(dataset)` gets that call before each fit, is fitted even on no rows, and
    is given class indices, or a 0/1 matrix where the question is multi-label.
    """

    def fit(self, X: Any, y: Any) -> Any: ...

    def predict(self, X: Any) -> Any: ...

    def predict_proba(self, X: Any) -> Any: ...

    def score(self, X: Any, y: Any) -> float: ...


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
        if (
            trained_elsewhere
            and hasattr(estimator, "classes_")
            and not hasattr(estimator, "prepare")
        ):
            self._adopt(estimator, dataset)
        self.untouched = self.fitted is not None
        """Whether the model still is as it came, trained on other data."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "estimator":
            raise AttributeError(name)
        return getattr(self.estimator, name)

    def train(self, dataset: Dataset, rows: Indices) -> "Predictor":
        model, targets = self.estimator, dataset.targets(rows)
        if hasattr(model, "prepare"):
            model.prepare(dataset)
            model.fit(dataset.rows(rows), targets)
            self.fitted, self.columns = model, self.classes_
            if not self.multi_label:
                self.columns = np.asarray(getattr(model, "classes_", self.classes_), np.int64)
        elif self.multi_label:
            self._train_each_label(dataset, rows, targets)
        elif len(np.unique(targets)) > 1:
            model.fit(dataset.rows(rows), dataset.target_values[targets])
            self.untouched = False
            self._adopt(model, dataset, seen=dataset.target_values[np.unique(targets)])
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

    def _adopt(self, model: Any, dataset: Dataset, seen: Any = ()) -> None:
        """Finds the class of each of a fitted model's columns."""
        labels = np.asarray(getattr(model, "classes_", seen)).tolist()
        index = {label: i for i, label in enumerate(dataset.classes)}
        index = dict(enumerate(range(len(index)))) | index
        if not self.multi_label and all(label in index for label in labels):
            self.fitted = model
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


def probabilities_of(model: Any, X: Any, multi_label: bool = False) -> Floats:
    """A fitted model's own columns, from its margins where it has no probabilities."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        raise LabelogError(
            f"{type(model).__name__} has neither predict_proba nor decision_function: "
            "use a classifier that has one."
        )
    margins = np.asarray(model.decision_function(X))
    if margins.ndim == 1:
        return np.column_stack([expit(-margins), expit(margins)])
    return np.asarray(expit(margins) if multi_label else softmax(margins, axis=1))
