"""Table rows: which columns hold numbers, and how those are spelled."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.sheets import Cells, clean, string
from labelog.server.protocol.records import Layout

_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "–", "—", "inf", "-inf"}
_MISSING |= {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?"}
_GAPS = " '’"
_NO_GAPS = str.maketrans(dict.fromkeys(_GAPS))
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-")
_CODE = re.compile(r"0\d+")


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(0|[1-9]\d*|[1-9]\d{{0,2}}([{group}{_GAPS}]\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


@lru_cache(maxsize=4096)
def _parse(value: str, mark: str) -> int | float | None:
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).replace("−", "-")
    if negative := _ACCOUNTANTS_MINUS.fullmatch(value):
        value = f"-{negative[1] or negative[2]}"
    if len(value) > 64 or not _NUMBER[mark].fullmatch(value):
        return None
    digits = value.translate(_NO_GAPS).replace("," if mark == "." else ".", "").replace(",", ".")
    number = float(digits)
    if not math.isfinite(number):
        return None
    return int(digits) if digits.lstrip("+-").isdigit() else _tidy(number)


def _tidy(number: float) -> int | float:
    """5.0 and 5 are one value, whichever format it came in."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def is_numeric(values: Sequence[str]) -> bool:
    """Whether most of what is there are numbers. Leading zeros, as in 007, make them codes."""
    present = [value for value in values if value.lower() not in _MISSING]
    numbers = sum(_parse(v, ".") is not None or _parse(v, ",") is not None for v in present)
    return 3 * numbers >= 2 * len(present) > 0 and not any(map(_CODE.fullmatch, present))


class Features:
    """Reads the feature cells of a table's rows as numbers, categories and missing values."""

    def __init__(
        self, columns: list[str], sample: list[Cells], mark: str | None, hint: str, layout: Layout
    ) -> None:
        values = {name: [string(row.get(name)).strip() for row in sample] for name in columns}
        self.columns, self.layout = columns, layout
        self.numeric = {name for name in columns if is_numeric(values[name])}
        self.unknown = {name for name in columns if not any(values[name])}
        cells = (row.get(name) for row in sample for name in columns if name in self.numeric)
        written = dict.fromkeys(cell.strip() for cell in cells if isinstance(cell, str))
        self.mark = mark or _decimal_mark(list(written), hint, layout.name)
        if self.mark == ",":
            layout.note("Numbers were read with a decimal comma.")

    def values(self, cells: Cells) -> dict[str, Any]:
        return {name: self._value(name, cells.get(name)) for name in self.columns}

    def content(self, cells: Cells) -> tuple[str, None, Cells]:
        values = self.values(cells)
        is_empty = all(value is None for value in values.values())
        spelled = {x: cells[x] for x in values if string(cells.get(x)).strip() != string(values[x])}
        return "" if is_empty else json.dumps(values, ensure_ascii=False), None, spelled

    def _value(self, column: str, cell: Any) -> Any:
        if type(cell) in (int, float):
            return _tidy(cell) if isinstance(cell, float) else cell
        value = clean(string(cell)).strip()
        if column not in self.numeric and column not in self.unknown:
            return value or None
        number = _parse(value, self.mark)
        if number is not None or value.lower() in _MISSING:
            return number
        if column in self.numeric and len(self.layout.notes) < 10:
            self.layout.note(f"{value[:40]!r} in {column!r} is no number, and counts as missing.")
        return value


def _decimal_mark(values: list[str], hint: str, name: str) -> str:
    readings = [(value, _parse(value, "."), _parse(value, ",")) for value in values]
    points = sum(point is not None and comma is None for _, point, comma in readings)
    commas = sum(point is None and comma is not None for _, point, comma in readings)
    if points or commas:
        return "." if points >= commas else ","
    for value, point, comma in readings:
        # 1,234 is in doubt anywhere, and 1.234 in a file that has semicolons.
        if point != comma and ("," in value or hint == ","):
            raise LabelogError(
                f"In {name}, {value} could be {point} or {comma}; "
                "settle it with --decimal point or --decimal comma."
            )
    return "."
