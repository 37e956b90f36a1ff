"""The items' content, which the log covers by digest so that one item can later be erased."""

import hashlib
import hmac
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgpack
from sqlite_utils import Database

from labelog.errors import LabelogError

PAGE = 2000
"""Rows per query. Short reads never hold up the writer's checkpoints."""
SALT_BYTES = 8
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


class Item(NamedTuple):
    """A row of `item_rows`. `context` and `fields` are JSON; `text` is None once redacted."""

    row: int
    id: str
    text: str | None
    context: str | None
    fields: str | None
    image: bytes | None
    masked: str | None
    salt: bytes | None
    digest: bytes
    likeness: int | None
    """The same for duplicates, so that a later import can find them. See also `tombstone`."""

    def columns(self) -> dict[str, Any]:
        columns: dict[str, Any] = json.loads(self.fields) if self.fields else {}
        return columns


def digests(contents: Iterable[tuple[Any, ...]]) -> list[bytes]:
    """Each of an item's columns up to its salt, or of a vector and its item's salt.

    Redaction erases the salt, so that the digest left behind can't confirm a guess.
    """
    return [hashlib.sha256(x).digest()[:16] for x in map(msgpack.Packer().pack, contents)]


def likenesses(contents: Iterable[tuple[str, Sequence[str], bytes | None]]) -> list[int]:
    """Each of a text, its context and its image."""
    return [int.from_bytes(digest[:8], signed=True) for digest in digests(contents)]


def likeness_beside_redacted(text: str | None) -> int:
    """For a row of a redacted item's dialogue: its usual likeness hashes that text as context."""
    return likenesses([(text or "", (), b"redacted")])[0]


def tombstone(secret: bytes, content: str | bytes) -> int:
    """A redacted row's likeness. It is keyed, so that the project's file can't confirm a guess."""
    data = content.encode() if isinstance(content, str) else content
    mac = hmac.digest(secret, b"redacted " + data, "sha256")
    return int.from_bytes(_key_id(secret) + mac[:5], signed=True)


@cache
def _key_id(secret: bytes) -> bytes:
    return hmac.digest(secret, b"key id", "sha256")[:3]


class Items:
    """Reads only. Rows at or past the state's size belong to an import that has not finished."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, row: int) -> Item:
        found = self._db.execute("SELECT * FROM item_rows WHERE row = ?", [int(row)]).fetchall()
        if not found:
            raise LabelogError(f"Row {row} is missing from the project: run `labelog verify`.")
        return Item._make(found[0])

    def row_of(self, item_id: str, size: int) -> int:
        found = self.where("id", [item_id])
        if not found or found[0].row >= size:
            raise LabelogError(f"No item has the id {item_id!r}: ids are shown on the cards.")
        return found[0].row

    def where(self, column: str, values: Sequence[Any]) -> list[Item]:
        """The items that have one of the values in `row`, `id` or `likeness`, by row."""
        found = self._select("*", column, values)
        return sorted(map(Item._make, found))

    def take(self, rows: Sequence[int]) -> list[Item]:
        by_row = {item.row: item for item in self.where("row", rows)}
        return [by_row.get(row) or self[row] for row in rows]

    def with_content_of(self, item: Item, size: int) -> list[int]:
        """The rows with the same text or image, whatever their context."""
        column = "image" if item.image else "text"
        query = f"SELECT row FROM item_rows WHERE {column} = ? AND row < ? ORDER BY row"
        return [row for (row,) in self._db.execute(query, [item.image or item.text, size])]

    def tombstones(self, secret: bytes, redacted: Iterable[int]) -> dict[int, int]:
        """Per row that was redacted under this secret."""
        found = self._select("row, coalesce(likeness, 0)", "row", list(redacted))
        return {row: x for row, x in found if x.to_bytes(8, signed=True)[:3] == _key_id(secret)}

    def model_texts(self, rows: Sequence[int]) -> list[str]:
        """The texts as models get them."""
        by_row = dict(self._select("row, coalesce(masked, text, '')", "row", rows))
        return [by_row.get(row, "") for row in rows]

    def pages(self, start: int, stop: int) -> Iterator[list[Item]]:
        for first in range(start, stop, PAGE):
            query = "SELECT * FROM item_rows WHERE row >= ? AND row < ? ORDER BY row"
            yield list(map(Item._make, self._db.execute(query, [first, min(first + PAGE, stop)])))

    def _select(self, what: str, column: str, values: Sequence[Any]) -> Iterator[Any]:
        for start in range(0, len(values), PAGE):
            page = values[start : start + PAGE]
            query = f"SELECT {what} FROM item_rows WHERE {column} IN ({','.join('?' * len(page))})"
            yield from self._db.execute(query, page).fetchall()
