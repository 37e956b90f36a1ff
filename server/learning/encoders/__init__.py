"""Encoders turn items into vectors. A spec is the plain data that names one in a project file."""

import os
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
    "changed_encoder",
    "choose_encoder",
    "encode_in_batches",
    "load_encoder",
    "phrases_to_encode",
    "unpinned",
    "view_widths",
]

# Each library reads its switch once, as it loads, which is after this package has.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")  # on Windows it copies, which is fine

Spec = dict[str, Any]
Progress = Callable[[float, float], None]
KINDS = ("text", "table", "image")
_PIN = ("revision", "files", "digest", "runtime", "width")
_BATCH = 256


class Content(NamedTuple):
    text: str
    image: bytes | None = None


class Encoder(Protocol):
    spec: Spec
    """Pinned to what was loaded: `load_encoder` gives the same vectors for it, or refuses."""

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


def encode_in_batches(
    encoder: Encoder, contents: Sequence[Content], progress: Progress | None = None
) -> NDArray[np.float16]:
    """Vectors in the precision that projects store, reporting (items done, items in all)."""
    vectors = np.empty((0, 0), np.float16)
    for start in range(0, max(len(contents), 1), _BATCH):
        batch = encoder.encode(contents[start : start + _BATCH])
        if not start:
            vectors = np.empty((len(contents), batch.shape[1]), np.float16)
        vectors[start : start + _BATCH] = batch
        if progress:
            progress(start + len(batch), len(contents))
    return vectors


def unpinned(spec: Spec | None) -> Spec | None:
    """The spec as it was chosen, before it was pinned or had a stand-in."""
    if spec is None:
        return None
    spec = spec.get("stands_in_for", spec)
    chosen = {key: value for key, value in spec.items() if key not in _PIN}
    return chosen | {"views": (*map(unpinned, spec["views"]),)} if "views" in spec else chosen


def view_widths(spec: Spec | None) -> tuple[int, ...]:
    """How many columns each encoder gives. Empty for a spec that names no width."""
    views = spec.get("views", [spec]) if spec else []
    return tuple(view["width"] for view in views if "width" in view)


def changed_encoder(spec: Spec) -> LabelogError:
    return LabelogError(
        f"The encoder {spec.get('name')} has changed since it made these vectors; put its earlier "
        "files back, or give the project the encoder `none` and then this one."
    )


def _module(kind: object) -> ModuleType:
    # A spec may come from someone else's file, so it picks among our modules and names none.
    if kind not in KINDS:
        raise LabelogError(f"There is no encoder for {kind!r} items; use {', '.join(KINDS)}.")
    return import_module(f"{__name__}.{kind}")
