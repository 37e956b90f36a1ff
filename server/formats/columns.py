"""A file's columns, with the first rows to judge them by."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.cells import as_list, nested, readable
from labelog.server.formats.column_names import find, key, listed
from labelog.server.formats.papers import FORMATS, column_of
from labelog.server.formats.sheets import Cells, Sheet


class Columns:
    def __init__(self, name: str, sheet: Sheet, sample: list[Cells]) -> None:
        self.name, self.repeats = name, sheet.repeats
        self.all = sheet.columns or list(dict.fromkeys(name for row in sample for name in row))
        self.sample = [dict(nested(row)) | row for row in sample] if sheet.typed else sample
        own = set(self.all)
        self.paths = list(dict.fromkeys(x for row in self.sample for x in row if x not in own))
        self.paths_used: list[str] = []
        self.values = cache(self._values)

    def _values(self, column: str) -> list[str]:
        texts = (readable(row.get(column)) for row in self.sample)
        return [value for text in texts if text and (value := text.strip())]

    def pick(self, named: str | None, flag: str, usual: tuple[str, ...] = ()) -> str | None:
        return find(self.all, usual) if named is None else self.pick_all([named], flag, usual)[0]

    def pick_all(self, names: Iterable[str], flag: str, usual: tuple[str, ...] = ()) -> list[str]:
        known, picked = [*self.all, *self.paths], []
        for name in names:
            found = name if name in known else find(known, [key(name)])
            found = found or (find(self.all, usual) if key(name) in usual[:1] else None)
            found = found or find(known, (key(column_of(name, each)) for each in FORMATS))
            if not found and name.isdecimal() and 0 < int(name) <= len(self.all):
                found = self.all[int(name) - 1]
            if not found:
                raise LabelogError(
                    f"{self.name} has no column {name!r}; give {flag} one of {listed(known)}."
                )
            picked.append(found)
        self.paths_used += [name for name in picked if name in self.paths]
        return list(dict.fromkeys(picked))

    def holds_lists(self, column: str, fits: Callable[[Any], bool]) -> bool:
        cells = [as_list(row[column]) for row in self.sample if row.get(column) not in (None, "")]
        return bool(cells) and all(cell is not None and all(map(fits, cell)) for cell in cells)

    def is_prose(self, column: str, words: int = 3) -> bool:
        values = self.values(column)
        # Scripts without spaces say in a few characters what others say in a few words.
        wordy = sum(
            len(v.split(None, words)) >= words or (len(v) >= 2 * words and max(v) > "\u2e80")
            for v in values
            if sum(map(str.isalpha, v[:80])) > sum(map(str.isdigit, v[:80]))
        )
        return 2 * wordy > len(values) and 3 * len(set(values)) > len(values)

    def is_in(self, part: str, whole: str) -> bool:
        """Whether the one column only repeats a part of the other, in most rows."""
        pairs = [(readable(row.get(part)), readable(row.get(whole))) for row in self.sample]
        found = [cell.strip() in (text or "") for cell, text in pairs if cell]
        return 2 * sum(found) > len(found)
