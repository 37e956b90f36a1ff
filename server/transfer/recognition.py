"""Which rows of a file the project has already: by id or, in a file it read before, by content."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.server.protocol.records import Layout, Record
from labelog.store import events, items
from labelog.store.codec import unpack
from labelog.store.reader import Reader

NEW = -1
STANDARD_INPUT = "standard input"


class Reading(NamedTuple):
    """One earlier import of a file."""

    seq: int
    source: events.SourceRead
    rows: NDArray[np.int32]
    """In the file's order."""

    def is_at(self, layout: Layout) -> bool:
        """Whether it had the same path. Format 1 kept only the name."""
        if self.source.rows is None:
            return self.source.name == layout.name != STANDARD_INPUT
        return self.source.place == layout.place != ""


def all_readings(reader: Reader) -> list[Reading]:
    """Latest first."""
    readings: list[Reading] = []
    by_name = defaultdict[str, list[int]](list)
    for seq, source in reader.every(events.SourceRead).items():
        if source.rows is None:
            by_name[source.name] += range(source.first, source.first + source.count)
        rows = np.array(by_name[source.name], "i") if source.rows is None else unpack(source.rows)
        readings.append(Reading(seq, source, rows))
    return readings[::-1]


def likenesses(records: list[Record]) -> list[int]:
    # An image's name does not make it another image.
    return items.likenesses(
        ("" if x.image else x.text or x.id or "", x.context, x.image) for x in records
    )


def fits(record: Record, item: items.Item) -> bool:
    """Whether a record with the item's id has its text. Spreadsheets and RIS change the spaces."""
    if item.text is None or record.text is None or record.text == item.text:
        return True
    return record.text.split() == item.text.split()


class Recognition:
    """Reads a file once, to pair its records with the project's first `size` rows.

    A record and a row can pair if they have the same token: a number that stands for the id or,
    without one, for the content. A row that no record can pair with has the token 0.
    """

    def __init__(self, reader: Reader, size: int, layout: Layout, secret: bytes) -> None:
        self._reader, self._size, self._layout, self._secret = reader, size, layout, secret
        self._redacted = reader.redacted()
        self._tombstones = reader.items.tombstones(secret, self._redacted)
        self._buried = {tombstone: row for row, tombstone in self._tombstones.items()}
        self._row_tokens = np.zeros(size, np.int64)
        self._row_columns: dict[int, int] = {}
        self._tokens: list[int] = []
        self._columns: list[int] = []
        self._traceless: list[bool] = []
        """Per record: whether redacting it would leave nothing to know it by."""
        self.rows: list[int] = []
        """Per record: its row, or NEW."""
        self.readings: list[Reading] = []
        """The earlier versions of the file; first any at the same path, and then the latest."""
        self.erased: set[str] = set()
        """The redacted texts that the file holds, as a row, a turn of a context or a cell."""
        self.doubtful = 0
        """The records that only their place ties to a redacted row."""

    def follow(self, readings: list[Reading]) -> None:
        self.readings = [each for each in readings if self._continues(each)]
        self.readings.sort(key=lambda each: not each.is_at(self._layout))
        self._pair_by_content()
        if len(self._redacted) > len(self._tombstones):
            same = [x for x in self.readings if x.source.sha256 == self._layout.sha256]
            here = [x for x in self.readings if x.is_at(self._layout)]
            for reading in (same + here)[:1] or self.readings:
                self._pair_by_place([x for x in reading.rows.tolist() if x not in self._tombstones])

    def take(self, chunk: list[Record]) -> None:
        by_id = {item.id: item for item in self._having("id", {x.id for x in chunk} - {None})}
        by_content = self._content_tokens([x for x in chunk if x.id is None])
        for record in chunk:
            item = by_id.get(record.id or "")
            token = next(by_content) if record.id is None else NEW
            if item and fits(record, item):
                token = self._row_tokens[item.row] = item.row + 1
            buried = self._buried_row(record) if self._buried else NEW
            self.rows.append(item.row if item else buried)
            self._tokens.append(token)
            self._columns.append(hash(items.to_json(record.fields) if record.fields else None))
            self._traceless.append(record.id in (None, record.text))

    def _buried_row(self, record: Record) -> int:
        self.erased.update(
            text
            for text in (*record.context, *record.fields.values())
            if isinstance(text, str) and items.tombstone(self._secret, text) in self._buried
        )
        content = record.image or record.text or ""
        return self._buried.get(items.tombstone(self._secret, content), NEW)

    def _content_tokens(self, records: list[Record]) -> Iterator[int]:
        keys = tokens = likenesses(records)
        if self._redacted:
            # Rows beside a redacted one are known by their text alone.
            bare = [items.likeness_beside_redacted(each.text) for each in records]
            had = {item.likeness for item in self._having("likeness", bare)}
            tokens = [text if text in had else key for text, key in zip(bare, keys, strict=True)]
        token_of = dict(zip([*keys, *tokens], tokens * 2, strict=True))
        for item in self._having("likeness", token_of):
            self._row_tokens[item.row] = token_of[item.likeness or 0]
            self._row_columns[item.row] = hash(item.fields)
        return iter(tokens)

    def _having(self, column: str, values: Iterable[object]) -> list[items.Item]:
        found = self._reader.items.where(column, list(set(values)))
        return [item for item in found if item.row < self._size]

    def _continues(self, reading: Reading) -> bool:
        """Whether the file is that one, grown or edited.

        To mistake a new file for it would lose rows, and the opposite only adds duplicates. So a
        text counts once however often it occurs, and a file from elsewhere must hold more.
        """
        here, length = reading.is_at(self._layout), len(self.rows)
        rows = reading.rows[np.sort(np.unique(reading.rows, return_index=True)[1])]
        tokens = self._row_tokens[rows[~np.isin(rows, list(self._redacted))]]
        if reading.source.sha256 == self._layout.sha256 or (here and not len(tokens)):
            return True
        later = iter(self._tokens)
        if tokens.all() and all(token in later for token in tokens.tolist()):
            shared = len(tokens)
        else:
            shared = int(np.count_nonzero(np.unique(tokens)))
        if here:
            return bool(shared == len(tokens) or shared > max(min(len(tokens), length) / 2, 1))
        # Of a file with redacted rows, fewer are left to know it by.
        enough = max(2, min(5, length / 3)) - (len(rows) - len(tokens))
        return bool(shared > 0.75 * len(tokens) and shared >= enough)

    def _pair_by_content(self) -> None:
        """Among rows with one text, first those whose other columns agree, and then in order."""
        earlier = [row for reading in self.readings for row in reading.rows.tolist()]
        free = dict.fromkeys(row for row in earlier if row in self._row_columns)
        for row in self.rows:
            free.pop(row, None)
        for strict in (True, False):
            waiting = defaultdict[tuple[int, int], deque[int]](deque)
            for row in free:
                waiting[self._row_tokens.item(row), self._row_columns[row] * strict].append(row)
            for at, token in enumerate(self._tokens if free else ()):
                if self.rows[at] == NEW and (
                    rows := waiting.get((token, self._columns[at] * strict))
                ):
                    self.rows[at] = rows.popleft()
                    del free[self.rows[at]]

    def _pair_by_place(self, earlier: list[int]) -> None:
        """With no tombstone to go by, all new rows between a redacted one's neighbors stay out."""
        end = self._size
        places = {row: at for at, row in enumerate(self.rows)} | {end: len(self.rows)}
        order = [places[x] for x in dict.fromkeys(earlier) if x in places]
        moved = order != sorted(order)
        start, erased = 0, list[int]()
        for row in [*earlier, end]:
            if row not in places:
                erased += [row] * (row in self._redacted)
                continue
            gap = range(len(self.rows)) if moved else range(start, places[row])
            doubtful = [at for at in gap if self.rows[at] == NEW] if erased else []
            for number, at in enumerate(x for x in doubtful if self._traceless[x]):
                self.rows[at] = erased[min(number, len(erased) - 1)]
                self.doubtful += 1
            start, erased = places[row] + 1, []
