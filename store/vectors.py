"""The vectors that models were trained on. Replay reads these, and never runs an encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from labelog.store.items import PAGE

STORED = np.dtype("<f2")


def to_bytes(vector: NDArray[Any]) -> bytes:
    return vector.astype(STORED).tobytes()


def from_bytes(stored: bytes) -> NDArray[np.float32]:
    return np.frombuffer(stored, STORED).astype(np.float32)


class Vectors:
    def __init__(self, db: Database) -> None:
        self._db = db

    def width(self, encoder: int) -> int:
        query = "SELECT length(vector) FROM vectors WHERE encoder = ? AND vector NOTNULL LIMIT 1"
        found = self._db.execute(query, [encoder]).fetchall()
        return int(found[0][0]) // STORED.itemsize if found else 0

    def stored(self, encoder: int, rows: Sequence[int]) -> dict[int, tuple[bytes | None, bytes]]:
        """Each row's vector and digest, for the rows that have any."""
        found = {}
        for start in range(0, len(rows), PAGE):
            page = rows[start : start + PAGE]
            query = (
                "SELECT row, vector, digest FROM vectors "
                f"WHERE encoder = ? AND row IN ({','.join('?' * len(page))})"
            )
            for row, vector, digest in self._db.execute(query, [encoder, *page]).fetchall():
                found[row] = (vector, digest)
        return found

    def take(self, encoder: int, rows: Sequence[int], width: int) -> NDArray[np.float16]:
        """One vector per row; zeros where there is none."""
        found, blank = self.stored(encoder, rows), bytes(width * STORED.itemsize)
        joined = b"".join(found[row][0] or blank if row in found else blank for row in rows)
        return np.frombuffer(joined, STORED).reshape(len(rows), width)
