"""The classic models that `--model` offers: plain scikit-learn pipelines that take any items."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from labelog.server.learning.examples import Floats
from labelog.server.learning.features import ItemFeatures

SVM_SHARPNESS = 4.0


class SoftmaxSVC(LinearSVC):  # type: ignore[misc]
    """Rough probabilities from the margins: calibrating needs several answers for every label."""

    def predict_proba(self, X: Any) -> Floats:
        margins = self.decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return np.asarray(softmax(SVM_SHARPNESS * margins, axis=1))


def logistic(C: float = 30.0) -> Pipeline:
    return _pipeline(ItemFeatures(), LogisticRegression(C=C, max_iter=1000))


def bayes(alpha: float = 0.1) -> Pipeline:
    return _pipeline(ItemFeatures("counts"), MultinomialNB(alpha=alpha))


def svm(C: float = 1.0, seed: int = 0) -> Pipeline:
    return _pipeline(ItemFeatures(), SoftmaxSVC(C=C, random_state=seed))


def forest(trees: int = 100, seed: int = 0) -> Pipeline:
    return _pipeline(ItemFeatures("vectors"), RandomForestClassifier(trees, random_state=seed))


def _pipeline(features: ItemFeatures, classifier: Any) -> Pipeline:
    return Pipeline([("features", features), ("classifier", classifier)])
