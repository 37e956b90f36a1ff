"""Encoders turn items into vectors. A spec is the plain data that names one in a project file."""

from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError
from labelog.server.learning.text.phrases import phrases_to_encode

__all__ = [
    "Content",
    "Encoder",
    "Progress",
    "Spec",
    "choose_encoder",
    "load_encoder",
    "phrases_to_encode",
]

Spec = dict[str, Any]
Progress = Callable[[float, float], None]
KINDS = ("text", "table", "image")


class Content(NamedTuple):
    text: str
    image: bytes | None = None


class Encoder(Protocol):
    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        """One row per item, which does not depend on the other items of the call."""


def choose_encoder(kind: str, name: str | None, sample: Sequence[Content]) -> Spec | None:
    """The spec of the named encoder, or of the one that suits the sample. Downloads nothing."""
    if name == "none":
        return None
    return {"kind": kind, **_module(kind).choose(name, sample)}


def load_encoder(
    spec: Spec, progress: Progress | None = None, threads: int | None = None
) -> Encoder:
    """Loads an encoder, reporting any download as (bytes done, bytes in all)."""
    encoder: Encoder = _module(spec.get("kind")).load(spec, progress, threads)
    return encoder


def _module(kind: object) -> ModuleType:
    # A spec may come from someone else's file, so it picks among our modules and names none.
    if kind not in KINDS:
        raise LabelogError(f"There is no encoder for {kind!r} items; use {', '.join(KINDS)}.")
    return import_module(f"{__name__}.{kind}")
