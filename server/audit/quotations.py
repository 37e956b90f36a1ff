"""Where else a project holds the text of an item that is to be redacted."""

import re
from typing import NamedTuple

from labelog.store import events
from labelog.store.notes import note_text
from labelog.store.reader import Reader
from labelog.store.state import State

_RUN = 3
"""So many words in a row are a quotation."""
_LISTED = 5


class Quotations(NamedTuple):
    erasable: list[int]
    """Notes, as event numbers."""
    hideable: list[int]
    """Word labels and notes of format 1, which the hash chain holds."""
    lasting: list[str]
    """All that can't be erased, in words."""


class Passage:
    """A text that knows when another one quotes it."""

    def __init__(self, reader: Reader, text: str) -> None:
        self._reader, self._text, words = reader, text, _words(text)
        self._length = min(_RUN, len(words))
        self._runs, self._spaced = _runs(words, self._length), f" {' '.join(words)} "
        tokens = re.findall(r"\w[\w@.+-]*\w", text)
        self._names = {
            token
            for place, token in enumerate(tokens)
            if re.search(r"[\d@]", token) or (place and token[0].isupper())
        }

    def quoted_in(self, other: str) -> bool:
        """By a run of its words, or by a name, number or address that no other item has."""
        words = _words(other)
        spaced = f" {' '.join(words)} "
        shared = (name for name in self._names if f" {' '.join(_words(name))} " in spaced)
        return bool(self._runs & _runs(words, self._length)) or any(map(self._only_here, shared))

    def is_source_of(self, phrase: str) -> bool:
        words = _words(phrase)
        return bool(words) and f" {' '.join(words)} " in self._spaced and self._only_here(phrase)

    def _only_here(self, phrase: str) -> bool:
        query = "SELECT 1 FROM item_rows WHERE instr(lower(text), lower(?)) AND text != ? LIMIT 1"
        return not self._reader.scalar(query, phrase, self._text)


def quotations(reader: Reader, state: State, rows: list[int]) -> Quotations:
    text = reader.items[rows[0]].text or ""
    found, passage = Quotations([], [], []), Passage(reader, text)
    for seq, note in reader.every(events.ItemNoted).items():
        if seq in state.quotes or not (note.digest or note.note):
            continue
        if note.row in rows or passage.quoted_in(note_text(reader, state, seq)):
            (found.erasable if note.digest else found.hideable).append(seq)
            found.lasting.extend([f"the note of event {seq}"] * (not note.digest))
    for seq, labeled in reader.every(events.WordLabeled).items():
        if seq not in state.quotes and passage.is_source_of(labeled.word):
            found.hideable.append(seq)
            found.lasting.append(f"the word label “{labeled.word}” of event {seq}")
    found.lasting.extend(
        f"the label {label.name} of event {seq}"
        for seq, change in reader.every(events.LabelsChanged).items()
        for label in change.labels
        if passage.quoted_in(label.description)
        or any(map(passage.is_source_of, label.description.split(", ")))
    )
    wordings = state.instructions.wordings.items()
    found.lasting.extend(
        f"the instructions of event {x}" for x, y in wordings if passage.quoted_in(y)
    )
    query = "SELECT id FROM item_rows WHERE instr(text, ?) AND text != ? AND row < ? LIMIT ?"
    others = reader.db.execute(query, [text, text, state.size, _LISTED + 1]).fetchall()
    found.lasting.extend(f"the text of item {each!r}" for (each,) in others[:_LISTED])
    found.lasting.extend(["more items"] * (len(others) > _LISTED))
    return found


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(length)), strict=False))
