"""Which sentence encoders suit a project, how they are named, and which runtime runs each."""

import os
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, Encoder, Progress, Spec
from labelog.server.learning.encoders.language import is_english, is_latin
from labelog.server.learning.encoders.recipe import (
    POOLINGS,
    has_other_layers,
    read_first_recipe,
    read_recipe,
)

if TYPE_CHECKING:
    from labelog.server.learning.encoders.hub import ModelFiles

# The defaults. Of several encoders the first is the smallest, and serves until the rest are ready.
ENGLISH = "Xenova/all-MiniLM-L6-v2+intfloat/e5-small-v2"
OTHER_SCRIPTS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL = f"{OTHER_SCRIPTS}+intfloat/e5-small-v2"  # e5's vocabulary is in Latin script

VERSION = 2
"""A spec without one ignores prefixes, and pools an ONNX graph by its first token or its mean."""
TORCH_PREFIX = "torch:"
_E5 = re.compile(r"\be5-(small|base|large)\b(?!-instruct)")
_NEXT_VIEW = re.compile(r"\+(?=[\w.~/\\][^\s,+]*(?:,|\+|$))")
_NEXT_SETTING = re.compile(r",(?=\w+=)")
# Best first: the 8-bit builds are a quarter of the size and about twice as fast.
_GRAPHS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)


def choose(name: str | None, sample: Sequence[Content]) -> Spec:
    """Reads `[torch:]SOURCE[,prefix=TEXT][,pooling=MODE]`, or several joined by `+`."""
    if name is None:
        texts = [item.text for item in sample]
        name = ENGLISH if is_english(texts) else MULTILINGUAL if is_latin(texts) else OTHER_SCRIPTS
    parts = [name] if _folder(name) else _NEXT_VIEW.split(name)
    views = tuple(map(_view, parts))  # as the log gives it back, so that the two compare equal
    if len(views) == 1:
        return views[0]
    return {"name": "+".join(view["name"] for view in views), "views": views}


def _view(name: str) -> Spec:
    source, *settings = [name] if _folder(name) else _NEXT_SETTING.split(name)
    spec: Spec = {"torch": True} if source.startswith(TORCH_PREFIX) else {}
    source = source.removeprefix(TORCH_PREFIX)
    if not (_folder(source) or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)):
        raise LabelogError(
            f"The encoder {source!r} is neither a folder nor a hub name such as "
            "intfloat/e5-small-v2."
        )
    source = _folder(source) or source
    if _E5.search(source):  # only the card of these models names their prefix
        spec["prefix"] = "query: "
    for key, _, value in (setting.partition("=") for setting in settings):
        if key != "prefix" and (key != "pooling" or value not in POOLINGS):
            raise LabelogError(
                f"An encoder has no setting {key}={value}; "
                f"give prefix=TEXT, or pooling= one of {', '.join(POOLINGS)}."
            )
        spec[key] = value
    return {"kind": "text", "name": source, "version": VERSION, **spec}


def _folder(name: str) -> str | None:
    path = os.path.expanduser(name)  # noqa: PTH111 (these two never raise for an odd name)
    return str(Path(path).resolve()) if os.path.isdir(path) else None  # noqa: PTH112


def stand_in(spec: Spec) -> Spec | None:
    """The first of several encoders, to serve until all have been loaded."""
    is_waiting = "views" in spec and "width" not in spec
    return {**spec["views"][0], "stands_in_for": spec} if is_waiting else None


def load(spec: Spec, progress: Progress | None, threads: int | None) -> Encoder:
    if "views" in spec:
        return SideBySide(spec, [load(view, progress, threads) for view in spec["views"]])
    if spec.get("version", VERSION) != VERSION:
        raise LabelogError("This encoder was set up by a newer labelog; upgrade to use it.")
    from labelog.server.learning.encoders.hub import WEIGHTS, ModelFiles, failing_as

    with failing_as(f"The encoder {spec.get('name')} could not be loaded"):
        files = ModelFiles(spec, progress)
        if (weights := _weights_for_onnxruntime(files)) is None:
            from labelog.server.learning.encoders.torch_text import TorchEncoder

            return TorchEncoder(files, threads)
        from labelog.server.learning.encoders.onnx_text import OnnxEncoder

        as_at_first = "version" not in spec and weights != WEIGHTS
        recipe = read_first_recipe(files) if as_at_first else read_recipe(files)
        return OnnxEncoder(files, weights, recipe, threads)


def _weights_for_onnxruntime(files: "ModelFiles") -> str | None:
    """None if the model is for torch to run."""
    from labelog.server.learning.encoders.bert_graph import can_build
    from labelog.server.learning.encoders.hub import WEIGHTS

    spec = files.spec
    if spec.get("torch") or spec.get("runtime") == "torch" or has_other_layers(files):
        return None
    if "tokenizer.json" not in files.listing:
        return None
    graph = next((graph for graph in _GRAPHS if graph in files.listing), None)
    if graph and ("version" not in spec or not graph.endswith("model.onnx")):
        return graph
    if "version" not in spec and "runtime" not in spec and find_spec("sentence_transformers"):
        return None  # it is torch that made this spec's vectors
    buildable = WEIGHTS in files.listing and can_build(files.settings("config.json"))
    return WEIGHTS if buildable else graph


class SideBySide:
    """Several encoders as one, each with a unit vector in columns of its own."""

    def __init__(self, spec: Spec, views: list[Encoder]) -> None:
        self._views = views
        pins = [view.spec for view in views]
        pin = {"views": pins, "width": sum(view["width"] for view in pins)}
        self.spec = spec if "width" in spec else spec | pin

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        return np.hstack([view.encode(contents) for view in self._views])
