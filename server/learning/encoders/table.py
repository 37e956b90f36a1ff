"""Table rows as vectors: scaled numbers, one column per category, and marks for what is missing."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, Progress, Spec

MOST_CATEGORIES = 64
MOST_SLOTS = 1024
"""Columns for all categories together. More categories than that share them, as if hashed."""
MOST_DEVIATIONS = 5
_MANY_COLUMNS = 20
_PLAIN_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def choose(name: str | None, sample: Sequence[Content]) -> Spec:
    if name not in (None, "columns"):
        raise LabelogError(f"A table has no encoder {name!r}; leave out --encoder.")
    rows = [_row(content) for content in sample]
    numbers, categories = {}, {}
    for column in dict.fromkeys(column for row in rows for column in row):
        values = _numbers(rows, column)
        words = Counter(row[column] for row in rows if isinstance(row.get(column), str))
        if np.isfinite(values).sum() > words.total():
            numbers[column] = values
        else:
            common = Counter(_category(row.get(column)) for row in rows).most_common(
                MOST_CATEGORIES
            )
            # A value that only one row has, such as a name, says nothing about the others.
            categories[column] = sorted(word for word, count in common if count > 1)
    return {
        "name": "columns",
        "numbers": _scaling(numbers),
        "gaps": [column for column, values in numbers.items() if np.isnan(values).any()],
        "categories": categories,
    } | ({"slots": MOST_SLOTS} if sum(map(len, categories.values())) > MOST_SLOTS else {})


def columns_used(spec: Spec) -> list[str]:
    return [*spec["numbers"], *(column for column, seen in spec["categories"].items() if seen)]


def absent_columns(spec: Spec, row: dict[str, Any]) -> list[str]:
    """Those that the encoder uses and the row lacks."""
    row = _with_headers(row, columns_used(spec))
    return [column for column in columns_used(spec) if column not in row]


def load(spec: Spec, progress: Progress | None, threads: int | None) -> "TableEncoder":
    return TableEncoder(spec)


class TableEncoder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._numbers, self._gaps = spec["numbers"], spec["gaps"]
        self._categories = spec["categories"]
        pairs = [(column, word) for column, words in self._categories.items() for word in words]
        self._width = min(len(pairs), spec.get("slots", len(pairs)))
        # In turn, so that the categories of one column never share a slot.
        self._slots = {pair: place % self._width for place, pair in enumerate(pairs)}
        self._spellings = {
            column: {_as_number(category): category for category in categories}
            for column, categories in self._categories.items()
        }

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        rows = [self._as_learned(_row(content)) for content in contents]
        known = {*self._numbers, *self._categories}
        if any(known.isdisjoint(row) for row in rows):
            raise LabelogError(
                f"A row has none of the columns {sorted(known)[:5]}; check the file."
            )
        # A row of zeros would pass for one that is not encoded yet.
        columns = [np.ones(len(rows))]
        for column, (center, scale) in self._numbers.items():
            scaled = np.nan_to_num((_numbers(rows, column) - center) / scale)
            columns.append(scaled.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS))
        if len(self._numbers) < _MANY_COLUMNS:
            # Models compare directions. With few columns, that loses how far out a row lies.
            columns += [np.abs(scaled) for scaled in columns[1:]]
        columns += [np.isnan(_numbers(rows, column)).astype(float) for column in self._gaps]
        return np.column_stack([*columns, self._category_counts(rows)]).astype(np.float32)

    def _category_counts(self, rows: list[dict[str, Any]]) -> NDArray[np.float32]:
        counts = np.zeros((len(rows), self._width), np.float32)
        for place, row in enumerate(rows):
            found = (self._slots.get((name, _category(row.get(name)))) for name in self._categories)
            np.add.at(counts[place], [slot for slot in found if slot is not None], 1)
        return counts

    def _as_learned(self, row: dict[str, Any]) -> dict[str, Any]:
        """Whether 1.50 was read as a number or as a word depends on the other rows of its file."""
        row = _with_headers(row, [*self._numbers, *self._categories])
        for column, cell in row.items():
            if isinstance(cell, str) and column in self._numbers:
                row[column] = _as_number(cell)
            elif type(cell) in (int, float) and column in self._categories:
                spelled_so = _category(cell) in self._categories[column]
                row[column] = cell if spelled_so else self._spellings[column].get(cell, cell)
        return row


def _with_headers(row: dict[str, Any], headers: list[str]) -> dict[str, Any]:
    """Takes a header in any letter case, unless the row also has it exactly."""
    lacking = {header.casefold(): header for header in headers if header not in row}
    if not lacking:
        return row
    exact = set(headers)
    return {
        column if column in exact else lacking.get(column.casefold(), column): cell
        for column, cell in row.items()
    }


def _scaling(numbers: dict[str, NDArray[np.float64]]) -> dict[str, list[float]]:
    """Each column's center and scale."""
    spreads = np.array([np.nanstd(values) for values in numbers.values()])
    # Many columns in one unit (pixels, counts, embeddings) share a scale: scaled one by one,
    # those that hardly vary would drown the rest in noise.
    if len(spreads) >= _MANY_COLUMNS and np.median(spreads) > spreads.max() / 4:
        spreads[:] = np.median(spreads)
    return {
        column: [float(np.nanmean(values)), float(spread) or 1.0]
        for (column, values), spread in zip(numbers.items(), spreads, strict=True)
    }


def _row(content: Content) -> dict[str, Any]:
    try:
        return dict(json.loads(content.text).items())
    except (ValueError, AttributeError):
        raise LabelogError("This model takes table rows; give each as a JSON object.") from None


def _numbers(rows: list[dict[str, Any]], column: str) -> NDArray[np.float64]:
    cells = (row.get(column) for row in rows)
    return np.array([cell if isinstance(cell, int | float) else np.nan for cell in cells], float)


def _as_number(word: str) -> float | None:
    return float(word) if _PLAIN_NUMBER.fullmatch(word.strip()) else None


def _category(cell: Any) -> str:
    return "" if cell is None else str(cell).casefold()
