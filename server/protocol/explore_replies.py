"""What the server says of groups, pages and guidelines."""

from dataclasses import dataclass

from labelog.server.protocol.replies import Card, Match


@dataclass(frozen=True)
class Group:
    """Items that are alike."""

    terms: tuple[str, ...]
    size: int
    """An estimate, where only a sample was grouped."""
    item_ids: tuple[str, ...]
    """The most typical first."""
    typical: tuple[Match, ...] = ()
    """A few that show its range."""
    labels: tuple[str, ...] = ()
    """The labels that it already has items of, the most frequent first."""


@dataclass(frozen=True)
class Groups:
    groups: tuple[Group, ...]
    grouped: int
    whole: int
    """How many items the `grouped` ones stand for."""
    provisional: bool = False
    """Encoding is under way, so asking again will give better groups."""


@dataclass(frozen=True)
class Page:
    """Up to ten items, to be given one answer together."""

    question: str
    labels: tuple[str, ...]
    items: tuple[Card, ...]
    for_cards: tuple[str, ...] = ()
    """Of the ids asked for, those that need a card, such as a long text or a test answer."""
    rest: tuple[str, ...] = ()
    """Of the ids asked for, those that come after this page."""
    sure: bool = True
    """False once the model would be wrong so often that cards are quicker."""


@dataclass(frozen=True)
class Batch:
    labels: tuple[str, ...]
    item_ids: tuple[str, ...]


@dataclass(frozen=True)
class Split:
    """A label that was split, and its old items that wait, by the answer that they seem to need."""

    question: str
    label: str
    batches: tuple[Batch, ...]
    spent: bool
    """Every part has another name, and no item has this one any more."""


@dataclass(frozen=True)
class LabelGuide:
    name: str
    definition: str
    examples: tuple[Match, ...] = ()
    counter_examples: tuple[Match, ...] = ()


@dataclass(frozen=True)
class Guide:
    instructions: str
    labels: tuple[LabelGuide, ...]
