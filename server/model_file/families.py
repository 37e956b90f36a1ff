"""The kinds of model that a file can hold. A file only ever picks among these."""

from collections.abc import Callable
from typing import Any, NamedTuple

from labelog.errors import LabelogError
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.neural import SentenceNetwork
from labelog.server.learning.registry import describe_model
from labelog.server.model_file.classic_arrays import ClassicModel, classic_arrays

CLASSIC = ("logistic", "bayes", "svm", "forest")


class Family(NamedTuple):
    store: Callable[[Any, Any], dict[str, Any]]
    """From a fitted model and its dataset to arrays and plain data."""
    load: Callable[[Any], Any]
    holds: str
    uses_vectors: bool = True


FAMILIES = {
    "default": Family(
        lambda model, _: model.to_arrays(),
        DefaultModel.from_arrays,
        "a fitted copy of the project's model, made of blends of similar items' vectors (which "
        "tell roughly what those are about), hashes of words in several items, and weights",
    ),
    "network": Family(
        lambda model, _: model.to_arrays(),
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


def family_of(model: Any) -> str:
    name = describe_model(model)["name"]
    if type(model) is DefaultModel:
        return "default"
    if isinstance(model, SentenceNetwork) and type(model).__module__.startswith("labelog."):
        return "network"
    if name in CLASSIC:
        return "classic"
    raise LabelogError(
        f"The model {name!r} is code from outside labelog, and a model file holds no code: "
        "train a built-in model, or export the answers and save yours as you usually do."
    )
