"""The labels that a card offers, their keys, and finding one by typing."""

import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from labelog.server.protocol.replies import Card, QuestionView

DIGITS = "123456789"
LEADER = "."
"""Comes before a letter that is a key. A letter alone finds a label by its name."""
KEYS = (*DIGITS, *(LEADER + letter for letter in string.ascii_lowercase))


@dataclass(frozen=True)
class Choice:
    label: str
    key: str = ""
    probability: float | None = None
    note: str = ""


def choices_for(card: Card, question: QuestionView, rows: int) -> list[Choice]:
    """Every label, likeliest first. Without lasting keys, `rows` or a shortlist get a digit."""
    names = [label.name for label in question.labels]
    voted = [name for labels in card.votes.values() for name in labels]
    ranked = [recommendation.label for recommendation in card.recommendations]
    known = dict.fromkeys([*names, *(_parents(names) if question.tree else ())])
    leading = (*(card.current or ()), *voted, *ranked, *card.shortlist)
    order = list(dict.fromkeys([*(name for name in leading if name in known), *known]))
    keys = lasting_keys(question) or dict(
        zip(order[: max(len(card.shortlist), rows)], DIGITS, strict=False)
    )
    # A model that was trained on the standing answer would only repeat it, and sway a judge.
    has_odds = card.iteration and card.current is None and not card.votes
    odds = {r.label: r.probability for r in card.recommendations} if has_odds else {}
    descriptions = {label.name: label.description for label in question.labels}
    return [
        Choice(
            name,
            keys.get(name, ""),
            odds.get(name),
            _standing(card, name) or descriptions.get(name, ""),
        )
        for name in order
    ]


def lasting_keys(question: QuestionView) -> dict[str, str]:
    """The labels that keep their keys and their places, in the order of those."""
    names = [label.name for label in question.labels]
    if not question.multi_label and all(re.fullmatch("[0-9]", name) for name in names):
        return {name: name for name in sorted(names)}  # Pressing 7 must not answer "6".
    numbered = sorted((label.digit, label.name) for label in question.labels if label.digit)
    return {name: KEYS[number - 1] for number, name in numbered}


def _parents(names: Iterable[str]) -> list[str]:
    return [name[: slash.start()] for name in names for slash in re.finditer("(?<=.)/", name)]


def _standing(card: Card, name: str) -> str:
    voters = [person for person, labels in card.votes.items() if name in labels]
    return ", ".join(["current"] * (name in (card.current or ())) + voters)


def find(typed: str, names: Sequence[str]) -> list[str]:
    """The names that match, closest first; equally close ones stay in the order given."""
    ranks = {name: rank for name in names if (rank := _closeness(typed, name)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def _closeness(typed: str, name: str) -> int | None:
    query, words = _words(typed), _words(name)
    squeezed, whole = "".join(query), "".join(words)
    if name == typed.strip():
        return 0
    if not query:  # Nothing was typed, or only punctuation.
        return 2 if typed.strip() in name else None
    if query == words:
        return 1
    if whole.startswith(squeezed) or all(any(w.startswith(q) for w in words) for q in query):
        return 2
    if "".join(word[0] for word in words).startswith(squeezed):
        return 3
    if all(part in whole for part in query):
        return 4
    letters = iter(whole)
    return 5 if whole[:1] == squeezed[0] and all(c in letters for c in squeezed) else None


@lru_cache(maxsize=20_000)
def _words(name: str) -> list[str]:
    """Without case or accents, and split at punctuation and inside camelCase."""
    spaced = unicodedata.normalize("NFKD", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return re.findall(r"[^\W_]+", "".join(c for c in spaced if not unicodedata.combining(c)))
