"""Everything that can happen to a project. The names and fields here are the file format.

Events point at items by row, and at questions and labels by number: none of these ever shifts.
A field of type `Packed` holds little-endian 32-bit integers.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Packed = bytes
Role = Literal["annotator", "admin"]
Scope = Literal["item", "turn", "dialogue"]
ACTOR = "labelog"
"""Who the log says retrains, encodes and draws."""


@dataclass(frozen=True)
class Event:
    pass


class Logged(NamedTuple):
    """An event with its place in the log."""

    seq: int
    time: str
    actor: str
    event: Event
    hash: bytes


@dataclass(frozen=True)
class ProjectCreated(Event):
    uid: str
    kind: str
    seed: int
    test_share: float
    masking: dict[str, Any] | None = None


@dataclass(frozen=True)
class ProjectForked(Event):
    uid: str
    iteration: int
    parent_head: bytes


@dataclass(frozen=True)
class ProjectRecovered(Event):
    """The file went on without its -wal file, so events may have been lost before this one."""


@dataclass(frozen=True)
class ItemsAdded(Event):
    """`count` more rows. The last three fields hold pairs: a row, and the first row like it."""

    count: int
    digest: bytes
    duplicates: Packed = b""
    turns: Packed = b""
    dialogues: Packed = b""


@dataclass(frozen=True)
class SourceRead(Event):
    """Closes an import: the items and answers from row `first` on came from this file."""

    name: str
    sha256: str
    first: int
    count: int
    columns: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    """The flags that it was read with, for when it has grown."""
    text_columns: tuple[str, ...] = ()
    show_columns: tuple[str, ...] = ()
    place: str = ""
    """A digest of the file's path."""
    rows: Packed | None = None
    """The row that each of the file's rows stands for; None in format 1."""
    cells: tuple[tuple[Any, ...], ...] = ()
    """What it said, applied or not: a column, an annotator, rows, picks and label names each."""


@dataclass(frozen=True)
class ItemRedacted(Event):
    rows: tuple[int, ...]
    reason: str = ""
    quotes: tuple[int, ...] = ()
    """The notes and word labels that went with the rows, as event numbers."""
    seals: tuple[tuple[int, int, bytes], ...] = ()
    """New digests for rows that had quoted them: a row, an encoder or 0 for the item, a digest."""


@dataclass(frozen=True)
class ItemNoted(Event):
    row: int
    note: str = ""
    """Only in format 1. Since then the text is in `note_rows`, where it can be erased."""
    flag: bool | None = None
    digest: bytes = b""
    """Of that text and its salt."""


@dataclass(frozen=True)
class QuestionAdded(Event):
    question: int
    name: str
    multi_label: bool = False
    tree: bool = False
    per: Scope = "item"
    fold_under: float = 0.0


@dataclass(frozen=True)
class Label:
    id: int
    name: str
    description: str = ""
    merged_into: int | None = None
    retired: bool = False
    examples: tuple[int, ...] = ()
    counter_examples: tuple[int, ...] = ()
    """Pinned rows."""
    group: Packed = b""
    """The rows of the group that it was named for. They are not answers."""
    split_from: int | None = None
    parts: tuple[int, ...] = ()
    split_after: int = 0
    """Its answers up to this event are to be asked again, as one of its `parts`."""


@dataclass(frozen=True)
class LabelsChanged(Event):
    """Carries each label that it touches, whole, as it is from now on."""

    question: int
    change: Literal["add", "find", "rename", "merge", "describe", "retire", "split", "pin"]
    """`find` adds labels that came with an import or an answer, and is no action to undo."""
    labels: tuple[Label, ...]


@dataclass(frozen=True)
class InstructionsChanged(Event):
    text: str


@dataclass(frozen=True)
class WordLabeled(Event):
    question: int
    word: str
    label: int
    accepted: bool


@dataclass(frozen=True)
class CardEvent(Event):
    """What a person did with a card, and what that card showed them."""

    row: int
    question: int
    labels: tuple[int, ...] | None
    reason: str = ""
    recommended: tuple[tuple[int, float], ...] = ()
    iteration: int = 0
    seconds: float | None = None
    test: bool = False
    people: int = 1
    """How many people are to see the item."""
    agree: int = 1
    """How many of them must give the same answer to settle it."""
    check: bool = False
    """A blind card that a goal's check drew."""


@dataclass(frozen=True)
class ItemLabeled(CardEvent):
    pass


@dataclass(frozen=True)
class ItemSkipped(CardEvent):
    """Its `labels` are None."""


@dataclass(frozen=True)
class ItemAdjudicated(CardEvent):
    """An admin's last word, which outranks every vote."""


@dataclass(frozen=True)
class AnswersAdded(Event):
    """Answers that came from no card. Row `rows[i]` gets `choices[picks[i]]`; None is a skip."""

    question: int
    source: Literal["import", "bulk", "combined", "adjudication", "page"]
    rows: Packed
    picks: Packed
    choices: tuple[tuple[int, ...] | None, ...]
    test_rows: Packed = b""
    annotator: str | None = None
    final_rows: Packed = b""
    """For a page, as are the fields below: the rows on which it is an admin's last word."""
    unticked: Packed = b""
    iteration: int = 0
    """The model that proposed the page, if one did."""
    seconds: float | None = None


@dataclass(frozen=True)
class AnswersDrawn(Event):
    """The test draw reached rows that had been answered out of turn. They are test items now."""

    question: int
    rows: Packed


@dataclass(frozen=True)
class SuggestionsAdded(Event):
    """An outside model's labels: row `rows[i]` gets `choices[picks[i]]`. They are never answers."""

    question: int
    source: str
    rows: Packed
    picks: Packed
    choices: tuple[tuple[int, ...], ...]
    confidences: bytes
    """Little-endian 32-bit floats; NaN where the source gave none."""


@dataclass(frozen=True)
class SuggestionsWithdrawn(Event):
    question: int
    source: str


@dataclass(frozen=True)
class ActionUndone(Event):
    target: int


@dataclass(frozen=True)
class AnswersReverted(Event):
    """Withdraws the answers or skips of the events numbered in `targets`."""

    targets: Packed
    summary: str


@dataclass(frozen=True)
class EncoderChanged(Event):
    spec: dict[str, Any] | None


@dataclass(frozen=True)
class EncoderPinned(Event):
    """The current encoder's spec, with the revision and the digest of the weights that loaded."""

    spec: dict[str, Any]


@dataclass(frozen=True)
class FeaturesBuilt(Event):
    """Vectors from the encoder that event number `encoder` chose, for rows and for phrases."""

    encoder: int
    rows: Packed
    digest: bytes
    phrases: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class SelectorChanged(Event):
    name: str
    ranks_reserved: bool = False


@dataclass(frozen=True)
class ModelChanged(Event):
    name: str
    """With any settings, as in `logistic,C=10`."""


@dataclass(frozen=True)
class ModelUpgraded(Event):
    """From here on the project trains a later version of its model."""

    name: str
    version: int


@dataclass(frozen=True)
class Fit:
    """One question's part in a retrain."""

    question: int
    model: dict[str, Any]
    """Its name, version and every parameter."""
    trained_on: int
    masks: bytes
    """A digest of the mask and the test mask."""
    score: dict[str, Any] | None
    probes: Packed
    fingerprint: bytes
    """The highest probability for each row in `probes`, as little-endian 32-bit floats."""
    guesses: Packed
    """The class that has it."""
    selector_choice: str | None = None
    estimate: float | None = None
    """Of its accuracy on the unanswered items."""
    sought: int | None = None
    """The label that a screening selector looked for."""


@dataclass(frozen=True)
class ModelRetrained(Event):
    iteration: int
    seen: int
    """The last event that the models knew of."""
    seed: int
    encoder: int | None
    """The event that chose the encoder whose vectors were used; None for word features alone."""
    pool: int
    """How many unlabeled rows the models had for reference."""
    fits: tuple[Fit, ...]
    libraries: dict[str, str]
    script: bool = False
    """A user's own program trained it, on features that only that program has."""
    pooled: bool = False
    """Whether a turn or a dialogue was one example. In format 1 each of its rows was."""


@dataclass(frozen=True)
class GoalSet(Event):
    measure: Literal["accuracy", "recall"]
    target: float | None
    """None drops the goal."""


@dataclass(frozen=True)
class Predictions:
    """For one question: the check's row number `i` gets `choices[picks[i]]`."""

    picks: Packed
    choices: tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class CheckStarted(Event):
    """Freezes the predictions for every unsettled row. The draws follow from these fields."""

    iteration: int
    attempt: int
    seed: int
    rows: Packed
    levels: bytes
    """Per row, the model's doubt."""
    weights: tuple[float, ...]
    """Per level of doubt, its relative chance to be drawn."""
    predictions: tuple[Predictions, ...]
    positive: int | None = None
    """For recall, the label to be found."""


@dataclass(frozen=True)
class CheckAbandoned(Event):
    """Teaching is the shorter way after all. Each draw's level, and whether it was wrong."""

    levels: bytes
    wrong: bytes


@dataclass(frozen=True)
class GoalMet(Event):
    """From here on, the rows that have no answer have the check's predictions as their labels."""

    drawn: Packed
    """The draws that the bound rests on, in order."""
    wrong: int
    """How many of those were wrong or skipped."""
    errors: int
    """The bound on the errors among the rows that nobody saw."""
    guaranteed: float
    counts: tuple[int, ...]
    """The items answered, skipped and left to the model, and the positives found."""


@dataclass(frozen=True)
class PersonInvited(Event):
    name: str
    role: Role


@dataclass(frozen=True)
class PersonRevoked(Event):
    name: str


@dataclass(frozen=True)
class OverlapChanged(Event):
    share: float
    people: int
    agree: int
