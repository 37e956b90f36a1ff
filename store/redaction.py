"""Erases items from the file for good, while the chain still verifies."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from labelog.store import events
from labelog.store.items import (
    SALT_BYTES,
    Item,
    digests,
    likeness_beside_redacted,
    to_json,
    tombstone,
)
from labelog.store.notes import REDACTED, erase_notes
from labelog.store.reader import Reader
from labelog.store.writer import Writer

_QUOTATION_CHARACTERS = 8
"""A shorter text, such as "ok", turns up in others by chance."""
_TAIL = 100
"""A context keeps at least so much of the end of a long turn."""


def redact(
    writer: Writer,
    actor: str,
    event: events.ItemRedacted,
    key: str | None = None,
    secret: bytes = b"",
) -> bool:
    """False if a reader keeps old pages alive: those then go at the next checkpoint.

    Whoever holds the `secret` can tell that a row of a later file is one of these.
    """
    state, connection = writer.live, writer.db.conn
    rows = [(row,) for row in event.rows]

    def erase() -> None:
        erase_notes(writer, event.quotes)
        connection.executemany(
            """
            UPDATE item_rows SET id = iif(id = text, 'redacted-' || row, id), text = NULL,
                context = NULL, fields = NULL, image = NULL, masked = NULL, salt = NULL,
                likeness = ?
            WHERE row = ?
            """,
            [
                (tombstone(secret, x.image or x.text or "") if secret else None, x.row)
                for x in writer.items.take(event.rows)
            ],
        )
        connection.executemany(
            "UPDATE item_rows SET context = ?, fields = ?, salt = ? WHERE row = ?",
            [(new.context, new.fields, new.salt, new.row) for _, new in rewritten],
        )
        connection.executemany(
            "UPDATE item_rows SET likeness = ? WHERE row = ? AND text NOTNULL",
            [(likeness_beside_redacted(x.text), x.row) for x in writer.items.take(related)],
        )
        connection.executemany("UPDATE vectors SET vector = NULL WHERE row = ?", rows)

    with writer.lock:
        rewritten = quoting(writer, state.size, event.rows)
        related = np.flatnonzero(np.isin(state.dialogue, state.dialogue[list(event.rows)])).tolist()
        related += [new.row for old, new in rewritten if old.context != new.context]
        event = replace(event, seals=tuple(_seals(writer, rewritten)))
        writer.append(actor, event, key=key, beside=erase)
        return writer.compact()


def quoting(reader: Reader, size: int, rows: Sequence[int]) -> list[tuple[Item, Item]]:
    """Other items with the rows' text in their context or columns: as they are, and without it.

    Each gets a new salt, or its old digest would confirm a guess at what was taken out.
    """
    texts = {item.text for item in reader.items.take(rows) if item.text and not item.image}
    query = "SELECT row FROM item_rows WHERE row < ?1 AND (instr(context, ?2) OR instr(fields, ?2))"
    tails = (to_json(text[-_TAIL:])[1:-1] for text in texts)
    found = {row for tail in tails for (row,) in reader.db.execute(query, [size, tail])}
    pairs = []
    for item in reader.items.take(sorted(found.difference(rows))):
        before = tuple(json.loads(item.context or "[]")), item.columns()
        if (after := unquoted(texts, item.text or "", *before)) != before:
            context, fields = (to_json(each) if each else None for each in after)
            salt = os.urandom(SALT_BYTES)
            pairs.append((item, item._replace(context=context, fields=fields, salt=salt)))
    return pairs


def unquoted(
    texts: Collection[str], own: str, context: tuple[str, ...], fields: dict[str, Any]
) -> tuple[tuple[str, ...], dict[str, Any]]:
    """An item's context and columns without the texts. Columns that make its `own` text stay."""
    telling = [text for text in texts if len(text) >= _QUOTATION_CHARACTERS]

    def cut(value: Any) -> Any:
        if isinstance(value, list):
            return [cut(each) for each in value]
        if isinstance(value, dict):
            return {name: cut(each) for name, each in value.items()}
        for text in telling if isinstance(value, str) else ():
            value = value.replace(text, REDACTED)
        return value

    def is_one(turn: str) -> bool:
        is_end = turn.startswith("…") and len(turn) > _TAIL
        return turn in texts or (is_end and any(text.endswith(turn[1:]) for text in texts))

    return tuple(REDACTED if is_one(turn) else cut(turn) for turn in context), {
        name: cell if isinstance(cell, str) and cell in own else cut(cell)
        for name, cell in fields.items()
    }


def _seals(reader: Reader, rewritten: list[tuple[Item, Item]]) -> Iterator[tuple[int, int, bytes]]:
    """What did not verify before gets an empty seal, so that redacting hides no tampering."""
    earlier = reader.every(events.ItemRedacted).values()
    sealed = {(row, part): seal for each in earlier for row, part, seal in each.seals}
    pairs = {old.row: (old, new) for old, new in rewritten}
    contents: list[tuple[int, int, bytes, Any, Any]] = [
        (old.row, 0, old.digest, old[:8], new[:8]) for old, new in rewritten
    ]
    query = "SELECT * FROM vectors WHERE row IN (SELECT value FROM json_each(?))"
    for encoder, row, vector, digest in reader.db.execute(query, [to_json([*pairs])]):
        old, new = pairs[row]
        contents.append((row, encoder, digest, (vector, old.salt), (vector, new.salt)))
    for row, part, stored, *versions in contents:
        before, after = digests(versions)
        yield row, part, after if before == sealed.get((row, part), stored) else b""
