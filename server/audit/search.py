"""Finds items by their words or by their vectors."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.examples import Floats
from labelog.server.protocol.replies import Match
from labelog.server.views.entries import snippet
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

MOST_RESULTS = 10_000
_PAGE = 20_000
_ACCENTS = re.compile("[\u0300-\u036f]")


def with_words(reader: Reader, state: State, query: str) -> list[int]:
    """The distinct rows that hold every word, or "quoted phrase", in any case and accents."""
    wanted = [_plain(phrase or word) for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query)]
    if not wanted:
        raise LabelogError("There is nothing to search for: give a word or two.")
    rows = []
    for first in range(0, state.size, _PAGE):
        page = reader.db.execute(
            "SELECT row, text FROM item_rows WHERE row >= ? AND row < ? AND text NOTNULL",
            [first, min(first + _PAGE, state.size)],
        )
        found = [(row, _plain(text)) for row, text in page]
        for word in wanted:
            found = [each for each in found if word in each[1]]
        rows += [row for row, _ in found if state.original[row] == row]
    return rows


def nearest(reader: Reader, state: State, vector: Floats, limit: int) -> list[tuple[int, float]]:
    """Rows by their cosine to the vector, among those that are encoded."""
    rows = np.flatnonzero(state.features.encoded)
    cosines = np.empty(len(rows), np.float32)
    for start in range(0, len(rows), _PAGE):
        page = rows[start : start + _PAGE].tolist()
        vectors = reader.vectors.take(state.features.seq, page, len(vector)).astype(np.float32)
        lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(vector)
        cosines[start : start + _PAGE] = vectors @ vector / np.maximum(lengths, 1e-12)
    best = np.argsort(-cosines, kind="stable")[:limit]
    return list(zip(rows[best].tolist(), cosines[best].tolist(), strict=True))


def neighbors(reader: Reader, state: State, row: int, limit: int) -> list[tuple[int, float]]:
    row, encoder = int(state.original[row]), state.features.seq
    if not state.features.encoded[row]:
        raise LabelogError("That item has no vector yet: try again once encoding has finished.")
    (vector,) = reader.vectors.take(encoder, [row], reader.vectors.width(encoder))
    found = nearest(reader, state, vector.astype(np.float32), limit + 1)
    return [each for each in found if each[0] != row][:limit]


def matches(
    reader: Reader,
    question: Question,
    found: Iterable[tuple[int, str]],
    visible: Callable[[int], bool] = lambda person: True,
) -> tuple[Match, ...]:
    """Rows with a detail each, as list entries. `visible` says whose answers may be shown."""
    listed = []
    for row, detail in found:
        item, answer = reader.items[row], question.settled(row)
        labels = question.names(answer) if answer and visible(answer.person) else None
        listed.append(Match(item.id, snippet(item.text), question.asked.name, labels, detail))
    return tuple(listed)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
