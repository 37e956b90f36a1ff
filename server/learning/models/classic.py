"""The classic models that `--model` offers: plain scikit-learn pipelines that take any items."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from labelog.errors import LabelogError
from labelog.server.learning.examples import Floats
from labelog.server.learning.models.features import ItemFeatures

SVM_SHARPNESS = 4.0


class SoftmaxSVC(LinearSVC):  # type: ignore[misc]
    """Rough probabilities from the margins: calibrating needs several answers for every label."""

    def predict_proba(self, X: Any) -> Floats:
        margins = self.decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return np.asarray(softmax(SVM_SHARPNESS * margins, axis=1))


def logistic(C: float = 30.0) -> Pipeline:
    return _pipeline(ItemFeatures(), LogisticRegression(C=_positive("C", C), max_iter=1000))


def bayes(alpha: float = 0.1) -> Pipeline:
    return _pipeline(ItemFeatures("counts"), MultinomialNB(alpha=_positive("alpha", alpha)))


def svm(C: float = 1.0, seed: int = 0) -> Pipeline:
    return _pipeline(ItemFeatures(), SoftmaxSVC(C=_positive("C", C), random_state=seed))


def forest(trees: int = 100, seed: int = 0) -> Pipeline:
    return _pipeline(
        ItemFeatures("vectors"),
        RandomForestClassifier(_positive("trees", trees, int), random_state=seed),
    )


def _positive(name: str, value: Any, kind: Any = int | float) -> Any:
    if not isinstance(value, kind) or not 0 < value < np.inf:
        number = "whole number" if kind is int else "number"
        raise LabelogError(f"The setting {name} is {value!r}: give a {number} above 0.")
    return value


def _pipeline(features: ItemFeatures, classifier: Any) -> Pipeline:
    return Pipeline([("features", features), ("classifier", classifier)])
