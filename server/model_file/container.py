"""The bytes of a model file: plain data and arrays of numbers, and nothing that could be run.

After a line that names the format come a SHA-256 of the rest, the length of a msgpack document,
that document, and the arrays that it points to. Nothing is compressed, so nothing can swell.
"""

import hashlib
import io
import math
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from labelog.errors import LabelogError
from labelog.server.formats.inputs import SQLITE_MAGIC

FORMAT = b"labelog model 1\n"
MAX_BYTES = 1024**3
MAX_DOCUMENT_BYTES = 32 * 1024**2
ARRAY_TYPES = {"|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f2", "<f4", "<f8"}
_ALIGNMENT = 8


def pack(document: Any) -> bytes:
    """Equal arrays, such as what several questions share, are stored once."""
    arrays = io.BytesIO()
    places: dict[bytes, int] = {}

    def point_to(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.str not in ARRAY_TYPES:
            raise TypeError(f"A model file cannot hold {type(value).__name__} {value!r:.40}.")
        numbers = value.tobytes()
        if numbers not in places:
            places[numbers] = arrays.tell()
            arrays.write(_padded(numbers))
        return msgpack.ExtType(0, msgpack.packb((value.dtype.str, value.shape, places[numbers])))

    packed = msgpack.packb(document, default=point_to)
    body = len(packed).to_bytes(8, "little") + _padded(packed) + arrays.getvalue()
    data = FORMAT + hashlib.sha256(body).digest() + body
    if len(data) > MAX_BYTES or len(packed) > MAX_DOCUMENT_BYTES:
        raise LabelogError("The model is too large for a model file: train a smaller kind.")
    return data


def read(path: Path) -> bytes:
    """The file's bytes, once it is known to be a whole model file of this format."""
    try:
        with path.open("rb") as file:
            head = file.read(len(FORMAT))
            _check_format(head, path)
            if path.stat().st_size > MAX_BYTES:
                raise LabelogError(f"{path} is over 1 GB, which no model is: train it again.")
            data = head + file.read(MAX_BYTES)
    except OSError as error:
        raise LabelogError(f"Can't read {path} ({error.strerror}): check the path.") from None
    if hashlib.sha256(memoryview(data)[len(FORMAT) + 32 :]).digest() != data[len(FORMAT) :][:32]:
        raise LabelogError(f"{path} is damaged or cut short: copy it again, or train it again.")
    return data


def unpack(data: bytes) -> Any:
    """The document, whose arrays are read-only views of `data`."""
    body = memoryview(data)[len(FORMAT) + 32 :]
    length = int.from_bytes(body[:8], "little")
    if length > MAX_DOCUMENT_BYTES:
        raise ValueError("its description is too long")
    arrays = body[8 + length + -length % _ALIGNMENT :]

    def view(_code: int, pointer: bytes) -> Any:
        kind, shape, place = msgpack.unpackb(pointer)
        if kind not in ARRAY_TYPES or not all(type(n) is int and 0 <= n < 2**24 for n in shape):
            raise ValueError("an array is not one of numbers")
        return np.frombuffer(arrays, kind, math.prod(shape), place).reshape(shape)

    return msgpack.unpackb(body[8 : 8 + length], ext_hook=view)


def _check_format(head: bytes, path: Path) -> None:
    if head == SQLITE_MAGIC:
        raise LabelogError(f"{path} is a project: make a model from it with `labelog train`.")
    if not head.startswith(FORMAT[:-2]):
        raise LabelogError(f"{path} is not a labelog model: give a file from `labelog train`.")
    if head != FORMAT:
        raise LabelogError(f"{path} was written by a newer labelog: upgrade it.")


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
