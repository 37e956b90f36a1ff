"""What every reader gives and every writer takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kind = Literal["text", "table", "image"]
Progress = Callable[[float, float], None]
"""Takes the work done and the whole; a whole of 0 means unknown."""


class Vote(NamedTuple):
    """One existing answer. `labels` is None for a skip, and empty for "none of these"."""

    question: str
    labels: tuple[str, ...] | None
    annotator: str | None = None


class Record(NamedTuple):
    """One row of a source.

    A table row's `text` is a JSON object of its feature columns. An image's is its name, and
    `image` holds it as a small PNG or JPEG. `text` is None in a file of bare votes, whose rows
    point at items by `id`. `fields` are the source's other columns.
    """

    id: str | None
    text: str | None
    fields: dict[str, Any]
    votes: tuple[Vote, ...] = ()
    context: tuple[str, ...] = ()
    dialogue: str | None = None
    turn: str | None = None
    """The same for all sentences that were split from one source row."""
    image: bytes | None = None


@dataclass(frozen=True)
class ReadOptions:
    """The flags that settle how a file is read; None leaves the choice to the reader."""

    format: str | None = None
    encoding: str | None = None
    kind: Kind | None = None
    text_column: str | None = None
    id_column: str | None = None
    label_columns: tuple[str, ...] = ()
    annotator_column: str | None = None
    dialogue_column: str | None = None
    multi_label: tuple[str, ...] = ()
    """The questions that take several labels; the reader also finds them by itself."""
    split_sentences: bool = False
    image_shape: tuple[int, ...] | None = None
    empty_is_none: bool = False
    """An empty label cell says "none of these", and not "not answered"."""
    label_separator: str = "|"
    delimiter: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None


@dataclass
class Layout:
    """How a source was read. The reader may add to it until its records are exhausted."""

    name: str
    sha256: str
    format: str
    kind: Kind = "text"
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    annotator_column: str | None = None
    dialogue_column: str | None = None
    columns: tuple[str, ...] = ()
    """The keys of the records' `fields`, in the source's order."""
    questions: tuple[str, ...] = ()
    multi_label: tuple[str, ...] = ()
    empty: int = 0
    """Rows left out because their text is empty."""
    notes: tuple[str, ...] = ()
    """Anything else that the import's summary should say, a sentence each."""

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes += (sentence,)


class Source(NamedTuple):
    layout: Layout
    records: Iterator[Record]


class Given(NamedTuple):
    """An item's answer to one question, as exported."""

    labels: tuple[str, ...]
    source: Literal["person", "import", "bulk", "model"]
    confidence: float | None = None


class Row(NamedTuple):
    """One item on its way out. A question with no answer is absent from `answers`."""

    id: str
    text: str
    fields: dict[str, Any]
    answers: dict[str, Given]
    votes: tuple[Vote, ...] = ()
    context: tuple[str, ...] = ()


@dataclass(frozen=True)
class Heading:
    """What a writer must know before the first row."""

    questions: tuple[str, ...]
    multi_label: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    kind: Kind = "text"
    votes: bool = False
    confidence: bool = False
    context: bool = False
    """Whether any row has earlier turns."""


@dataclass
class Written:
    """What an export did, for its summary."""

    format: str
    rows: int = 0
    guarded: int = 0
    """CSV cells that got an apostrophe, so that a spreadsheet won't run them."""
    notes: tuple[str, ...] = ()
    """What the format could not hold, and which columns were renamed, a sentence each."""
