"""Checks that a project file is what its chain says it is."""

import hashlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from labelog.errors import LabelogError
from labelog.store import codec, events, fold, items, projection, snapshots
from labelog.store.reader import Reader, schema
from labelog.store.state import State

_FORMAT_1_VIEWS = {
    "answers": "0bd53dbb238fd2b74fb231fdc96801bf",
    "history": "7e5572968b9199f7fa560e0d2ceafded",
    "items": "a9af345d52644e9171dd771a8436dead",
    "labels": "945863ce90cec0a77145df3392a9e13a",
    "withdrawn": "3fc76c5a21a554889852f307864d969d",
}
Inspect = Callable[[State, events.Logged], None]


class VerificationError(LabelogError):
    """Names the first place where the file and its chain part ways."""


class Verified(NamedTuple):
    events: int
    items: int
    redacted: int
    head: str
    recovered: list[int]

    @property
    def sentence(self) -> str:
        erased = f" ({self.redacted:,} redacted)" if self.redacted else ""
        gaps = "".join(f" Events may have been lost before event {seq}." for seq in self.recovered)
        whole = f"{self.events:,} events and {self.items:,} items{erased}"
        return f"{whole} verify.{gaps} Head: {self.head}"


def verify(
    reader: Reader,
    head: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    inspect: Inspect = lambda state, logged: None,
) -> Verified:
    """`head` is a hash noted earlier, or its first 16 digits or more: the log must contain it.

    `inspect` gets each event with the state before it, for what only a higher layer can check.
    """
    if warning := reader.parted():
        raise VerificationError(warning)
    if head is not None and len(head) < 16:
        raise LabelogError("That head hash is too short to prove anything: give 16 digits or more.")
    # One read transaction, so that a running server's appends can't look like tampering.
    with reader.db.atomic(), ThreadPoolExecutor(1) as beside:
        last = _check_chain(reader, head)
        integrity = beside.submit(_integrity, reader.path)
        try:
            _check_views(reader)
            state = _Contents(reader).check(last, progress, inspect)
        finally:
            if (fault := integrity.result()) != "ok":
                raise VerificationError(f"SQLite finds the file damaged ({fault}): use a backup.")
    return Verified(state.seq, state.size, len(state.redacted), state.hash.hex(), state.recovered)


def _integrity(path: Path) -> str:
    with Reader(path) as reader:
        return str(reader.scalar("PRAGMA integrity_check(1)"))


def _check_chain(reader: Reader, noted: str | None) -> int:
    last, head, found = 0, codec.GENESIS, noted is None
    for *record, stored in reader.records(-(2**62)):
        last += 1
        if record[0] != last:
            raise VerificationError(f"Event {last} is missing: the log goes on at {record[0]}.")
        head = codec.chain(head, *record)
        if head != stored:
            raise VerificationError(f"Event {last} was changed or moved: its hash does not fit.")
        found = found or head.hex().startswith(str(noted).lower())
    if not last or last < (reader.scalar("SELECT seq FROM sqlite_sequence") or 0):
        raise VerificationError(f"Event {last + 1} is missing: the end of the log was cut off.")
    if not found:
        raise VerificationError(
            f"No event has the hash {noted}: the log was cut or rewritten since that was noted."
        )
    return last


def _check_views(reader: Reader) -> None:
    """An auditor who reads with plain SQL relies on these."""
    with closing(Database(memory=True, execute_plugins=False)) as fresh:
        fresh.executescript(schema())
        expected = {view.name: _sql_digest(view.schema) for view in fresh.views}
    for name, digest in (_FORMAT_1_VIEWS if reader.format == 1 else expected).items():
        stored = reader.scalar("SELECT sql FROM sqlite_master WHERE name = ?", name)
        if _sql_digest(stored or "") != digest:
            raise VerificationError(f"The view {name} is not the one that labelog made.")


def _sql_digest(statement: str) -> str:
    return hashlib.sha256(statement.encode()).hexdigest()[:32]


class _Contents:
    """Folds the log from its start, and holds each thing that an event vouches for against it."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        redactions = reader.every(events.ItemRedacted).values()
        self._redacted = {row for each in redactions for row in each.rows}
        self._erased_notes = {seq for each in redactions for seq in each.quotes}
        self._seals = {(row, part): seal for each in redactions for row, part, seal in each.seals}
        self._projected: Counter[str] = Counter()

    def check(
        self, last: int, progress: Callable[[int, int], None] | None, inspect: Inspect
    ) -> State:
        state, db = State(), self._reader.db
        snapshotted = set(self._reader.snapshot_seqs())
        for logged in self._reader.events():
            if isinstance(logged.event, events.ItemsAdded):
                self._check_items(logged.seq, logged.event, state.size)
            elif isinstance(logged.event, events.FeaturesBuilt):
                self._check_vectors(logged.seq, logged.event)
            elif isinstance(logged.event, events.ItemNoted) and logged.event.digest:
                self._check_note(logged.seq, logged.event)
            self._check_projection(logged, state.size)
            inspect(state, logged)
            fold.apply(state, logged)
            saved = self._reader.snapshot(state.seq) if state.seq in snapshotted else None
            if saved and snapshots.dump(saved) != snapshots.dump(state):
                raise VerificationError(
                    f"The snapshot at event {state.seq} differs from the log: "
                    "drop it with `labelog verify --recover`."
                )
            if progress and not isinstance(logged.event, events.CardEvent):
                progress(state.seq, last)
        for table in filter(self._reader.has_table, ("note_rows", *projection.TABLES)):
            if db.table(table).count != self._projected[table]:
                raise VerificationError(f"The table {table} has rows that no event accounts for.")
        return state

    def _check_items(self, seq: int, event: events.ItemsAdded, first: int) -> None:
        digests: list[bytes] = []
        query = "SELECT * FROM item_rows WHERE row >= ? AND row < ? ORDER BY row"
        rows = self._reader.db.execute(query, [first, first + event.count])
        while page := rows.fetchmany(items.PAGE):
            found, stored = items.digests([row[:8] for row in page]), [row[8] for row in page]
            if page[-1][0] != first + len(digests) + len(page) - 1:
                digests += [x[8] for at, x in enumerate(page, first + len(digests)) if x[0] == at]
                break
            if found != stored or self._seals:
                for item, digest in zip(map(items.Item._make, page), found, strict=True):
                    self._check_item(seq, item, digest)
            digests += stored
        if len(digests) < event.count:
            raise VerificationError(
                f"Row {first + len(digests)}, added by event {seq}, is missing."
            )
        if codec.digest_of(digests) != event.digest:
            raise VerificationError(
                f"An item among rows {first} to {first + event.count - 1}, added by event {seq}, "
                "was changed together with its digest."
            )

    def _check_item(self, seq: int, item: items.Item, digest: bytes) -> None:
        erased = item.row in self._redacted and not any(item[2:8])
        if not erased and digest != self._seals.get((item.row, 0), item.digest):
            raise VerificationError(
                f"Item {item.id!r} (row {item.row}, added by event {seq}) was changed."
            )

    def _check_vectors(self, seq: int, event: events.FeaturesBuilt) -> None:
        rows = codec.unpack(event.rows).tolist()
        stored = self._reader.vectors.stored(event.encoder, rows)
        for item in self._reader.items.take(rows):
            vector, digest = stored.get(item.row, (None, b""))
            erased = vector is None and item.row in self._redacted and digest
            sealed = self._seals.get((item.row, event.encoder), digest)
            if not erased and items.digests([(vector, item.salt)]) != [sealed]:
                raise VerificationError(
                    f"The vector of item {item.id!r}, made by event {seq}, was changed or removed."
                )
        if codec.digest_of(stored[row][1] for row in rows) != event.digest:
            raise VerificationError(f"A vector made by event {seq} was changed with its digest.")

    def _check_note(self, seq: int, event: events.ItemNoted) -> None:
        query = "SELECT text, salt FROM note_rows WHERE seq = ?"
        stored = self._reader.db.execute(query, [seq]).fetchall()
        erased = seq in self._erased_notes and stored == [(None, None)]
        if not erased and items.digests(stored) != [event.digest]:
            raise VerificationError(f"The note of event {seq} was changed or removed.")
        self._projected["note_rows"] += 1

    def _check_projection(self, logged: events.Logged, size: int) -> None:
        projected = projection.project(logged.seq, logged.actor, logged.event, size)
        if not projected:
            return
        table, expected = projected[0], set(projected[1])
        found: list[Any]
        if table == "withdrawal_rows":
            query = "SELECT * FROM withdrawal_rows WHERE seq = ? AND target = ?"
            found = [self._reader.db.execute(query, row).fetchone() for row in expected]
        else:
            query = f"SELECT * FROM {table} WHERE seq = ?"
            found = self._reader.db.execute(query, [logged.seq]).fetchall()
        if set(found) != expected:
            raise VerificationError(f"The table {table} differs from event {logged.seq}.")
        self._projected[table] += len(expected)
