"""What the server tells a client. Times are UTC, in ISO 8601."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["annotator", "admin"]


@dataclass(frozen=True)
class Recommendation:
    label: str
    probability: float


@dataclass(frozen=True)
class Suggestion:
    """What an outside model proposed."""

    source: str
    labels: tuple[str, ...]
    confidence: float | None = None


@dataclass(frozen=True)
class Card:
    """An item as offered to a person, for one question."""

    item_id: str
    text: str
    """For a table, a JSON object of the row's columns. For an image, its name."""
    question: str
    reason: str
    ticket: str
    """Goes back with the answer, so that the log records what was really shown."""
    recommendations: tuple[Recommendation, ...] = ()
    """Best first. A test card has none."""
    iteration: int = 0
    """The model that made the recommendations; with 0 they only follow the label counts."""
    test: bool = False
    """Blind and drawn at random: to score the model, or to check a goal."""
    shortlist: tuple[str, ...] = ()
    """For a test card among many labels: a few likely ones, in alphabetical order."""
    current: tuple[str, ...] | None = None
    """The answer that stands, when the card is up for correction or review."""
    votes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each person's answer, when an admin is to settle it."""
    context: tuple[str, ...] = ()
    """The earlier turns of the dialogue, oldest first."""
    image: bytes | None = None
    highlights: dict[str, str] = field(default_factory=dict)
    """Labeled words that occur in the text, each with its label."""
    suggestions: tuple[Suggestion, ...] = ()
    """A blind card has none."""
    parts: dict[str, str] = field(default_factory=dict)
    """The columns that `text` joins, by name, where there are several."""
    beside: dict[str, str] = field(default_factory=dict)
    """Other columns to show, which the model does not read."""
    marks: tuple[str, ...] = ()
    """Words of the text that speak for the first recommendation."""


@dataclass(frozen=True)
class Progress:
    """Counts of items. An item is labeled once every question has its answer."""

    items: int
    labeled: int
    skipped: int
    unlabeled: int
    disputed: int
    """Those of the unlabeled that wait for an admin."""


@dataclass(frozen=True)
class Entry:
    """An event, as a line of the conversation or of an item's history."""

    seq: int
    time: str
    actor: str
    type: str
    summary: str
    """What happened, in a few words, with the label names of that time."""
    item_id: str | None = None
    text: str | None = None
    """The start of the item's text."""
    question: str | None = None
    labels: tuple[str, ...] | None = None
    recommendations: tuple[Recommendation, ...] = ()
    reason: str | None = None
    iteration: int | None = None
    test: bool = False
    withdrawn: bool = False
    """It was later undone or reverted."""
    wording: dict[str, str] = field(default_factory=dict)
    """In an item's history: the instructions, under "", and its labels' definitions back then."""


@dataclass(frozen=True)
class Turn:
    """The reply to a key press: what was recorded, and what to show next."""

    card: Card | None
    """None when nothing is left for this person."""
    progress: Progress
    recorded: Entry | None = None
    undone: Entry | None = None
    own_skips: int = 0
    """With no card: how many items this person skipped and could bring back."""


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    iteration: int
    trained_on: int
    test_items: int
    enough: bool
    """False while there are too few test items for the numbers to mean anything."""
    measures: dict[str, Estimate] = field(default_factory=dict)
    """`accuracy` and `macro_f1`; also `micro_f1` or `coarse_accuracy` where they apply."""


@dataclass(frozen=True)
class LabelView:
    name: str
    count: int
    description: str = ""
    digit: int | None = None
    """The number of its key, for good, where the question has 30 labels or fewer."""


@dataclass(frozen=True)
class Screening:
    label: str
    found: int
    read: int
    since_last: int
    """How many were read since the last find."""


@dataclass(frozen=True)
class QuestionView:
    name: str
    labels: tuple[LabelView, ...]
    multi_label: bool = False
    tree: bool = False
    """Names are `parent/child`, and a parent alone is an answer too."""
    per: str = "item"
    """Asked once per `item`, `turn` or `dialogue`."""
    score: Score | None = None
    sources: tuple[str, ...] = ()
    """Where its suggestions come from."""
    estimate: float | None = None
    """Of the model's accuracy on the unanswered items: its confidence, corrected by the answers."""
    screening: Screening | None = None


@dataclass(frozen=True)
class Activity:
    """What goes on behind the cards."""

    doing: str = ""
    """Such as "downloading the encoder" or "encoding"; empty when idle."""
    done: int = 0
    whole: int = 0
    problems: tuple[str, ...] = ()
    """Things to tell the user once, such as an encoder that can't be had."""


@dataclass(frozen=True)
class GoalView:
    measure: Literal["accuracy", "recall"]
    target: float
    phase: Literal["teaching", "checking", "met"]
    sentence: str
    answers_left: int | None = None
    """A forecast; None until the model has made one."""
    other_goals: dict[str, int] = field(default_factory=dict)
    """About how many answers would be left with other targets."""
    warning: str = ""
    """What set the goal back, or makes it costly."""

    @property
    def met(self) -> bool:
        return self.phase == "met"


@dataclass(frozen=True)
class Share:
    label: str
    share: Estimate


@dataclass(frozen=True)
class Shares:
    """Each label's share of a pool, or of the items that have one value in a side column."""

    value: str | None
    items: int
    drawn: int
    """The randomly drawn answers that correct the model's counts."""
    shares: tuple[Share, ...]


@dataclass(frozen=True)
class Overview:
    project: str
    you: str
    role: Role
    kind: str
    """`text`, `table` or `image`."""
    progress: Progress
    questions: tuple[QuestionView, ...]
    events: int
    iteration: int
    selector: str
    model: str
    encoder: str | None
    activity: Activity = Activity()
    goal: GoalView | None = None
    provisional: bool = False
    """The ranking rests on part of the pool, or on an encoder that stands in."""
    file_mode: int = 0o666
    """The project file's permissions, which no file that is made from it should exceed."""


@dataclass(frozen=True)
class Point:
    labels: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    measure: str
    """What the points show: `estimate` until there are enough test items, a score, or `found`."""
    points: tuple[Point, ...]
    test_items: int
    outlook: str = ""
    """A sentence on whether the curve has leveled off, and what 100 more labels would bring."""


@dataclass(frozen=True)
class ClassScore:
    label: str
    test_items: int
    precision: Estimate | None
    recall: Estimate | None


@dataclass(frozen=True)
class Confusion:
    label: str
    mistaken_for: str
    count: int


@dataclass(frozen=True)
class SourceScore:
    """A source of suggestions, on the test answers that it has a suggestion for."""

    source: str
    score: Score
    confusions: tuple[Confusion, ...]


@dataclass(frozen=True)
class ScoreDetail:
    score: Score
    classes: tuple[ClassScore, ...]
    confusions: tuple[Confusion, ...]
    """Most frequent first."""
    sources: tuple[SourceScore, ...] = ()


@dataclass(frozen=True)
class Match:
    """An item in a list: a search result, a likely mistake, a dispute or a flagged item."""

    item_id: str
    text: str
    question: str
    labels: tuple[str, ...] | None = None
    """The answer that stands. An annotator sees only their own."""
    detail: str = ""
    instead: tuple[str, ...] | None = None
    """For a likely mistake, the answer that the others speak for."""


@dataclass(frozen=True)
class Matches:
    total: int
    items: tuple[Match, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """What a command did or, in a preview, would do."""

    message: str
    count: int = 0
    sample: tuple[Match, ...] = ()


@dataclass(frozen=True)
class Moment:
    """The project as it stood after one event."""

    seq: int
    time: str
    last_seq: int
    overview: Overview
    conversation: tuple[Entry, ...]
    charts: dict[str, Chart]
    mask: dict[str, str]
    """Per question, the first items' mask: `#` labeled, `t` test, `-` skipped, `.` unlabeled."""


@dataclass(frozen=True)
class Change:
    item_id: str
    text: str
    question: str
    before: tuple[str, ...] | None
    after: tuple[str, ...] | None


@dataclass(frozen=True)
class Difference:
    """Between two iterations. The lists are cut at the request's limit; the counts are whole."""

    answers_changed: int
    answers: tuple[Change, ...]
    predictions_compared: int
    predictions_flipped: int
    predictions: tuple[Change, ...]
    scores: dict[str, tuple[Score | None, Score | None]]
    note: str = ""


@dataclass(frozen=True)
class Prediction:
    labels: tuple[str, ...]
    confidence: float


@dataclass(frozen=True)
class Person:
    name: str
    role: Role
    answers: int
    removed: bool = False


@dataclass(frozen=True)
class Options:
    """What can be chosen on this server, each name with a line about it."""

    selectors: dict[str, str]
    models: dict[str, str]
    formats: tuple[str, ...]


@dataclass(frozen=True)
class ImportSummary:
    lines: tuple[str, ...]
    added: int = 0
    duplicates: int = 0
    known: int = 0
    conflicts: int = 0
    empty: int = 0
    answers: int = 0
    suggestions: int = 0
