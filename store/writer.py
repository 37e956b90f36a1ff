"""The one connection that writes a project, with the live state that follows it."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgpack

from labelog.errors import LabelogError
from labelog.store import codec, events, fold, projection, snapshots
from labelog.store.events import Event, Logged
from labelog.store.items import digests
from labelog.store.locking import write_lock
from labelog.store.reader import (
    APPLICATION_ID,
    FORMAT_VERSION,
    Reader,
    check_sqlite,
    explain,
    schema,
)

SNAPSHOT_SPACING = 25_000
"""Snapshots that are kept lie about this many events apart; a newest one moves along."""
_WAL_KEPT = 2**24
_ROWS_PER_INSERT = 250


def create_file(path: Path) -> None:
    check_sqlite()
    with closing(sqlite3.connect(path)) as connection:
        _lay_out(connection)


def _lay_out(connection: sqlite3.Connection) -> None:
    """Gives a new or an older file today's schema, in one transaction. No row changes."""
    with closing(sqlite3.connect(":memory:")) as fresh:
        fresh.executescript(schema())
        query = "SELECT type, name FROM sqlite_master WHERE type IN ('view', 'trigger')"
        drops = "".join(f"DROP {kind} IF EXISTS {name};" for kind, name in fresh.execute(query))
    with connection:
        connection.executescript(
            f"BEGIN IMMEDIATE; PRAGMA application_id = {APPLICATION_ID};"
            f"PRAGMA user_version = {FORMAT_VERSION}; {drops} {schema()} COMMIT;"
        )


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Writer(Reader):
    """Hold `lock` from checking a command against `live` until its events are appended."""

    _mode = "rw"

    def __init__(self, path: str | Path, *, recover_as: str | None = None) -> None:
        """`recover_as` names who accepts a parted copy. It also drops the snapshots."""
        super().__init__(path)
        self.lock = threading.RLock()
        self.listeners: list[Callable[[Sequence[Logged]], None]] = []
        with ExitStack() as stack:
            stack.callback(self.db.close)
            if not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)):
                raise LabelogError(f"{self.path.name} or its folder is read-only: work on a copy.")
            stack.enter_context(write_lock(self.path))
            stack.callback(self.db.close)  # The next writer must find the file closed.
            self._open(recover_as)
            self._resources = stack.pop_all()

    def _open(self, recover_as: str | None) -> None:
        if (warning := self.parted()) and not recover_as:
            raise LabelogError(warning)
        if recover_as:
            self.db.table("snapshots").delete_where()
        self.live = self.state()
        self.snapshot_seq = max(self.snapshot_seqs(), default=0)
        with self._explained():
            for pragma in (
                "journal_mode = WAL",
                "synchronous = FULL",
                "fullfsync = ON",
                "secure_delete = FAST",
                "wal_autocheckpoint = 0",
                f"journal_size_limit = {_WAL_KEPT}",
                "cache_size = -65536",
            ):
                self.db.execute(f"PRAGMA {pragma}").fetchall()
        if warning and recover_as:
            self.append(recover_as, events.ProjectRecovered())
        self.checkpoint("FULL")
        self.discard_staged()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """One that is not `durable` survives a crash of the process, but not of the machine."""
        with self.lock, self._explained():
            if not durable:
                self.db.conn.execute("PRAGMA synchronous = NORMAL")
            try:
                with self.db.atomic():
                    yield
            finally:
                if not durable:
                    self.db.conn.execute("PRAGMA synchronous = FULL")

    def append(
        self,
        actor: str,
        *new: Event,
        key: str | None = None,
        beside: Callable[[], object] = lambda: None,
    ) -> list[Logged]:
        """Commits the events, all or none, and folds them into `live`.

        `key` marks the last of them as the work of a request. `beside` writes what must be
        committed with them.
        """
        with self.lock:
            self.upgrade()
            with self.transaction():
                logged = self._insert(actor, new, key)
                beside()
            for each in logged:
                fold.apply(self.live, each)
            for listener in self.listeners:
                listener(logged)
            return logged

    def upgrade(self) -> None:
        """Not before something is to be recorded, so that a look leaves the format as it is."""
        with self.lock, self._explained():
            if self.format < FORMAT_VERSION:
                _lay_out(self.db.conn)

    def applied(self, actor: str, key: str | None) -> Logged | None:
        """The event that a request with this key has already made."""
        seq = key and self.scalar("SELECT seq FROM events WHERE actor = ? AND key = ?", actor, key)
        return self.event(seq) if seq else None

    def stage(self, columns: dict[str, Sequence[Any]]) -> None:
        """Writes items that stay outside the project until an ItemsAdded event counts them."""
        # Python's sqlite3 takes longer to bind a None than a text.
        used = {
            name: values for name, values in columns.items() if values.count(None) < len(values)
        }
        self.upgrade()
        with self.transaction(durable=False):
            rows = zip(*used.values(), strict=True)
            self._insert_rows(f"item_rows ({','.join(used)})", len(used), rows)
        self.checkpoint()

    @contextmanager
    def unindexed(self) -> Iterator[None]:
        """For a file that is still a draft: building an index at the end is the quicker way."""
        query = (
            "SELECT name, sql FROM sqlite_master WHERE tbl_name = 'item_rows' AND type = 'index'"
        )
        indexes = self.db.execute(query).fetchall()
        with self.transaction(durable=False):
            for name, _ in indexes:
                self.db.execute(f"DROP INDEX {name}")
        yield
        with self.transaction():
            for _, statement in indexes:
                self.db.execute(statement)

    def discard_staged(self) -> None:
        with self.transaction():
            self.db.execute("DELETE FROM item_rows WHERE row >= ?", [self.live.size])

    def add_vectors(
        self,
        actor: str,
        encoder: int,
        vectors: dict[int, bytes],
        phrases: dict[str, bytes],
        successor: dict[str, Any] | None = None,
    ) -> None:
        """Leaves out what the project has moved past while the vectors were being made.

        The vectors of a `successor` are its first, and it replaces `encoder` as they go in.
        """
        with self.lock:
            features, new = self.live.features, list[Event]()
            if encoder != features.seq:
                return
            rows = [row for row in vectors if row not in self.live.redacted]
            if successor:
                encoder, new = self.live.seq + 1, [events.EncoderChanged(successor)]
            else:
                rows = [row for row in rows if not features.encoded[row]]
            hashed = digests((vectors[item.row], item.salt) for item in self.items.take(rows))
            stored = [(encoder, row, vectors[row], x) for row, x in zip(rows, hashed, strict=True)]
            if rows or phrases:
                new += [
                    events.FeaturesBuilt(
                        encoder, codec.pack(rows), codec.digest_of(hashed), phrases
                    )
                ]
            if new:
                self.append(actor, *new, beside=lambda: self._insert_rows("vectors", 4, stored))

    def remember(self, name: str, value: Any) -> None:
        """Keeps a value that is no part of the record over a restart; None forgets it."""
        with self.transaction(durable=False):
            if value is None:
                self.db.execute("DELETE FROM scratch WHERE name = ?", [name])
            else:
                self.db.execute("REPLACE INTO scratch VALUES (?, ?)", [name, msgpack.packb(value)])

    def save_snapshot(self) -> None:
        with self.lock:
            seq, head, dumped = self.live.seq, self.live.hash, snapshots.dump(self.live)
        stored = snapshots.compress(dumped)
        with self.transaction(durable=False):
            self.db.execute(
                "DELETE FROM snapshots WHERE seq / :spacing = :seq / :spacing",
                {"seq": seq, "spacing": SNAPSHOT_SPACING},
            )
            self._insert_rows("snapshots", 3, [(seq, head, stored)])
        self.snapshot_seq = seq

    def checkpoint(self, mode: str = "PASSIVE") -> bool:
        """Moves the -wal file's commits to the main file, and says whether all of them went.

        The main file only ever receives the mark "parted", and the -wal file then overrules it.
        So the main file, taken alone while it is open, gives itself away.
        """
        with self.lock:
            self._mark("parted")
            try:
                with self._explained():
                    busy, pages, moved = self.db.execute(
                        f"PRAGMA wal_checkpoint({mode})"
                    ).fetchone()
            finally:
                self._mark("open")
            return not busy and pages == moved

    def compact(self) -> bool:
        """Rewrites the file and empties the -wal file, so that nothing erased lingers in either."""
        with self.lock:
            with self._explained():
                self.db.vacuum()
            self.db.execute("PRAGMA journal_size_limit = 0").fetchall()
            emptied = self.checkpoint("RESTART")
            self.db.execute(f"PRAGMA journal_size_limit = {_WAL_KEPT}").fetchall()
            return emptied

    def close(self) -> None:
        with self.lock:
            # On a full disk the -wal file stays, and with it everything that was acknowledged.
            with suppress(LabelogError, sqlite3.Error):
                if self.live.seq != self.snapshot_seq:
                    self.save_snapshot()
                self._mark("closed")
                self.db.execute("PRAGMA busy_timeout = 200")
                self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                self.db.execute("PRAGMA journal_mode = DELETE").fetchall()
            self._resources.close()

    def _insert(self, actor: str, new: Sequence[Event], key: str | None) -> list[Logged]:
        seq, head, items = self.live.seq, self.live.hash, self.live.size
        # A clock that jumps back must not reorder history.
        time = max(timestamp(datetime.now(UTC)), self.live.time)
        logged = []
        for event in new:
            seq += 1
            kind, payload = codec.TYPE_NAMES[type(event)], codec.encode(event)
            record = (seq, time, actor, kind, payload, key if event is new[-1] else None)
            head = codec.chain(head, *record)
            self._insert_rows("events", 7, [(*record, head)])
            if projected := projection.project(seq, actor, event, items):
                table, rows = projected
                self._insert_rows(table, projection.TABLES[table], rows)
            items += event.count if isinstance(event, events.ItemsAdded) else 0
            # Fold what a replay will read, and not what the caller happened to pass.
            logged.append(Logged(seq, time, actor, codec.decode(kind, payload), head))
        return logged

    def _insert_rows(self, table: str, width: int, rows: Any) -> None:
        # Many rows to a statement go in faster than with executemany.
        values, one = chain.from_iterable(rows), f"({','.join('?' * width)})"
        while some := list(islice(values, width * _ROWS_PER_INSERT)):
            places = ",".join([one] * (len(some) // width))
            self.db.conn.execute(f"INSERT INTO {table} VALUES {places}", some)

    def _mark(self, mark: str) -> None:
        with self.transaction(durable=False):
            self.db.execute("UPDATE condition SET mark = ?", [mark])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise explain(error, self.path) from error
