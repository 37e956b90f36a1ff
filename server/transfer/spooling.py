"""Records in chunks, for work that is done on many at once or that reads them more than once."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from labelog.server.protocol.records import Record

_CHUNK_ROWS = 20_000
_CHUNK_CHARACTERS = 32 * 2**20


def chunks(records: Iterator[Record]) -> Iterator[list[Record]]:
    """The last may be empty."""
    chunk: list[Record] = []
    filled = 0
    for record in records:
        chunk.append(record)
        filled += len(record.image or record.text or "")
        if record.fields or record.context:
            filled += len(str(record.fields)) + sum(map(len, record.context))
        if len(chunk) == _CHUNK_ROWS or filled > _CHUNK_CHARACTERS:
            yield chunk
            chunk, filled = [], 0
    yield chunk


@contextmanager
def spooled(records: Iterator[Record]) -> Iterator[Callable[[], Iterator[list[Record]]]]:
    """Gives a function that starts the chunks over, from a file that only this process has."""
    with TemporaryFile() as file:
        count = 0
        for chunk in chunks(records):
            pickle.dump(chunk, file)
            count += 1

        def again() -> Iterator[list[Record]]:
            file.seek(0)
            return (pickle.load(file) for _ in range(count))

        yield again
