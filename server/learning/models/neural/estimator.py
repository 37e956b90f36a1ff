"""The networks as one scikit-learn classifier."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from labelog.errors import LabelogError, how_to_add
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.models.neural.vocabulary import Vocabulary, read_vectors, train_vectors

CHOICES = {
    "cell": ("average", "convolution", "lstm", "gru", "rnn"),
    "optimizer": ("adam", "nesterov", "adagrad", "rmsprop"),
    "class_weight": ("balanced", "sqrt", None),
}
COUNTS = ("width", "hidden", "vector_width", "max_length", "batch_size", "epochs", "patience")
LIMITS = {"dropout": 1, "validation_share": 1, "l1": np.inf, "l2": np.inf, "learning_rate": np.inf}
# With fewer validation rows than this, their loss is too noisy to stop on.
MIN_VALIDATION = 50


@dataclass(eq=False, repr=False)
class SentenceNetwork(ClassifierMixin, BaseEstimator, DatasetModel):  # type: ignore[misc]
    """Word vectors, a cell, a tanh layer and a softmax, over texts or `Examples`.

    `vectors` is the path of a fastText `.vec` file; without one, vectors are trained on the
    pool. Training stops `patience` epochs after the best loss on `validation_share` of the rows,
    and keeps that epoch. `losses_` has the curves. Rows of 0 and 1 as `y` make it multi-label.
    """

    version: ClassVar[int] = 1

    cell: str = "average"
    width: int = 64
    hidden: int = 30
    vectors: str | None = None
    vector_width: int = 100
    tune_vectors: bool = True
    max_length: int = 128
    optimizer: str = "adam"
    learning_rate: float | None = None
    batch_size: int = 54
    epochs: int = 20
    dropout: float = 0.2
    l1: float = 0.0
    l2: float = 0.0
    class_weight: str | None = "sqrt"
    patience: int | None = 3
    validation_share: float = 0.125
    random_state: int = 0

    def __post_init__(self) -> None:
        self._classes: Indices | None = None
        self._pool: list[str] = []

    def prepare(self, dataset: Dataset) -> None:
        self._classes = np.arange(len(dataset.classes))
        self._pool = _texts(dataset.rows(dataset.pool))

    def fit(self, X: Iterable[str], y: Any, validation: tuple[Any, Any] | None = None) -> Self:
        """`validation` is an (X, y) to stop on, in place of a share of the rows."""
        self.check_settings()
        from labelog.server.learning.models.neural.training import Part, one_thread, train

        texts, y = _texts(X), _dense(y)
        if len(texts) != len(y):
            raise ValueError(f"X has {len(texts)} rows and y has {len(y)}.")
        self.multi_label_ = y.ndim == 2
        if self.multi_label_:
            self.classes_ = np.arange(y.shape[1])
        else:
            self.classes_ = np.unique(y) if self._classes is None else self._classes
        corpus = tuple(sorted({*self._pool, *texts}))
        if corpus == ("",):
            raise LabelogError("The networks read text, and these items have none: choose another.")
        self.vocabulary_, vectors = self._word_vectors(corpus)

        def part(texts: Iterable[str], y: Any) -> Part:
            targets = y.astype(np.float32) if y.ndim == 2 else np.searchsorted(self.classes_, y)
            return Part(self.vocabulary_.encode(texts), targets)

        held = None
        if validation is not None:
            held = part(_texts(validation[0]), _dense(validation[1]))
        elif self.patience is not None and (out := self._held_out(y)).any():
            held = part([texts[row] for row in np.flatnonzero(out)], y[out])
            texts, y = [texts[row] for row in np.flatnonzero(~out)], y[~out]
        with one_thread():
            network, self.losses_ = train(self, vectors, len(self.classes_), part(texts, y), held)
        # In double precision, the rounding that depends on a text's batch is far too small to see.
        self.network_ = network.double()
        return self

    def predict_proba(self, X: Iterable[str]) -> Floats:
        check_is_fitted(self)
        from labelog.server.learning.models.neural.training import one_thread

        with one_thread():
            scores = self.network_.scores(self.vocabulary_.encode(_texts(X))).numpy()
        return np.asarray(expit(scores) if self.multi_label_ else softmax(scores, axis=1))

    def predict(self, X: Iterable[str]) -> Any:
        probabilities = self.predict_proba(X)
        if self.multi_label_:
            return (probabilities >= 0.5).astype(np.int64)
        return self.classes_[probabilities.argmax(axis=1)]

    def to_arrays(self) -> dict[str, Any]:
        """All that predicting needs, as arrays and plain data."""
        weights = self.network_.state_dict()
        return {
            "shape": {key: vars(self)[key] for key in ("cell", "width", "hidden", "max_length")},
            "words": self.vocabulary_.words,
            "multi_label": self.multi_label_,
            "weights": {name: value.float().numpy() for name, value in weights.items()},
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        model = cls(**arrays["shape"])
        model.check_settings()
        import torch

        from labelog.server.learning.models.neural.network import Network

        weights = {name: torch.tensor(value).double() for name, value in arrays["weights"].items()}
        model.classes_ = np.arange(len(weights["output.bias"]))
        model.multi_label_ = bool(arrays["multi_label"])
        model.vocabulary_ = Vocabulary(arrays["words"], model.max_length)
        if len(model.vocabulary_) != len(weights["vectors"]):
            raise ValueError("The words and their vectors differ in number.")
        with torch.device("meta"):  # Sizes that a file merely claims allocate nothing.
            model.network_ = Network(
                model.cell, weights["vectors"], model.width, model.hidden, len(model.classes_)
            )
        model.network_.load_state_dict(weights, assign=True)
        return model

    def _word_vectors(self, corpus: tuple[str, ...]) -> tuple[Vocabulary, Floats]:
        file = Path(self.vectors or "")
        stamp = file.is_file() and file.stat().st_mtime_ns
        return _word_vectors(corpus, self.max_length, self.vector_width, self.vectors, stamp)

    def _held_out(self, y: Any) -> Any:
        """A seeded share of each class, rounded down so that a rare class keeps its rows."""
        rng = np.random.default_rng(self.random_state)
        strata = y if y.ndim == 1 else np.zeros(len(y))
        out = np.zeros(len(y), dtype=bool)
        for stratum in np.unique(strata):
            rows = rng.permutation(np.flatnonzero(strata == stratum))
            out[rows[: int(len(rows) * self.validation_share)]] = True
        return out & (out.sum() >= MIN_VALIDATION)

    def check_settings(self) -> None:
        if find_spec("torch") is None:
            raise LabelogError(f"The networks need torch: {how_to_add('neural')}.")
        for name, value in self.get_params().items():
            if name in CHOICES and value not in CHOICES[name]:
                wanted = "one of " + ", ".join(map(str, CHOICES[name]))
            elif value is None and name in ("patience", "learning_rate"):
                continue
            elif name in COUNTS and not (isinstance(value, Integral) and int(value) > 0):
                wanted = "a whole number above 0"
            elif name in LIMITS and not (
                isinstance(value, Real) and 0 <= float(value) < LIMITS[name]
            ):
                wanted = f"a number in [0, {LIMITS[name]})"
            else:
                continue
            shown = " ".join(repr(value).split())
            raise LabelogError(f"A network's {name} cannot be {shown}: make it {wanted}.")


@lru_cache(maxsize=2)
def _word_vectors(
    corpus: tuple[str, ...], max_length: int, width: int, path: str | None, _stamp: object
) -> tuple[Vocabulary, Floats]:
    """Cached, since every iteration, question and cell of a project starts from the same."""
    vocabulary = Vocabulary.of(corpus, max_length)
    if path is None:
        return vocabulary, train_vectors(vocabulary, corpus, width)
    return vocabulary, read_vectors(vocabulary, path)


def _texts(X: Iterable[str]) -> list[str]:
    texts = list(X)
    if isinstance(X, str) or not all(isinstance(text, str) for text in texts):
        raise LabelogError("The networks read words: give them a list of texts.")
    return texts


def _dense(y: Any) -> Any:
    return y.toarray() if sparse.issparse(y) else np.asarray(y)
