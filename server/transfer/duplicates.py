"""Finds the rows that are asked once: those that read the same, and copies of one paper."""

import json
from collections import Counter
from typing import Any

from labelog.server.formats.outputs import as_text
from labelog.server.formats.papers import paper_keys
from labelog.server.protocol.records import Layout, Record
from labelog.store.reader import Reader
from labelog.store.state import State


class Duplicates:
    def __init__(self, reader: Reader, state: State, counts: Counter[str]) -> None:
        self._reader, self._counts = reader, counts
        self._original, self._sources = state.original, state.sources
        self._firsts: dict[int, int] = {}
        self._papers: dict[str, int] | None = None

    def look_up(self, layout: Layout, likenesses: list[int]) -> None:
        """Loads the project's items that are like these."""
        shown = [name for source in self._sources for name in source.show_columns]
        columns = list(dict.fromkeys([*layout.beside_columns, *shown]))
        for item in self._reader.items.where("likeness", list(set(likenesses))):
            if item.row < len(self._original):
                key = _key(item.likeness or 0, item.columns(), columns)
                self._firsts.setdefault(key, int(self._original[item.row]))

    def first(self, layout: Layout, record: Record, likeness: int, row: int) -> int:
        """The row that is asked for this new one, which is mostly itself."""
        columns = layout.beside_columns
        key = _key(likeness, record.fields, columns) if columns else likeness
        if (first := self._firsts.setdefault(key, row)) != row:
            self._counts["duplicates"] += 1
        if record.paper:
            papers = self._papers = self._papers or self._stored_papers()
            same = next((papers[each] for each in record.paper if each in papers), row)
            if first == row != same:
                first = self._firsts[key] = same
                self._counts["papers"] += 1
            for each in record.paper:
                papers.setdefault(each, first)
        return first

    def _stored_papers(self) -> dict[str, int]:
        papers: dict[str, int] = {}
        query = "SELECT row, text, fields FROM item_rows WHERE fields NOTNULL AND row < ?"
        for row, text, fields in self._reader.db.execute(query, [len(self._original)]):
            for key in paper_keys(json.loads(fields), text):
                papers.setdefault(key, int(self._original[row]))
        return papers


def _key(likeness: int, fields: dict[str, Any], columns: tuple[str, ...] | list[str]) -> int:
    cells = {(name, cell) for name in columns if (cell := as_text(fields.get(name)).strip())}
    return hash((likeness, frozenset(cells))) if cells else likeness
