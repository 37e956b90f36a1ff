"""The requests for finding labels, changing one's mind, pages and guidelines."""

from dataclasses import dataclass
from typing import Literal

from labelog.server.protocol.explore_replies import Groups, Guide, Page, Split
from labelog.server.protocol.replies import Matches, Outcome, Turn
from labelog.server.protocol.requests import Request

PAGE_ITEMS = 10


@dataclass(frozen=True)
class Explore(Request[Groups], path="/explore"):
    """Groups a sample of the pool, the given items, or the items of a label.

    What the labels don't cover comes first. With `thorough`, missing vectors are made, and up to
    20,000 items are placed.
    """

    groups: int | None = None
    item_ids: tuple[str, ...] = ()
    label: str | None = None
    question: str | None = None
    thorough: bool = False


@dataclass(frozen=True)
class NamedGroup:
    name: str
    item_ids: tuple[str, ...]
    terms: tuple[str, ...] = ()


@dataclass(frozen=True)
class NameGroups(Request[Outcome], path="/labels/groups"):
    """Makes labels of groups, which may be the parts of the label `split`. It answers no item."""

    groups: tuple[NamedGroup, ...]
    split: str | None = None
    question: str | None = None


@dataclass(frozen=True)
class GetSplits(Request[tuple[Split, ...]], path="/labels/splits"):
    """The splits that are not finished."""


@dataclass(frozen=True)
class GetItems(Request[Matches], path="/items/list"):
    """The items of these ids, such as a group's, with their answers."""

    item_ids: tuple[str, ...]
    question: str | None = None


@dataclass(frozen=True)
class GetLabelItems(Request[Matches], path="/labels/items"):
    """The items that have a label, the least typical first."""

    label: str
    question: str | None = None
    limit: int = 50


@dataclass(frozen=True)
class GetPage(Request[Page], path="/page", role="annotator"):
    """A page of the given items, or else of those to which the model gives one answer."""

    labels: tuple[str, ...] | None = None
    item_ids: tuple[str, ...] = ()
    question: str | None = None
    again: bool = False
    """Also those of the given items that have an answer. For admins."""


@dataclass(frozen=True)
class AnswerPage(Request[Turn], path="/page/answer", role="annotator"):
    """Gives one answer to the items of a page that stayed ticked, as one action."""

    tickets: tuple[str, ...]
    labels: tuple[str, ...]
    unticked: tuple[str, ...] = ()
    """The tickets of the others."""
    seconds: float | None = None


@dataclass(frozen=True)
class GetGuide(Request[Guide], path="/guide", role="annotator"):
    """The project's instructions, and each label's definition and examples."""

    question: str | None = None


@dataclass(frozen=True)
class Instruct(Request[Outcome], path="/guide/instructions"):
    """Replaces the project's instructions."""

    text: str


@dataclass(frozen=True)
class Pin(Request[Outcome], path="/guide/pin"):
    """Pins an item to a label as an example or a counter-example, or unpins it."""

    item_id: str
    label: str
    kind: Literal["example", "counter-example", "neither"] = "example"
    question: str | None = None
