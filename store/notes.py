"""Notes on items. The log covers their text by digest, so that a redaction can erase it."""

import secrets

from labelog.store import events
from labelog.store.items import digests
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.store.writer import Writer

REDACTED = "[redacted]"


def add_note(
    writer: Writer, actor: str, row: int, text: str, flag: bool | None, key: str | None = None
) -> events.Logged:
    if not text:
        return writer.append(actor, events.ItemNoted(row, flag=flag), key=key)[0]
    salt = secrets.token_bytes(16)
    event = events.ItemNoted(row, flag=flag, digest=digests([(text, salt)])[0])
    with writer.lock:
        stored = {"seq": writer.live.seq + 1, "text": text, "salt": salt}
        return writer.append(
            actor, event, key=key, beside=lambda: writer.db.table("note_rows").insert(stored)
        )[0]


def note_text(reader: Reader, state: State, seq: int) -> str:
    event = reader.event(seq).event
    if not isinstance(event, events.ItemNoted):
        return ""
    if not event.digest:
        return REDACTED if seq in state.quotes else event.note
    return str(reader.scalar("SELECT text FROM note_rows WHERE seq = ?", seq) or REDACTED)


def erase_notes(writer: Writer, seqs: tuple[int, ...]) -> None:
    query = "UPDATE note_rows SET text = NULL, salt = NULL WHERE seq = ?"
    writer.db.conn.executemany(query, [(seq,) for seq in seqs])
