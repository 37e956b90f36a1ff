"""New project files, which appear whole or not at all: fresh ones, backups and forks."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from labelog.drafts import drafting, remove_drafts
from labelog.errors import LabelogError
from labelog.store import codec, events, projection
from labelog.store.locking import write_lock
from labelog.store.reader import Reader, explain, sqlite_uri
from labelog.store.writer import Writer, create_file


@contextmanager
def new_file(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives a path to build a project at, and moves it to `path` if all goes well."""
    if not os.access(path.parent, os.W_OK):
        raise LabelogError(f"The folder {path.parent} is missing or read-only: choose another.")
    for taken in (path, path.with_name(path.name + "-wal")):
        if os.path.lexists(taken):
            raise LabelogError(f"{taken} exists, and is never overwritten: choose a new name.")
    with write_lock(path.resolve()):
        remove_drafts(path)
        try:
            with drafting(path, overwrite=False, mode=mode) as draft:
                yield draft
                if draft.with_name(draft.name + "-wal").exists():
                    raise LabelogError(
                        f"The disk is full, so {path} was not made: free some space."
                    )
        except sqlite3.Error as error:
            raise explain(error, path) from error
        finally:
            remove_drafts(path)


def backup(reader: Reader, path: Path) -> None:
    """A consistent copy, also while a server writes."""
    if warning := reader.parted():
        raise LabelogError(warning)
    with new_file(path, reader.permissions) as draft:
        reader.db.conn.execute("VACUUM INTO ?", [str(draft)])
        with closing(sqlite3.connect(draft)) as copy, copy:
            copy.execute("UPDATE condition SET mark = 'closed'")
            copy.execute("DELETE FROM scratch")


def fork(
    reader: Reader,
    path: Path,
    iteration: int,
    actor: str,
    progress: Callable[[int, int], None] = lambda done, whole: None,
) -> None:
    """The log up to what an iteration's model knew, as a project of its own, with no tokens."""
    now = reader.state()
    last = vars(reader.event(now.retrain_seq(iteration)).event)["seen"]
    then = reader.state(last)
    with new_file(path, reader.permissions) as draft:
        create_file(draft)
        with closing(sqlite3.connect(sqlite_uri(draft.resolve(), "rw"), uri=True)) as copy, copy:
            copy.execute("ATTACH ? AS parent", [sqlite_uri(reader.path, "ro")])
            for table in filter(reader.has_table, ("events", "note_rows", *projection.TABLES)):
                query = f"INSERT INTO {table} SELECT * FROM parent.{table} WHERE seq <= ?"
                copy.execute(f"{query} ORDER BY seq", [last])
            copy.execute(
                "INSERT INTO item_rows SELECT * FROM parent.item_rows WHERE row < ?", [then.size]
            )
            for logged in reader.events(last=last):
                if isinstance(built := logged.event, events.FeaturesBuilt):
                    copy.executemany(
                        "INSERT INTO vectors "
                        "SELECT * FROM parent.vectors WHERE encoder = ? AND row = ?",
                        [(built.encoder, row) for row in codec.unpack(built.rows).tolist()],
                    )
                    progress(logged.seq, last)
        with Writer(draft) as writer:
            writer.append(actor, events.ProjectForked(secrets.token_hex(16), iteration, now.hash))
            for seq, later in reader.every(events.ItemRedacted).items():
                kept = events.ItemRedacted(
                    tuple(row for row in later.rows if row < then.size),
                    "redacted in the parent project",
                    tuple(quote for quote in later.quotes if quote <= last),
                    tuple(seal for seal in later.seals if seal[0] < then.size),
                )
                if seq > last and (kept.rows or kept.quotes or kept.seals):
                    writer.append(actor, kept)
