"""The shape that every format is first read into: named columns, and a dict for each row."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any, TypeVar

from labelog.errors import LabelogError
from labelog.store import limits

T = TypeVar("T")
Cells = dict[str, Any]
Rows = Iterator[tuple[int, Cells]]
"""Each row with the number by which a person finds it in the file."""

_SAMPLE_ROWS = 500
_SAMPLE_CHARACTERS = 4 * limits.MEGABYTE


@dataclass
class Sheet:
    rows: Rows
    columns: list[str] | None = None
    """None where rows bring their own keys."""
    unit: str = "line"
    typed: bool = False
    """Whether a cell can be a list, so that a string need not stand for one."""
    decimal: str | None = None
    """The decimal mark, where the format implies one."""
    image_shape: tuple[int, ...] | None = None
    repeats: dict[str, list[str]] = field(default_factory=dict)
    """For a name that the header has several times, what its later columns are called."""


def peek(rows: Iterator[T]) -> tuple[list[T], Iterator[T]]:
    """The first rows, and an iterator that still gives all of them."""
    sample, size = [], 0
    for row in islice(rows, _SAMPLE_ROWS):
        sample.append(row)
        size += len(str(row))
        if size > _SAMPLE_CHARACTERS:
            break
    return sample, chain(sample, rows)


def clean(text: str) -> str:
    """One spelling for what looks the same: composed accents, and line feeds."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def string(value: Any) -> str:
    """A cell as the string that its author would have typed."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain(value: Any, depth: int = 0) -> Any:
    """A value that both JSON and msgpack can hold. A list changes in place, to save memory."""
    if isinstance(value, str):
        # Half of an emoji, as a cut tweet has it, can't be stored.
        if value.isascii():
            return value
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if value is None or isinstance(value, int):
        return value if value is None or -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > limits.NESTING:
        raise too_deep()
    if isinstance(value, dict):
        return {plain(str(key)): plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        value = value if isinstance(value, list) else list(value)
        for at, inner in enumerate(value):
            value[at] = plain(inner, depth + 1)
        return value
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)


def is_dense(json: str) -> bool:
    """Each list or object takes up to 200 bytes of memory, however short its text."""
    return len(json) > 100_000 and json.count("[") + json.count("{") > len(json) / 9 + 50_000


def too_deep() -> LabelogError:
    return LabelogError(f"A value is nested more than {limits.NESTING} deep; flatten it.")
