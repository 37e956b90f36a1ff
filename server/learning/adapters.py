"""The one door for a user's own parts: only this module asks an object what it has."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.selectors.base import Selector


def as_selector(selector: Any) -> Selector:
    return selector if isinstance(selector, Selector) else _PlainSelector(selector)


class _PlainSelector(Selector):
    """Any object with `select`, which may also have any other member of a `Selector`."""

    def __init__(self, selector: Any) -> None:
        self._selector = selector
        self._take_members()

    def prepare(self, dataset: Dataset) -> None:
        super().prepare(dataset)
        prepare(self._selector, dataset)

    def select(self, model: Any, data: Any, n: int) -> Any:
        picked = self._selector.select(model, data, n)
        self._take_members()
        return picked

    def _take_members(self) -> None:
        for name in ("reason", "reasons", "uses_model", "ranks_reserved", "choice", "priority"):
            if hasattr(self._selector, name):
                setattr(self, name, getattr(self._selector, name))


def check_kind(part: Any, kind: str, name: str) -> None:
    method = {"model": "fit", "selector": "select"}[kind]
    if not hasattr(part, method):
        raise LabelogError(f"{name!r} is not a {kind}: give one that has a `{method}` method.")
    if hasattr(part, "check_settings"):  # An estimator's constructor only stores them.
        part.check_settings()


def prepare(part: Any, dataset: Dataset) -> None:
    if hasattr(part, "prepare"):
        part.prepare(dataset)


def estimator_of(model: Any) -> Any:
    """The estimator inside the `Predictor` that a selector is given."""
    return getattr(model, "estimator", model)


def learned_classes(model: Any) -> list[Any] | None:
    """A trained classifier's labels. A `DatasetModel` has none of its own."""
    if isinstance(model, DatasetModel) or not hasattr(model, "classes_"):
        return None
    return list(model.classes_)


def parameters_of(model: Any) -> dict[str, Any] | None:
    """None for a model that scikit-learn cannot clone."""
    return model.get_params(deep=False) if hasattr(model, "get_params") else None


def version_of(model: Any) -> Any:
    return getattr(model, "version", 1)


def settings_of(model: Any) -> dict[str, Any]:
    return asdict(model.settings) if isinstance(model, DatasetModel) and model.settings else {}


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
