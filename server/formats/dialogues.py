"""Turns of a dialogue: the context of each, and its sentences."""

import re
from collections import OrderedDict
from collections.abc import Iterator

from labelog.server.protocol.records import Record

CONTEXT_TURNS = 3
CONTEXT_CHARACTERS = 500
_OPEN_DIALOGUES = 10_000

_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’»)\]]*\s+|[。！？][」』”）]*\s*|\n\s*""")
_ABBREVIATION = re.compile(
    r"\b(mrs?|ms|dra?|prof|st|sra?|srta|uds?|mme|vs|e\.g|i\.e|[b-hj-z]|[ap] ?\. ?m) ?\.\s+$", re.I
)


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
