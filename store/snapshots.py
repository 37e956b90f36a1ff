"""State as bytes, so that nobody folds a million events to open a project. Only ever a cache."""

import sys
from array import array
from dataclasses import fields, is_dataclass
from typing import Any

import msgpack
import numpy as np

from labelog.store import events
from labelog.store.answers import COLUMNS, Answers
from labelog.store.finish import Finish
from labelog.store.instructions import Instructions
from labelog.store.labels import LabelSet
from labelog.store.question import Question
from labelog.store.state import Features, State
from labelog.store.suggestions import Suggested

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Raise this when State or the fold changes: older snapshots are then passed over.
_VERSION = 2
_PARTS = (State, Features, Question, LabelSet, Answers, Suggested, Finish, Instructions)
_CLASSES = {
    kind.__name__: kind
    for kind in (*_PARTS, *vars(events).values())
    if isinstance(kind, type) and is_dataclass(kind)
}
_ARRAYS = {"answers": COLUMNS, "int32": "<i4", "float32": "<f4", "bool": "?"}
_TAG = b"type"


def dump(state: State) -> bytes:
    """Equal states give equal bytes."""
    packed: bytes = msgpack.packb([_VERSION, state], default=_flatten, strict_types=True)
    return packed


def compress(dumped: bytes) -> bytes:
    setting = zstd.CompressionParameter
    return zstd.compress(dumped, options={setting.compression_level: 1, setting.checksum_flag: 1})


def load(stored: bytes) -> State | None:
    """None if the snapshot is damaged or from another version."""
    try:
        version, state = msgpack.unpackb(
            zstd.decompress(stored), object_hook=_restore, strict_map_key=False
        )
    except (zstd.ZstdError, MemoryError, ValueError, TypeError, KeyError):
        return None
    return state if version == _VERSION and isinstance(state, State) else None


def _flatten(value: Any) -> dict[bytes, Any]:
    flat: Any
    if isinstance(value, np.ndarray):
        kind = "answers" if value.dtype.names else value.dtype.name
        flat = value.tobytes()
    elif isinstance(value, array):
        kind, flat = "array", np.asarray(value, "<i4").tobytes()
    elif isinstance(value, tuple):
        kind, flat = "tuple", list(value)
    elif isinstance(value, set):
        kind, flat = "set", sorted(value)
    else:
        kind = type(value).__name__
        flat = {field.name: getattr(value, field.name) for field in fields(value)}
    return {_TAG: kind, b"value": flat}


def _restore(found: dict[Any, Any]) -> Any:
    if _TAG not in found:
        return found
    kind, flat = found[_TAG], found[b"value"]
    if kind in _ARRAYS:
        return np.frombuffer(flat, np.uint8).copy().view(_ARRAYS[kind])
    if kind == "array":
        return array("i", np.frombuffer(flat, "<i4").astype(np.intc).tobytes())
    if kind in ("tuple", "set"):
        return tuple(flat) if kind == "tuple" else set(flat)
    return _CLASSES[kind](**flat)
