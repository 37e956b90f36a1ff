"""Finds items by their words or by their vectors."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.examples import Flags, Floats
from labelog.server.protocol.replies import Match
from labelog.server.views.entries import snippet
from labelog.store import naming
from labelog.store.answers import NONE
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

MOST_RESULTS = 10_000
_PAGE = 20_000
_TERM = re.compile(r'(?:("[^"]+"|[^\s":]+):(?=\S))?(?:"([^"]+)"|(\S+))')
_ACCENTS = re.compile("[\u0300-\u036f]")


def with_words(
    reader: Reader, state: State, question: Question, query: str, only_of: str | None = None
) -> list[int]:
    """The distinct rows that hold every word, or "quoted phrase", in any case and accents.

    `label:NAME`, `by:PERSON` and `COLUMN:VALUE` narrow them down. Someone who may see `only_of`
    their own answers can filter by those alone, and by the columns that cards show.
    """
    columns = {
        name.casefold(): name
        for source in state.sources
        for name in (*source.show_columns, *(() if only_of else source.columns))
    }
    terms, wanted, cells = _TERM.findall(query), list[str](), dict[str, str]()
    if not terms:
        raise LabelogError("There is nothing to search for: give a word or two.")
    allowed = state.original == np.arange(state.size)
    for prefix, phrase, word in terms:
        key, value = prefix.strip('"').casefold(), phrase or word
        if key in ("label", "by"):
            allowed &= _answered(state, question, key, value, only_of)
        elif key in columns:
            cells[columns[key]] = _plain(value)
        else:
            wanted.append(_plain(f"{prefix}:{value}" if prefix else value))
    rows = []
    for first in range(0, state.size, _PAGE):
        page = reader.db.execute(
            f"SELECT row, text, {'fields' if cells else 'NULL'} FROM item_rows "
            "WHERE row >= ? AND row < ? AND text NOTNULL",
            [first, min(first + _PAGE, state.size)],
        )
        found = [(row, _plain(text), fields) for row, text, fields in page]
        for word in wanted:
            found = [each for each in found if word in each[1]]
        rows += [row for row, _, fields in found if allowed[row] and _has(fields, cells)]
    return rows


def _answered(state: State, question: Question, key: str, value: str, only_of: str | None) -> Flags:
    """Per row: whether it has that label, or an answer by that person."""
    if key == "label":
        answers = question.settling_with(naming.label_id(question, value))
    elif value not in state.people or only_of not in (None, value):
        whom = "your own name" if only_of else "a name from /team"
        raise LabelogError(f"There are no answers by {value!r} to search: give {whom}.")
    else:
        answers = question.answers.table
        stands = ~answers["withdrawn"] & (answers["choice"] != NONE)
        answers = answers[stands & (answers["person"] == state.people[value])]
    if only_of:
        answers = answers[answers["person"] == state.people.get(only_of, NONE)]
    return np.isin(np.arange(state.size), state.original[answers["row"]])


def _has(fields: str | None, cells: dict[str, str]) -> bool:
    row = json.loads(fields) if fields else {}
    return all(_plain(str(row.get(name, ""))) == value for name, value in cells.items())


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
