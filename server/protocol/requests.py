"""What a client can ask. Each class is one POST route, and its docstring describes that route.

A `question` may be left out in a project that has only one.
"""

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar, get_args

from labelog.errors import LabelogError
from labelog.server.protocol import replies
from labelog.server.protocol.records import Layout
from labelog.server.protocol.replies import Entry, Matches, Outcome, Role, Turn

Reply = TypeVar("Reply")
ROUTES: list[type["Request[Any]"]] = []


@dataclass(frozen=True)
class Request(Generic[Reply]):
    path: ClassVar[str]
    role: ClassVar[Role]
    reply: ClassVar[Any]
    __pydantic_config__: ClassVar[Any] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "val_json_bytes": "base64",
    }

    # Routes are for admins unless they say otherwise, so that a new one starts out closed.
    def __init_subclass__(cls, path: str = "", role: Role = "admin") -> None:
        cls.path, cls.role = path, role
        (cls.reply,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        if path:
            ROUTES.append(cls)


@dataclass(frozen=True)
class GetOverview(Request[replies.Overview], path="/overview", role="annotator"):
    """The questions, counts and latest scores. `GET /updates` streams this as it changes."""


@dataclass(frozen=True)
class Next(Request[Turn], path="/next", role="annotator"):
    """The card to answer now; the same one until it is answered or skipped."""


@dataclass(frozen=True)
class Answer(Request[Turn], path="/answer", role="annotator"):
    """Records an answer, on disk before the reply. No labels means "none of these"."""

    ticket: str
    labels: tuple[str, ...]
    seconds: float | None = None


@dataclass(frozen=True)
class Skip(Request[Turn], path="/skip", role="annotator"):
    """Passes on a card. Other people may still get it."""

    ticket: str
    seconds: float | None = None


@dataclass(frozen=True)
class Undo(Request[Turn], path="/undo", role="annotator"):
    """Takes back your last action, and gives its card again if it had one."""


@dataclass(frozen=True)
class GetCard(Request[replies.Card], path="/card", role="annotator"):
    """A card for an item of your choice: to answer, correct, confirm or adjudicate it."""

    item_id: str
    question: str | None = None


@dataclass(frozen=True)
class Unskip(Request[Turn], path="/unskip", role="annotator"):
    """Brings back the items that you skipped."""


@dataclass(frozen=True)
class Release(Request[None], path="/release", role="annotator"):
    """Frees your card for other people."""


@dataclass(frozen=True)
class GetConversation(Request[tuple[Entry, ...]], path="/conversation", role="annotator"):
    """Your latest actions that still stand, oldest first."""

    limit: int = 30


@dataclass(frozen=True)
class GetChart(Request[replies.Chart], path="/chart", role="annotator"):
    """The score history."""

    question: str | None = None


@dataclass(frozen=True)
class GetScores(Request[replies.ScoreDetail], path="/scores", role="annotator"):
    """The latest model's score per label, and what it confuses."""

    question: str | None = None


@dataclass(frozen=True)
class Search(Request[Matches], path="/search", role="annotator"):
    """Items that hold all the words, are near them in meaning, or are near the item of that id."""

    query: str
    by: Literal["words", "meaning", "item"] = "words"
    question: str | None = None
    limit: int = 50


@dataclass(frozen=True)
class Note(Request[Outcome], path="/note", role="annotator"):
    """Leaves a note on an item, and sets or clears its flag."""

    item_id: str
    note: str = ""
    flag: bool | None = None


@dataclass(frozen=True)
class GetWords(Request[dict[str, tuple[str, ...]]], path="/words", role="annotator"):
    """Informative words and phrases, proposed per label."""

    question: str | None = None
    limit: int = 5


@dataclass(frozen=True)
class LabelWord(Request[Outcome], path="/word", role="annotator"):
    """Accepts or rejects a word or phrase as a sign of a label."""

    word: str
    label: str
    accepted: bool = True
    question: str | None = None


@dataclass(frozen=True)
class Predict(
    Request[tuple[dict[str, replies.Prediction], ...]], path="/predict", role="annotator"
):
    """Predictions for new texts, per question, from a model trained on every answer."""

    texts: tuple[str, ...]


@dataclass(frozen=True)
class DealTests(Request[Turn], path="/test", role="annotator"):
    """Makes your next `count` cards test cards."""

    count: int


@dataclass(frozen=True)
class GetShares(Request[tuple[replies.Shares, ...]], path="/shares", role="annotator"):
    """Each label's share of the whole pool, and then for each value of the side column `by`."""

    by: str | None = None
    question: str | None = None


@dataclass(frozen=True)
class SetGoal(Request[Outcome], path="/goal"):
    """Sets the accuracy or recall at which the project is finished. No target drops the goal."""

    target: float | None = None
    measure: Literal["accuracy", "recall"] = "accuracy"


@dataclass(frozen=True)
class AddLabels(Request[Outcome], path="/labels/add"):
    """Adds labels."""

    labels: tuple[str, ...]
    question: str | None = None


@dataclass(frozen=True)
class ChangeLabel(Request[Outcome], path="/labels/change"):
    """Renames a label `to` a new name, merges it `to` another, describes it or retires it."""

    change: Literal["rename", "merge", "describe", "retire"]
    label: str
    to: str = ""
    question: str | None = None


@dataclass(frozen=True)
class GetOptions(Request[replies.Options], path="/options"):
    """The selectors, models and export formats on offer."""


@dataclass(frozen=True)
class Configure(Request[Outcome], path="/configure"):
    """Changes the selector, the model or the encoder. What is left out stays as it is."""

    selector: str | None = None
    model: str | None = None
    encoder: str | None = None


@dataclass(frozen=True)
class Bulk(Request[Outcome], path="/bulk"):
    """Gives one answer to those of the items that have none, as one action."""

    item_ids: tuple[str, ...]
    labels: tuple[str, ...]
    question: str | None = None
    preview: bool = True


@dataclass(frozen=True)
class Review(Request[Matches], path="/review"):
    """Items that deserve a second look. Settle each with `/card` and `/answer`."""

    which: Literal["mistakes", "disputes", "flags"] = "mistakes"
    question: str | None = None
    limit: int = 50


@dataclass(frozen=True)
class GetMoment(Request[replies.Moment], path="/moment"):
    """The project as it was at an event, an iteration or a time; by default, now."""

    seq: int | None = None
    iteration: int | None = None
    time: str | None = None


@dataclass(frozen=True)
class Blame(Request[tuple[Entry, ...]], path="/blame"):
    """Everything that happened to one item, oldest first."""

    item_id: str


@dataclass(frozen=True)
class Diff(Request[replies.Difference], path="/diff"):
    """What changed between two iterations."""

    before: int
    after: int
    limit: int = 50


@dataclass(frozen=True)
class Revert(Request[Outcome], path="/revert"):
    """Withdraws the answers that match all the conditions given, as one action."""

    by: str | None = None
    since: str | None = None
    until: str | None = None
    seq: int | None = None
    preview: bool = True
    through: int | None = None
    """With `seq`: the last event of a range."""

    @staticmethod
    def events(typed: str) -> dict[str, int]:
        """The conditions for `120`, or for `120-160`."""
        if not (found := re.fullmatch(r"([1-9]\d{0,11})(?:-([1-9]\d{0,11}))?", typed)):
            raise LabelogError(f"{typed!r} names no events: give one, as 120, or a range: 120-160.")
        return {"seq": int(found[1])} | ({"through": int(found[2])} if found[2] else {})


@dataclass(frozen=True)
class Fork(Request[Outcome], path="/fork"):
    """Copies the project as it was at an iteration to a new file beside it."""

    iteration: int


@dataclass(frozen=True)
class Verify(Request[Outcome], path="/verify"):
    """Checks the chain, the items and the vectors, and gives the head hash."""


@dataclass(frozen=True)
class Redact(Request[Outcome], path="/redact"):
    """Erases an item's content for good, with that of its duplicates."""

    item_id: str
    reason: str = ""
    preview: bool = True


@dataclass(frozen=True)
class GetReport(Request[bytes], path="/report"):
    """The report, as one HTML page."""


@dataclass(frozen=True)
class Export(Request[bytes], path="/export"):
    """The labeled items, or all items, as a file of the given format."""

    format: str = "jsonl"
    iteration: int | None = None
    all: bool = False
    fill: float | None = None
    """Gives the unlabeled rest the model's label, where it is at least this sure."""


@dataclass(frozen=True)
class Train(Request[bytes], path="/train"):
    """A model file, trained on every answer."""


@dataclass(frozen=True)
class GetPeople(Request[tuple[replies.Person, ...]], path="/team"):
    """Everyone who was invited or has answered."""


@dataclass(frozen=True)
class Invite(Request[str], path="/team/invite"):
    """Gives a new token for a person. Any earlier token of theirs stops working."""

    name: str
    admin: bool = False


@dataclass(frozen=True)
class Revoke(Request[Outcome], path="/team/revoke"):
    """Ends a person's access. Their answers stay."""

    name: str


@dataclass(frozen=True)
class SetOverlap(Request[Outcome], path="/team/overlap"):
    """Sends a share of the items to several people; `agree` of them settle the answer."""

    share: float
    people: int = 2
    agree: int | None = None


@dataclass(frozen=True)
class CombineVotes(Request[Outcome], path="/team/combine"):
    """Settles items that have several votes, weighing each person by their reliability."""

    question: str | None = None
    preview: bool = True


@dataclass(frozen=True)
class GetReading(Request[dict[str, Any]], path="/import/reading"):
    """The options with which to read a file of that name and place."""

    name: str
    place: str = ""


@dataclass(frozen=True)
class Upload(Request[None], path="/import/upload"):
    """One part of an import, as `labelog add` sends it. Nothing is added yet."""

    upload: str
    part: int
    data: bytes
    """A slice of a msgpack stream: each source's records, and then a nil."""


@dataclass(frozen=True)
class Import(Request[replies.ImportSummary], path="/import"):
    """Adds the uploaded parts, all or nothing."""

    upload: str
    parts: int
    layouts: tuple[Layout, ...]
    ignore_labels: bool = False
    random_sample: bool = False
    dry_run: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    as_new: bool = False


@dataclass(frozen=True)
class AddTexts(Request[replies.ImportSummary], path="/items"):
    """Adds texts as new items."""

    texts: tuple[str, ...]
