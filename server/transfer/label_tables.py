"""What a file says of its rows, whether or not that is new to the project."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress, repeat
from operator import is_not
from typing import Any, Literal

import numpy as np

from labelog.errors import LabelogError
from labelog.server.protocol.records import Layout, Record, Vote
from labelog.store.answers import Source
from labelog.store.codec import pack, unpack

Names = tuple[str, ...] | None
Slot = tuple[str, str | None]
"""A label column, and an annotator, None for unsigned answers, or VERDICT."""
Cells = dict[Slot, dict[int, Names]]
Suggestions = dict[int, tuple[tuple[str, ...], float | None]]
"""Per row: label names and a confidence."""

VERDICT = ""
"""In a labelog export, the label that the project had settled on. There None is an empty cell."""
MARKS: dict[int, Literal["person", "import", "bulk"]] = {
    **dict.fromkeys((Source.PERSON, Source.PAGE, Source.ADJUDICATION), "person"),
    **dict.fromkeys((Source.BULK, Source.COMBINED), "bulk"),
    Source.IMPORT: "import",
}
"""What an export's `label_source` says of each kind of answer."""


class LabelTable:
    def __init__(self, layout: Layout, records: Iterator[tuple[int, Record]], size: int) -> None:
        """The project has `size` rows already."""
        self.cells: Cells = defaultdict(dict)
        self.by_person = defaultdict[str, list[int]](list)
        """Per column of an export: the known rows that it marks as answered by a person."""
        self.last_words: Cells = defaultdict(dict)
        """Of new rows in an export: the labels that their votes alone would not settle on."""
        self.suggestions = defaultdict[tuple[str, str], Suggestions](dict)
        """Per column and source."""
        self.bare, self._is_ours = False, bool(layout.exported_at)
        interned: dict[Names, Names] = {}
        for row, record in records:
            if record.text is None:
                self.bare = True
            if record.verdicts or record.suggestions:
                self._take_marked(row, record, row < size)
            for column, labels, annotator in record.votes:
                if row < size and not annotator and row in self.cells.get((column, VERDICT), ()):
                    continue
                votes = self.cells[column, annotator or None]
                if annotator is None and row in votes:
                    item = repr((record.id or record.text or "")[:60])
                    labels = reconciled(votes[row], labels, f"{layout.name} gives the item {item}")
                votes[row] = interned.setdefault(labels, labels)
        self.cells = dict(self.cells)
        self.predicted = defaultdict[str, Suggestions](dict)
        """Per column: what a labelog model said of known rows."""
        for (column, model), given in self.suggestions.items():
            if model in ("model", "labelog"):
                self.predicted[column] = {row: x for row, x in given.items() if row < size}
            # The project's own predictions must not come back to teach it.
            if model == "labelog" or (model == "model" and self._is_ours):
                self.suggestions[column, model] = {x: y for x, y in given.items() if x >= size}

    def _take_marked(self, row: int, record: Record, is_known: bool) -> None:
        for column, model, names, confidence in record.suggestions:
            self.suggestions[column, model][row] = names, confidence
        for column, labels, source in record.verdicts:
            self.cells[column, VERDICT][row] = labels
            self._is_ours |= is_known and source not in ("model", "", None)
            if source == "person" and is_known:
                self.by_person[column].append(row)
            if labels is not None and not is_known and _overrules(column, labels, record.votes):
                self.last_words[column, VERDICT][row] = labels

    def answered(self, column: str) -> np.ndarray:
        slots = (votes for (name, _), votes in self.cells.items() if name == column)
        given = (compress(votes, map(is_not, votes.values(), repeat(None))) for votes in slots)
        return np.fromiter(chain.from_iterable(given), np.int64)


@lru_cache(maxsize=4096)
def _overrules(column: str, labels: tuple[str, ...], votes: tuple[Vote, ...]) -> bool:
    cast = Counter(frozenset(x) for name, x, _ in votes if name == column and x is not None)
    return cast.pop(frozenset(labels), 0) <= max(cast.values(), default=0)


def packed(cells: Cells) -> tuple[tuple[Any, ...], ...]:
    return tuple(
        (*slot, *map(pack, (rows, picks)), names) for slot, rows, picks, names in coded(cells)
    )


def coded(cells: Cells) -> Iterator[tuple[Slot, np.ndarray, np.ndarray, tuple[Names, ...]]]:
    """Per slot: its rows, and for each a place among the slot's different cells."""
    for slot, votes in cells.items():
        places = {names: place for place, names in enumerate(dict.fromkeys(votes.values()))}
        picks = np.fromiter(map(places.__getitem__, votes.values()), np.int32)
        yield slot, np.fromiter(votes, np.int32), picks, tuple(places)


def unpacked(stored: tuple[tuple[Any, ...], ...]) -> Cells:
    return {
        (column, annotator): dict(
            zip(unpack(rows).tolist(), map(names.__getitem__, unpack(picks).tolist()), strict=True)
        )
        for column, annotator, rows, picks, names in stored
    }


def reconciled(first: Names, second: Names, who_gives_what: str) -> Names:
    """Two unsigned answers to one item."""
    if first is None or second is None:
        return second if first is None else first
    if {name.casefold() for name in first} != {name.casefold() for name in second}:
        raise LabelogError(
            f"{who_gives_what} two different answers: keep one, or name the --annotator-column."
        )
    return first
