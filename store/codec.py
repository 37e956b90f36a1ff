"""Events as bytes, and the hash that chains them."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from labelog.store import events
from labelog.store.events import Event, Packed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

GENESIS = bytes(32)

TYPE_NAMES: dict[type[Event], str] = {
    kind: re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower()
    for name, kind in vars(events).items()
    if isinstance(kind, type) and issubclass(kind, Event) and not kind.__subclasses__()
}
_TYPES = {name: kind for kind, name in TYPE_NAMES.items()}
_NESTED: dict[str, tuple[str, type]] = {
    "labels_changed": ("labels", events.Label),
    "model_retrained": ("fits", events.Fit),
    "check_started": ("predictions", events.Predictions),
}


def encode(event: Event) -> bytes:
    payload: bytes = msgpack.packb(event, default=vars)
    return payload


def decode(type_name: str, payload: bytes) -> Event:
    fields: dict[str, Any] = msgpack.unpackb(payload, use_list=False)
    if type_name in _NESTED:
        key, part = _NESTED[type_name]
        fields[key] = tuple(part(**each) for each in fields[key])
    return _TYPES[type_name](**fields)


def chain(
    previous: bytes, seq: int, time: str, actor: str, kind: str, payload: bytes, key: str | None
) -> bytes:
    """An event's hash, which covers every column of its row and the hash before it."""
    return hashlib.sha256(msgpack.packb((previous, seq, time, actor, kind, payload, key))).digest()


def digest_of(digests: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(digests)).digest()


def pack(numbers: "ArrayLike") -> Packed:
    return np.asarray(numbers, "<i4").tobytes()


def unpack(packed: Packed) -> NDArray[np.int32]:
    return np.frombuffer(packed, "<i4")
