"""The kinds of model that a file can hold. A file only ever picks among these."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from labelog.server.learning.examples import Examples, Floats
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.classic import ClassicPipeline
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.neural import SentenceNetwork
from labelog.server.learning.predictor import Predictor
from labelog.server.model_file import container
from labelog.server.model_file.classic_arrays import ClassicModel, classic_arrays

DECIMALS = 6


class Family(NamedTuple):
    store: Callable[[Predictor], dict[str, Any]]
    """From a fitted model to arrays and plain data."""
    load: Callable[[Any], Any]
    holds: str
    uses_vectors: bool = True


FAMILIES = {
    "default": Family(
        lambda fitted: fitted.estimator.to_arrays(),
        DefaultModel.from_arrays,
        "the project's model: blends of similar items' vectors (which tell roughly what those are "
        "about), hashes of words in several items, the labels' accepted words, and weights",
    ),
    "network": Family(
        lambda fitted: fitted.estimator.to_arrays(),
        SentenceNetwork.from_arrays,
        "an alphabetical list of words that are in several items, and a network's weights",
        uses_vectors=False,
    ),
    "classic": Family(
        classic_arrays,
        ClassicModel,
        "an alphabetical list of words that are in several items, and weights or trees",
    ),
}


class SavedModel:
    """One question's model as a file holds it."""

    def __init__(self, family: str, arrays: Any) -> None:
        self._model = FAMILIES[family].load(arrays)

    def predict_proba(self, X: Examples) -> Floats:
        if not len(X):  # scikit-learn refuses no rows, and only the model knows its width.
            return self.predict_proba(Examples([""], np.zeros((1, X.shape[1]))))[:0]
        # Vectors count at the precision that a project stores. Rounding hides the last bits, in
        # which a matrix product depends on the number of rows.
        rows = Examples(X.texts, X.vectors.astype(np.float16, copy=False))
        return np.asarray(self._model.predict_proba(rows), np.float64).round(DECIMALS)


def saved_form(learner: ActiveLearner) -> SavedModel | ActiveLearner:
    """What predicts exactly as the learner's file would; the learner, if no file can hold it."""
    if (family := family_of(learner.model)) is None:
        return learner
    arrays = FAMILIES[family].store(learner.predictor)
    return SavedModel(family, container.unpack(container.pack(arrays)))


def family_of(model: Any) -> str | None:
    if type(model) is DefaultModel:
        return "default"
    if type(model) is SentenceNetwork:
        return "network"
    return "classic" if type(model) is ClassicPipeline else None
