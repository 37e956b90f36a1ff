"""What every reader gives and every writer takes."""

import json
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


class Suggestion(NamedTuple):
    """An outside model's labels for a row. Never an answer."""

    question: str
    source: str
    labels: tuple[str, ...]
    confidence: float | None = None


class Record(NamedTuple):
    """One row of a source.

    `fields` are the source's other columns. Several text columns are joined as `text`, and are
    in `fields` too. A table row's `text` is a JSON object of its features' values; see
    `table_cells`. An image's is its name, and `image` holds it as a small PNG or JPEG. `text` is
    None in a file of bare votes, whose rows point at items by `id`.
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
    paper: tuple[str, ...] = ()
    """Keys from the DOI, and from title and year. Rows that share one are the same paper."""
    suggestions: tuple[Suggestion, ...] = ()
    verdicts: tuple[Vote, ...] = ()
    """In a labelog export, each label cell (None if blank), with its source as the annotator."""


def table_cells(text: str, fields: dict[str, Any]) -> dict[str, Any]:
    """A table row as its source spelled it: `fields` has `1.50` where `text` has its value."""
    return {name: fields.get(name, value) for name, value in json.loads(text).items()}


@dataclass(frozen=True)
class ReadOptions:
    """The flags that settle how a file is read; None leaves the choice to the reader."""

    format: str | None = None
    encoding: str | None = None
    kind: Kind | None = None
    text_column: str | tuple[str, ...] | None = None
    show_columns: tuple[str, ...] = ()
    id_column: str | None = None
    label_columns: tuple[str, ...] = ()
    one_hot: tuple[str, ...] = ()
    """Columns of 0 and 1 that are the labels of one question."""
    unlabeled: str | None = None
    """What a label cell holds where there is no answer, such as -1."""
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
    suggestion_columns: tuple[str, ...] = ()
    confidence_columns: tuple[str, ...] = ()
    """The first belongs to the first suggestion column, and so on."""
    label_names: tuple[str, ...] = ()
    """The usual question's labels in order, which name the places of a one-hot list."""
    known_text: tuple[str, ...] = ()
    """The text columns of the project or the model, taken if the file has them all."""
    known_aside: tuple[str, ...] = ()
    """Columns that the project keeps beside its texts, and that so join no text unasked."""

    @property
    def text_columns(self) -> tuple[str, ...]:
        named = self.text_column or ()
        return (named,) if isinstance(named, str) else tuple(named)


@dataclass
class Layout:
    """How a source was read. The reader may add to it until its records are exhausted."""

    name: str
    sha256: str
    format: str
    kind: Kind = "text"
    encoding: str | None = None
    text_columns: tuple[str, ...] = ()
    show_columns: tuple[str, ...] = ()
    """Keys of `fields` for the card to show."""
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
    guessed: bool = False
    """Whether the reader chose among readings, so that a person should see the first item."""
    place: str = ""
    """A digest of the file's path."""
    exported_at: str = ""
    """The log's head when labelog exported to that path."""
    beside_columns: tuple[str, ...] = ()
    """Keys of `fields` that a person would read. Rows that differ there are no duplicates."""

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes += (sentence,)

    def guess(self, sentence: str) -> None:
        self.guessed = True
        self.note(sentence)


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
    notes: tuple[str, ...] = ()
    flagged: bool = False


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
    notes: bool = False
    """Whether to write the rows' notes and flags."""
    by_model: bool = False
    """Whether to repeat the model's labels in a column, by which a correction is later known."""


@dataclass
class Written:
    """What an export did, for its summary."""

    format: str
    rows: int = 0
    guarded: int = 0
    """CSV cells that got an apostrophe, so that a spreadsheet won't run them."""
    notes: tuple[str, ...] = ()
    """What the format could not hold, and which columns were renamed, a sentence each."""
