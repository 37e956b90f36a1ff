"""Turns of a dialogue: the context of each, and its sentences."""

import re
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from labelog.server.formats import column_names
from labelog.server.formats.columns import Columns
from labelog.server.formats.roles import Roles
from labelog.server.formats.sheets import Cells, Rows, string
from labelog.server.protocol.records import Layout, Record

CONTEXT_TURNS = 3
CONTEXT_CHARACTERS = 500
_OPEN_DIALOGUES = 10_000

_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’»)\]]*\s+|[。！？][」』”）]*\s*|\n\s*""")
_ABBREVIATION = re.compile(
    r"\b(mrs?|ms|dra?|prof|st|sra?|srta|uds?|mme|vs|e\.g|i\.e|[b-hj-z]|[ap] ?\. ?m) ?\.\s+$", re.I
)


def in_order(rows: Rows, roles: Roles, columns: Columns, layout: Layout) -> Rows:
    """Feeds list the newest first. Without ids a row is known by its place, and can't move."""
    column, dialogue = column_names.find(columns.all, column_names.TIME) or "", roles.dialogue or ""
    if not column and roles.id and {*columns.values(dialogue)} <= {*columns.values(roles.id)}:
        column = roles.id  # A thread goes by its first post's id, and ids rise with time.
    firsts: dict[str, int] = {}

    def place(cells: Cells) -> tuple[int, float]:
        name, time = string(cells.get(dialogue)), _seconds(string(cells.get(column)))
        return firsts.setdefault(name, len(firsts)), time

    places = [place(cells) for cells in columns.sample if column and string(cells.get(dialogue))]
    if sorted(places) == sorted(places, key=lambda each: each[0]):
        return rows
    if roles.id:
        layout.guess(f"Each dialogue's turns were put in the order of {column!r}.")
        return iter(sorted(rows, key=lambda row: place(row[1])))
    layout.guess(f"The rows are not in the order of {column!r}; sort them to have dialogues.")
    roles.dialogue = None
    return rows


def _seconds(time: str) -> float:
    from email.utils import parsedate_to_datetime

    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            return float(time) if time.replace(".", "").isdecimal() else parse(time).timestamp()
    return 0


def with_context(records: Iterator[Record]) -> Iterator[Record]:
    """Gives each turn the ones before it, also where dialogues are interleaved."""
    recent: OrderedDict[str, tuple[str, ...]] = OrderedDict()
    for record in records:
        if record.dialogue is None or record.text is None:
            yield record
            continue
        context = recent.pop(record.dialogue, ())
        recent[record.dialogue] = _followed_by(context, record.text)
        if len(recent) > _OPEN_DIALOGUES:
            recent.popitem(last=False)
        yield record._replace(context=record.context or context)


def in_sentences(records: Iterator[Record], file_name: str) -> Iterator[Record]:
    """A record for each sentence, with its turn's votes and the earlier sentences as context."""
    for number, record in enumerate(records, 1):
        if record.text is None:
            yield record
            continue
        turn = record.id or f"{file_name}:{number}"
        fields, context = {**record.fields, "source_id": turn}, record.context
        for index, text in enumerate(sentences(record.text), 1):
            own_id = record.id and f"{turn}.{index}"
            yield record._replace(id=own_id, text=text, fields=fields, context=context, turn=turn)
            context = _followed_by(context, text)


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        sentence, rest = text[start : end.end()], text[end.end() : end.end() + 1]
        goes_on = rest in tuple(".!?,") or _ABBREVIATION.search(sentence[-16:])
        if not goes_on and any(map(str.isalpha, sentence)):
            found.append(sentence.strip())
            start = end.end()
    if found and not any(map(str.isalnum, text[start:])):
        return [*found[:-1], f"{found[-1]} {text[start:]}".strip()]
    return [*found, text[start:].strip()]


def _followed_by(context: tuple[str, ...], turn: str) -> tuple[str, ...]:
    if len(turn) > CONTEXT_CHARACTERS:
        turn = "…" + turn[1 - CONTEXT_CHARACTERS :]
    return (*context, turn)[-CONTEXT_TURNS:]
