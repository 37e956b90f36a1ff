"""Decides which records are new items, and writes those beyond the project's end."""

import hashlib
import json
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from labelog.errors import LabelogError
from labelog.server.protocol.records import Layout, Record, Source
from labelog.server.transfer.plan import ImportPlan
from labelog.store import events, items
from labelog.store.codec import pack
from labelog.store.items import Item
from labelog.store.state import State
from labelog.store.writer import Writer

_CHUNK_ROWS = 20_000
_CHUNK_BYTES = 32 * 2**20
_SALT = 8
_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Rows:
    def __init__(self, writer: Writer, plan: ImportPlan) -> None:
        self._writer, self._plan, self._state = writer, plan, writer.live
        self._start = self.size = writer.live.size
        self.events: list[events.Event] = []
        self.counts: Counter[str] = Counter()
        self.conflicts: list[str] = []
        self._by_id: dict[str, int] = {}
        self._firsts: dict[int, int] = {}
        self._likeness = array("q")
        self._mask: Callable[[list[str]], list[str]] | None = None
        if self._state.project.masking:
            from labelog.server.learning.text.masking import load_masker

            self._mask = load_masker(self._state.project.masking)

    def read(self, source: Source) -> Iterator[tuple[int, Record]]:
        """Each record with its item's row, new or not. One that can't be taken is left out."""
        layout, first = source.layout, self.size
        self._source = source_rows = _SourceRows(layout, self._state)
        for chunk in chunks(source.records, _CHUNK_ROWS, _CHUNK_BYTES):
            # An image's name does not make it another image.
            keys = items.likenesses(
                ("" if x.image else x.text or x.id or "", x.context, x.image) for x in chunk
            )
            known = self._look_up(chunk, keys) if self._start else {}
            new: list[Record] = []
            for record, key in zip(chunk, keys, strict=True):
                row = self._existing(record, key, known)
                if row is None:
                    row = self._add(record, key, new, known)
                elif 0 <= row < self._start:
                    source_rows.join(record, row, self._state)
                if row >= 0:
                    yield row, record
            self._stage(new)
        if self.size > first:
            added = events.ItemsAdded(
                self.size - first,
                source_rows.digest.digest(),
                pack(source_rows.duplicates),
                pack(source_rows.turn_pairs),
                pack(source_rows.dialogue_pairs),
            )
            self.events.append(added)
        read = (layout.name, layout.sha256, first, self.size - first, layout.columns)
        self.events.append(events.SourceRead(*read, self._plan.options))

    def finish(self) -> None:
        """Frees the lookup tables, which at a million rows are most of the memory in use."""
        self._by_id, self._firsts = {}, {}

    def _look_up(self, chunk: list[Record], keys: list[int]) -> dict[str, Item]:
        """Loads what the project has of this chunk: by content, and then by id."""
        ids = [each.id for each in chunk if each.id is not None]
        if len(ids) < len(chunk):
            ids += map(str, range(self.size + 1, self.size + len(chunk) + 1))
        wanted = set(keys)
        if self._state.redacted:
            wanted.update(items.likeness_beside_redacted(each.text) for each in chunk)
        unseen = wanted - self._source.looked_up
        self._source.looked_up |= unseen
        with self._writer.lock:
            alike = self._writer.items.where("likeness", list(unseen))
            same_id = self._writer.items.where("id", ids)
        for item in alike:
            if item.row < self._start and item.likeness is not None:
                self._firsts.setdefault(item.likeness, int(self._state.original[item.row]))
                self._source.offer(item)
        return {item.id: item for item in same_id if item.row < self._start}

    def _existing(self, record: Record, key: int, known: dict[str, Item]) -> int | None:
        """The row that the record stands for; None if it is new, and -1 to leave it out."""
        if record.id is None:
            row = self._source.claim(record, key) if self._start else None
            self.counts["known"] += row is not None
            return row
        if (row := self._by_id.get(record.id)) is not None:
            if record.text is not None and self._likeness[row - self._start] != key:
                raise LabelogError(
                    f"The id {record.id!r} stands for two different items in {self._source.name}: "
                    "make the ids distinct, or rename that column to keep it as plain data."
                )
            return row
        if (item := known.get(record.id)) is None:
            return self._source.unknown
        if item.text is not None and record.text not in (None, item.text):
            self.conflicts.append(record.id)
            return -1
        self.counts["known"] += record.text is not None
        return item.row if item.text is not None else -1

    def _add(self, record: Record, key: int, new: list[Record], known: dict[str, Item]) -> int:
        row = self.size
        if record.text is None and self._start:
            raise LabelogError(
                f"{self._source.name} has an answer for the id {record.id!r}, which no item has: "
                "add that item first."
            )
        item_id = record.id
        if item_id is None:
            item_id = str(row + 1)
            if item_id in self._by_id or item_id in known:
                item_id += f"-{self._source.sha256[:8]}"
        self.size += 1
        self._by_id[item_id] = row
        self._likeness.append(key)
        if (first := self._firsts.setdefault(key, row)) != row and self._plan.find_duplicates:
            self._source.duplicates.extend((row, first))
            self.counts["duplicates"] += 1
        if record.dialogue is not None or record.turn is not None:
            follows = self._source.group(record, row) != row or record.dialogue is not None
            # Context is read from the earlier rows, so that each text stands once, for redaction.
            record = record._replace(context=()) if follows else record
        new.append(record if record.id is not None else Record(item_id, *record[1:]))
        return row

    def _stage(self, new: list[Record]) -> None:
        if self._plan.dry_run or not new:
            return
        ids, given, fields, _, contexts, _, _, images, *_ = zip(*new, strict=True)
        texts = [
            item_id if text is None else text for item_id, text in zip(ids, given, strict=True)
        ]
        first, salts = self.size - len(new), os.urandom(_SALT * len(new))
        columns: dict[str, Sequence[Any]] = {
            "row": range(first, self.size),
            "id": ids,
            "text": texts,
            "context": [_json(each) if each else None for each in contexts],
            "fields": [_json(each) if each else None for each in fields],
            "image": images,
            "masked": self._mask(texts) if self._mask else [None] * len(new),
            "salt": [salts[at : at + _SALT] for at in range(0, len(salts), _SALT)],
        }
        digests = items.digests(zip(*columns.values(), strict=True))
        self._source.digest.update(b"".join(digests))
        likenesses = self._likeness[first - self._start :].tolist()
        self._writer.stage(columns | {"digest": digests, "likeness": likenesses})


class _SourceRows:
    """What is tracked while one source is read."""

    def __init__(self, layout: Layout, state: State) -> None:
        earlier, self._some_redacted = state.sources, bool(state.redacted)
        self.name, self.sha256 = layout.name, layout.sha256
        self.digest = hashlib.sha256()
        self.duplicates, self.turn_pairs, self.dialogue_pairs = array("i"), array("i"), array("i")
        self.looked_up: set[int] = set()
        self._turns: dict[str, int] = {}
        self._dialogues: dict[str, int] = {}
        # What is missing of a file that was read whole is what was redacted, and stays out.
        read_before = any(each.sha256 == layout.sha256 for each in earlier)
        self.unknown = -1 if read_before and self._some_redacted else None
        self._earlier_rows = [
            range(each.first, each.first + each.count)
            for each in earlier
            if layout.name == each.name or layout.sha256 == each.sha256
        ]
        self._unclaimed: dict[int | None, list[int]] = defaultdict(list)

    def offer(self, item: Item) -> None:
        """Rows with no id are known again by their content, if they came from this same file."""
        if any(item.row in rows for rows in self._earlier_rows):
            self._unclaimed[item.likeness].append(item.row)

    def claim(self, record: Record, key: int) -> int | None:
        if key not in self._unclaimed and self._some_redacted:
            key = items.likeness_beside_redacted(record.text)
        if not (rows := self._unclaimed.get(key)):
            return self.unknown
        row = rows.pop(0)
        if not rows:
            del self._unclaimed[key]
        return row

    def join(self, record: Record, row: int, state: State) -> None:
        """Lets new rows continue the dialogue of one that the project has."""
        if record.dialogue is not None:
            self._dialogues.setdefault(record.dialogue, int(state.dialogue[row]))

    def group(self, record: Record, row: int) -> int:
        """Gives the first row of the record's dialogue, or else of its turn."""
        first = row if record.turn is None else self._turns.setdefault(record.turn, row)
        if first != row:
            self.turn_pairs.extend((row, first))
        if record.dialogue is not None:
            first = self._dialogues.setdefault(record.dialogue, row)
        if first != row:
            self.dialogue_pairs.extend((row, first))
        return first


def chunks(records: Iterator[Record], rows: int, size: int) -> Iterator[list[Record]]:
    """Lists of at most `rows` records, and about `size` characters. The last may be empty."""
    chunk: list[Record] = []
    filled = 0
    for record in records:
        chunk.append(record)
        filled += len(record.image or record.text or "")
        if record.fields or record.context:
            filled += len(str(record.fields)) + sum(map(len, record.context))
        if len(chunk) == rows or filled > size:
            yield chunk
            chunk, filled = [], 0
    yield chunk
