"""What a model is: any scikit-learn classifier, or one that is built around a Dataset."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices


class Model(Protocol):
    """A scikit-learn classifier or pipeline. `decision_function` may stand in for probabilities.

    If it has `prepare(dataset)`, that is called before each fit. Nothing else depends on it.
    """

    def fit(self, X: Any, y: Any) -> Any: ...

    def predict(self, X: Any) -> Any: ...

    def predict_proba(self, X: Any) -> Any: ...

    def score(self, X: Any, y: Any) -> float: ...


class DatasetModel(ABC):
    """A model that takes its classes from the dataset, and so needs no answers to be fitted."""

    caches_pool: ClassVar[bool] = False
    """Whether rows of `dataset.pool` cost far less to score, so that candidates favor them."""

    @property
    def settings(self) -> Any:
        """The frozen dataclass that its version stands for, if any. Each retrain records it."""
        return None

    @abstractmethod
    def prepare(self, dataset: Dataset) -> None:
        """Called before each fit."""

    @abstractmethod
    def fit(self, X: Any, y: Any) -> Any:
        """`y` holds class indices, or is a 0/1 matrix where the question is multi-label."""

    @abstractmethod
    def predict_proba(self, X: Any) -> Floats:
        """A column for each of the dataset's classes."""

    def held_out_proba(self, rows: Indices | None = None) -> Floats | None:
        """Leave-one-out probabilities of all or some training rows, if they need no refitting."""
        return None
