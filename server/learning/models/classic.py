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
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats
from labelog.server.learning.models.features import ItemFeatures, Use

VERSION = 2
SVM_SHARPNESS = 4.0


class SoftmaxSVC(LinearSVC):  # type: ignore[misc]
    """Rough probabilities from the margins: calibrating needs several answers for every label."""

    def predict_proba(self, X: Any) -> Floats:
        margins = self.decision_function(X)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return np.asarray(softmax(SVM_SHARPNESS * margins, axis=1))


class ClassicPipeline(Pipeline):  # type: ignore[misc]
    """Version 2 knows no word that only one item has, so a model file can hold it as it is."""

    @property
    def version(self) -> int:
        return 1 if self[0].min_items == 1 else VERSION

    def prepare(self, dataset: Dataset) -> None:
        self[0].prepare(dataset)


def logistic(C: float = 30.0, version: int = VERSION) -> Pipeline:
    return _pipeline("both", LogisticRegression(C=_positive("C", C), max_iter=1000), version)


def bayes(alpha: float = 0.1, version: int = VERSION) -> Pipeline:
    return _pipeline("counts", MultinomialNB(alpha=_positive("alpha", alpha)), version)


def svm(C: float = 1.0, seed: int = 0, version: int = VERSION) -> Pipeline:
    return _pipeline("both", SoftmaxSVC(C=_positive("C", C), random_state=seed), version)


def forest(trees: int = 100, seed: int = 0, version: int = VERSION) -> Pipeline:
    classifier = RandomForestClassifier(_positive("trees", trees, int), random_state=seed)
    return _pipeline("vectors", classifier, version)


def _positive(name: str, value: Any, kind: Any = int | float) -> Any:
    if not isinstance(value, kind) or not 0 < value < np.inf:
        number = "whole number" if kind is int else "number"
        raise LabelogError(f"The setting {name} is {value!r}: give a {number} above 0.")
    return value


def _pipeline(use: Use, classifier: Any, version: int) -> Pipeline:
    if version not in (1, VERSION):
        raise LabelogError(f"This model has no version {version!r}: leave that setting out.")
    features = ItemFeatures(use, min_items=1 if version == 1 else 2)
    return ClassicPipeline([("features", features), ("classifier", classifier)])
