"""A project file, open for reading. Any number of these may be open beside the one writer."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, Self, TypeVar, cast

import msgpack
from sqlite_utils import Database

from labelog.drafts import PRIVATE
from labelog.errors import LabelogError
from labelog.store import codec, fold, snapshots
from labelog.store.events import Event, ItemRedacted, Logged
from labelog.store.items import PAGE, Items
from labelog.store.state import State
from labelog.store.vectors import Vectors

APPLICATION_ID = int.from_bytes(b"LBLG")
FORMAT_VERSION = 2
OLDEST_SQLITE = (3, 32)
LAST = 2**62
_DAMAGED = "{} is damaged or cut short: copy it again, or use a backup."
Kind = TypeVar("Kind", bound=Event)


class Reader:
    _mode = "ro"

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).resolve()
        self.db = connect(self.path, self._mode)
        self.items = Items(self.db)
        self.vectors = Vectors(self.db)

    def state(self, seq: int = LAST) -> State:
        """The state after event `seq`, folded from the nearest sound snapshot."""
        loaded = (self.snapshot(at) for at in self.snapshot_seqs() if at <= seq)
        state = next(filter(None, loaded), State())
        self.catch_up(state, seq)
        return state

    def snapshot_seqs(self) -> list[int]:
        """The events that have a snapshot, latest first."""
        query = "SELECT seq FROM snapshots JOIN events USING (seq, hash) ORDER BY seq DESC"
        return [seq for (seq,) in self.db.execute(query).fetchall()]

    def snapshot(self, seq: int) -> State | None:
        found = self.db.execute("SELECT state FROM snapshots WHERE seq = ?", [seq]).fetchall()
        return snapshots.load(found[0][0]) if found else None

    def catch_up(self, state: State, seq: int = LAST) -> None:
        for logged in self.events(state.seq + 1, seq):
            try:
                if logged.seq != state.seq + 1:
                    raise LookupError
                fold.apply(state, logged)
            except (LookupError, ValueError, TypeError, StopIteration) as error:
                raise self._damaged(logged.seq) from error

    def events(self, first: int = 1, last: int = LAST) -> Iterator[Logged]:
        for seq, time, actor, kind, payload, _, digest in self.records(first, last):
            try:
                event = codec.decode(kind, payload)
            except (LookupError, ValueError, TypeError) as error:
                raise self._damaged(seq) from error
            yield Logged(seq, time, actor, event, digest)

    def event(self, seq: int) -> Logged:
        for logged in self.events(seq, seq):
            return logged
        raise LabelogError(f"This project has no event {seq}: `labelog log` lists them.")

    def records(self, first: int = 1, last: int = LAST) -> Iterator[tuple[Any, ...]]:
        """The rows of the `events` table as they are stored."""
        query = "SELECT * FROM events WHERE seq BETWEEN ? AND ? ORDER BY seq LIMIT ?"
        while page := self.db.execute(query, [first, min(last, LAST), PAGE]).fetchall():
            yield from page
            if len(page) < PAGE:
                return
            first = page[-1][0] + 1

    def every(self, kind: type[Kind]) -> dict[int, Kind]:
        """All events of one type, by their numbers."""
        name = codec.TYPE_NAMES[kind]
        found = self.db.execute("SELECT seq, payload FROM events WHERE type = ?", [name])
        return {seq: cast(Kind, codec.decode(name, payload)) for seq, payload in found}

    def redacted(self) -> set[int]:
        """Every row that the log redacts, at any point."""
        return {row for event in self.every(ItemRedacted).values() for row in event.rows}

    def remembered(self) -> dict[str, Any]:
        """What a writer has kept that is no part of the record."""
        rows = self.db.execute("SELECT * FROM scratch").fetchall()
        return {name: msgpack.unpackb(value, use_list=False) for name, value in rows}

    def has_table(self, name: str) -> bool:
        """A file of an older format lacks the newer ones until it is written to."""
        return self.db.table(name).exists()

    @property
    def format(self) -> int:
        return int(self.scalar("PRAGMA user_version"))

    @property
    def permissions(self) -> int:
        """For what is made from the project, which nobody else should be able to read either."""
        return self.path.stat().st_mode & 0o666 | PRIVATE

    def seq_at(self, time: str, *, before: bool = False) -> int:
        """The last event up to a time, or strictly before it; else 0. Times never run backwards."""
        query = f"SELECT time {'<' if before else '<='} ? FROM events WHERE seq = ?"
        low, high = 0, self.scalar("SELECT max(seq) FROM events")
        while low < high:
            middle = (low + high + 1) // 2
            if self.scalar(query, time, middle):
                low = middle
            else:
                high = middle - 1
        return low

    def scalar(self, query: str, *parameters: Any) -> Any:
        found = self.db.execute(query, parameters).fetchall()
        return found[0][0] if found else None

    def parted(self) -> str | None:
        """What to tell the user if this is a copy of an open project, without its -wal file."""
        wal = self.path.with_name(self.path.name + "-wal")
        if self.scalar("SELECT mark FROM condition") != "parted" or (
            wal.exists() and wal.stat().st_size
        ):
            return None
        time = self.scalar("SELECT time FROM events ORDER BY seq DESC LIMIT 1")
        return (
            f"{self.path.name} was copied or moved while open, without {wal.name}, and may lack "
            f"answers after {time}: put that file beside it, or run `labelog verify --recover` "
            "on it to go on without."
        )

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _damaged(self, seq: int) -> LabelogError:
        return LabelogError(
            f"{self.path.name} is damaged at event {seq}: run `labelog verify`, or use a backup."
        )


def schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text("utf-8")


def is_project(path: Path) -> bool:
    # Closing a plain handle on a database would drop this process's SQLite locks on it.
    try:
        connect(path.resolve(), "ro").close()
    except LabelogError:
        return path.suffix == ".labelog"
    return True


def sqlite_uri(path: PurePath, mode: str) -> str:
    """SQLite takes no host in a URI, so that of a UNC path goes after an empty one."""
    return f"{re.sub('^file://(?=[^/])', 'file:////', path.as_uri())}?mode={mode}"


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise LabelogError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and labelog needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later: install labelog under a Python from "
            "python.org, uv or conda-forge, which bring their own."
        )


def connect(path: Path, mode: str) -> Database:
    check_sqlite()
    if not path.is_file():
        raise LabelogError(f"There is no project at {path}: check the name, or `labelog init` it.")
    if path.with_name(path.name + "-journal").exists():
        mode = "rw"  # A crash came while the journal mode changed, and SQLite must roll that back.
    try:
        connection = sqlite3.connect(
            sqlite_uri(path, mode), uri=True, timeout=10, check_same_thread=False
        )
    except sqlite3.Error as error:
        raise LabelogError(f"{path.name} can't be opened: check its permissions.") from error
    try:
        db = Database(connection, execute_plugins=False)
        _check_format(db, path)
    except BaseException:
        connection.close()
        raise
    return db


def _check_format(db: Database, path: Path) -> None:
    try:
        db.execute("PRAGMA trusted_schema = OFF")
        ours = db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if ours and version <= FORMAT_VERSION:
            db.execute("SELECT 1 FROM events LIMIT 1").fetchall()
            # SQLite notices missing pages, but not a last page that is only partly there.
            page = db.execute("PRAGMA page_size").fetchone()[0]
            if path.stat().st_size % page and not path.with_name(path.name + "-wal").exists():
                raise LabelogError(_DAMAGED.format(path.name))
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_NOTADB:
            raise explain(error, path) from error
        ours = False
    if not ours:
        raise LabelogError(f"{path.name} is not a labelog project: `labelog init` makes one.")
    if version > FORMAT_VERSION:
        raise LabelogError(
            f"{path.name} has format {version}, and this labelog reads up to {FORMAT_VERSION}: "
            "upgrade labelog."
        )


def explain(error: sqlite3.Error, path: Path | None = None) -> LabelogError:
    name = path.name if path else "The project"
    read_only = f"{name} or its folder is read-only: copy it to where you can write."
    causes = {
        sqlite3.SQLITE_FULL: "The disk is full, so that was not saved: free some space.",
        sqlite3.SQLITE_IOERR: "The disk refused a write or read: check that it has space left.",
        sqlite3.SQLITE_CORRUPT: _DAMAGED.format(name),
        sqlite3.SQLITE_READONLY: read_only,
        sqlite3.SQLITE_CANTOPEN: read_only,
        sqlite3.SQLITE_BUSY: f"Another program holds {name} locked: close it, and try again.",
    }
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return LabelogError(causes.get(code, f"{name} can't be used ({error}): run `labelog verify`."))
