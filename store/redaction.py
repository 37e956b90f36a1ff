"""Erases items from the file for good, while the chain still verifies."""

import numpy as np

from labelog.store import events
from labelog.store.items import likeness_beside_redacted
from labelog.store.notes import erase_notes
from labelog.store.writer import Writer


def redact(writer: Writer, actor: str, event: events.ItemRedacted, key: str | None = None) -> bool:
    """False if a reader keeps old pages alive: those then go at the next checkpoint."""
    state, connection = writer.live, writer.db.conn
    rows = [(row,) for row in event.rows]
    related = np.flatnonzero(np.isin(state.dialogue, state.dialogue[list(event.rows)])).tolist()

    def erase() -> None:
        erase_notes(writer, event.quotes)
        connection.executemany(
            """
            UPDATE item_rows SET id = iif(id = text, 'redacted-' || row, id), text = NULL,
                context = NULL, fields = NULL, image = NULL, masked = NULL, salt = NULL
            WHERE row = ?
            """,
            rows,
        )
        connection.executemany(
            "UPDATE item_rows SET likeness = iif(text IS NULL, NULL, ?) WHERE row = ?",
            [(likeness_beside_redacted(x.text), x.row) for x in writer.items.take(related)],
        )
        connection.executemany("UPDATE vectors SET vector = NULL WHERE row = ?", rows)

    with writer.lock:
        writer.append(actor, event, key=key, beside=erase)
        return writer.compact()
