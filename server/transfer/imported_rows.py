"""Gives each record its row, and writes the new ones beyond the project's end."""

import hashlib
import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.outputs import as_text
from labelog.server.protocol.records import Layout, Record, Source
from labelog.server.transfer.duplicates import Duplicates
from labelog.server.transfer.findings import Findings
from labelog.server.transfer.plan import ImportPlan
from labelog.server.transfer.recognition import (
    NEW,
    Reading,
    Recognition,
    all_readings,
    fits,
    likenesses,
)
from labelog.server.transfer.spooling import chunks, spooled
from labelog.store import events, items
from labelog.store.codec import pack
from labelog.store.items import SALT_BYTES, Item, to_json
from labelog.store.reader import Reader
from labelog.store.redaction import unquoted
from labelog.store.writer import Writer

_ADDED_BY_FORMATS = ("source_id", "text", "TY")
Numbered = list[tuple[str, Record]]
"""Records with their items' ids."""


class SourceRows:
    """What is tracked while one source is read."""

    def __init__(self, layout: Layout, first: int) -> None:
        self.layout, self.first, self.count = layout, first, 0
        self.rows = array("i")
        """Of each record, in order."""
        self.readings: list[Reading] = []
        self.erased: set[str] = set()
        """The redacted texts that it holds."""
        self.digest = hashlib.sha256()
        self.duplicates, self._turn_pairs, self._dialogue_pairs = array("i"), array("i"), array("i")
        self._turns: dict[str, int] = {}
        self.dialogues: dict[str, int] = {}

    def group(self, record: Record, row: int) -> int:
        """Gives the first row of the record's dialogue, or else of its turn."""
        first = row if record.turn is None else self._turns.setdefault(record.turn, row)
        if first != row:
            self._turn_pairs.extend((row, first))
        if record.dialogue is not None:
            first = self.dialogues.setdefault(record.dialogue, row)
        if first != row:
            self._dialogue_pairs.extend((row, first))
        return first

    def added(self) -> events.ItemsAdded:
        pairs = (self.duplicates, self._turn_pairs, self._dialogue_pairs)
        return events.ItemsAdded(self.count, self.digest.digest(), *map(pack, pairs))


class Rows:
    def __init__(self, writer: Writer, reader: Reader, plan: ImportPlan, found: Findings) -> None:
        self._writer, self._reader, self._plan, self._found = writer, reader, plan, found
        self._state = writer.live
        self._start = self.size = writer.live.size
        self._by_id: dict[str, int] = {}
        self._duplicates = Duplicates(reader, self._state, found.counts)
        self._likeness = array("q")
        self._mask: Callable[[list[str]], list[str]] | None = None
        if self._state.project.masking:
            from labelog.server.learning.text.masking import load_masker

            self._mask = load_masker(self._state.project.masking)

    def read(self, source: Source, tracked: SourceRows) -> Iterator[tuple[int, Record]]:
        """Each record with its item's row, new or not. One that can't be taken is left out."""
        self._source = tracked
        if not self._start:
            yield from self._place(chunks(source.records), repeat(NEW))
            return
        with spooled(source.records) as again:
            known = Recognition(self._reader, self._start, source.layout, self._plan.secret)
            for chunk in again():
                known.take(chunk)
            if self._plan.find_duplicates and not self._plan.as_new:
                known.follow(all_readings(self._reader))
            tracked.readings, tracked.erased = known.readings, known.erased
            self._found.counts["doubtful"] += known.doubtful
            if not (redacted := self._state.redacted).isdisjoint(known.rows):
                pairs = zip(chain.from_iterable(again()), known.rows, strict=True)
                tracked.erased |= {
                    x.text for x, row in pairs if row in redacted and x.text and not x.image
                }
            yield from self._place(again(), iter(known.rows))

    def _place(
        self, parts: Iterable[list[Record]], recognized: Iterator[int]
    ) -> Iterator[tuple[int, Record]]:
        source = self._source
        for chunk in parts:
            rows, keys = list(islice(recognized, len(chunk))), likenesses(chunk)
            known, taken = self._look_up(rows, keys) if self._start else ({}, set())
            new: Numbered = []
            for record, key, row in zip(chunk, keys, rows, strict=True):
                if row != NEW:
                    if self._take_known(record, known[row]):
                        yield row, record
                elif source.erased and record.text in source.erased:
                    self._found.counts["redacted"] += 1
                else:
                    row = self._repeated(record, key) if record.id in self._by_id else NEW
                    row = self._add(record, key, new, taken) if row == NEW else row
                    source.rows.append(row)
                    yield row, record
            self._stage(new)
        source.count = self.size - source.first

    def _look_up(self, rows: list[int], keys: list[int]) -> tuple[dict[int, Item], set[str]]:
        """The known rows' items, and those of the next numbers that are in use as ids."""
        fresh = [key for key, row in zip(keys, rows, strict=True) if row == NEW]
        self._duplicates.look_up(self._source.layout, fresh)
        numbers = [str(self.size + 1 + number) for number in range(len(fresh))]
        stored = self._reader.items
        known = {item.row: item for item in stored.where("row", list(set(rows)))}
        return known, {item.id for item in stored.where("id", numbers)}

    def _take_known(self, record: Record, item: Item) -> bool:
        source, found = self._source, self._found
        if record.id is not None and not fits(record, item):
            found.conflicts.append(record.id)
            return False
        source.rows.append(item.row)
        if record.dialogue is not None:
            source.dialogues.setdefault(record.dialogue, int(self._state.dialogue[item.row]))
        if item.text is None:
            found.counts["redacted"] += 1
            return False
        found.counts["known"] += record.text is not None
        if record.fields and to_json(record.fields) != item.fields:
            stored = item.columns()
            fields = unquoted(source.erased, item.text, (), record.fields)[1]
            found.columns.update(
                name
                for name in source.layout.columns
                if name not in (*_ADDED_BY_FORMATS, *source.layout.text_columns)
                and as_text(fields.get(name))
                != as_text(stored.get(name, stored.get(name.removeprefix("source_"))))
            )
        return True

    def _repeated(self, record: Record, key: int) -> int:
        """The row of an id that came earlier in this import."""
        row = self._by_id[record.id or ""]
        erased = items.likeness_beside_redacted(record.text) if self._source.erased else key
        if record.text is not None and self._likeness[row - self._start] not in (key, erased):
            raise LabelogError(
                f"The id {record.id!r} stands for two different items in "
                f"{self._source.layout.name}: make the ids distinct, or rename that column to "
                "keep it as plain data."
            )
        return row

    def _add(self, record: Record, key: int, new: Numbered, taken: set[str]) -> int:
        row, source, item_id = self.size, self._source, record.id
        if record.text is None and self._start:
            raise LabelogError(
                f"{source.layout.name} has an answer for the id {item_id!r}, which no item has: "
                "add that item first."
            )
        if item_id is None:
            item_id = str(row + 1)
            if item_id in self._by_id or item_id in taken:
                item_id += f"-{source.layout.sha256[:8]}"
        self.size += 1
        self._by_id[item_id] = row
        if self._plan.find_duplicates and (
            (first := self._duplicates.first(source.layout, record, key, row)) != row
        ):
            source.duplicates.extend((row, first))
        if source.erased:
            context, fields = unquoted(
                source.erased, record.text or "", record.context, record.fields
            )
            key = key if context == record.context else items.likeness_beside_redacted(record.text)
            record = record._replace(context=context, fields=fields)
        self._likeness.append(key)
        if record.dialogue is not None or record.turn is not None:
            follows = source.group(record, row) != row or record.dialogue is not None
            # Context is read from the earlier rows, so that each text stands once.
            record = record._replace(context=()) if follows else record
        new.append((item_id, record))
        return row

    def _stage(self, new: Numbered) -> None:
        if self._plan.dry_run or not new:
            return
        ids, records = zip(*new, strict=True)
        _, given, fields, _, contexts, _, _, images, *_ = zip(*records, strict=True)
        texts = [
            item_id if text is None else text for item_id, text in zip(ids, given, strict=True)
        ]
        first, salts = self.size - len(new), os.urandom(SALT_BYTES * len(new))
        columns: dict[str, Sequence[Any]] = {
            "row": range(first, self.size),
            "id": ids,
            "text": texts,
            "context": [to_json(each) if each else None for each in contexts],
            "fields": [to_json(each) if each else None for each in fields],
            "image": images,
            "masked": self._mask(texts) if self._mask else [None] * len(new),
            "salt": [salts[at : at + SALT_BYTES] for at in range(0, len(salts), SALT_BYTES)],
        }
        digests = items.digests(zip(*columns.values(), strict=True))
        self._source.digest.update(b"".join(digests))
        keys = self._likeness[first - self._start :].tolist()
        self._writer.stage(columns | {"digest": digests, "likeness": keys})
