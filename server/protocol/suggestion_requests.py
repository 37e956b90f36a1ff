"""The requests for an outside model's suggestions, with their replies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from labelog.server.protocol.replies import Outcome
from labelog.server.protocol.requests import Request


@dataclass(frozen=True)
class ItemSuggestion:
    item_id: str
    labels: tuple[str, ...]
    confidence: float | None = None
    """From 0 to 1."""


@dataclass(frozen=True)
class AddSuggestions(Request[Outcome], path="/suggestions/add"):
    """Stores what a source suggests. A label that the project lacks is reported, and not added."""

    source: str
    suggestions: tuple[ItemSuggestion, ...]
    question: str | None = None

    @classmethod
    def of(
        cls,
        source: str,
        labels: Mapping[str, str | Iterable[str]],
        confidences: Mapping[str, float],
        question: str | None,
    ) -> Self:
        """Both mappings are by item id."""
        suggestions = (
            ItemSuggestion(
                str(item),
                (str(said),) if isinstance(said, str) else tuple(map(str, said)),
                float(confidences[item]) if item in confidences else None,
            )
            for item, said in labels.items()
        )
        return cls(source, tuple(suggestions), question)


@dataclass(frozen=True)
class WithdrawSuggestions(Request[Outcome], path="/suggestions/withdraw"):
    """Takes back all that a source has suggested, as one action."""

    source: str
    question: str | None = None


@dataclass(frozen=True)
class Planned:
    item_id: str
    similar: tuple[str, ...]
    """The ids of the answered items that are most like it, the closest last."""


@dataclass(frozen=True)
class Plan:
    left: int
    """All the items that have no suggestion from the source."""
    items: tuple[Planned, ...]


@dataclass(frozen=True)
class PlanSuggestions(Request[Plan], path="/suggestions/plan"):
    """The next items for a source to label: at random, or if `selective` those that teach most."""

    source: str
    count: int = 100
    selective: bool = False
    skip: tuple[str, ...] = ()
    question: str | None = None


@dataclass(frozen=True)
class Passage:
    """An item as it may leave the machine: masked where the project masks."""

    text: str
    context: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class LabelMaterial:
    name: str
    definition: str = ""
    examples: tuple[Passage, ...] = ()
    counter_examples: tuple[Passage, ...] = ()


@dataclass(frozen=True)
class PromptMaterial:
    question: str
    multi_label: bool
    instructions: str
    labels: tuple[LabelMaterial, ...]
    examples: tuple[Passage, ...]
    item: Passage


@dataclass(frozen=True)
class GetPromptMaterial(Request[PromptMaterial | None], path="/suggestions/prompt"):
    """What a prompt for one item is made of, with no test answer; nothing if it was redacted."""

    item_id: str
    similar: tuple[str, ...] = ()
    question: str | None = None
