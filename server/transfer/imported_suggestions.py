"""Stores what outside models suggested. A suggestion never adds a label."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from labelog.server.transfer.findings import Findings
from labelog.server.transfer.label_tables import Suggestions
from labelog.store import events, naming
from labelog.store.batches import suggestions_added
from labelog.store.labels import Choice, LabelSet
from labelog.store.question import Question
from labelog.wording import shortened

_NAMED = 5


def suggestion_events(
    question: Question,
    labels: LabelSet,
    leaders: np.ndarray,
    by_source: dict[str, Suggestions],
    found: Findings,
) -> Iterator[events.Event]:
    """`labels` are the question's once the import has added its own."""
    for source, given in by_source.items():
        by_item = {int(leaders[row]): each for row, each in given.items()}
        suggested, left_out = resolve_suggestions(question, labels, source, by_item)
        found.notes += left_out
        if new := {
            x: each for x, each in suggested.items() if not _had(question, source, x, *each)
        }:
            found.counts["suggestions"] += len(new)
            yield suggestions_added(question.asked.question, naming.clean(source, "source"), new)


def resolve_suggestions(
    question: Question, labels: LabelSet, source: str, given: Suggestions
) -> tuple[dict[int, tuple[Choice, float | None]], list[str]]:
    """Each row's label ids and confidence, and a note if some names are no label."""
    suggested: dict[int, tuple[Choice, float | None]] = {}
    unknown: Counter[str] = Counter()
    for row, (names, confidence) in given.items():
        if not question.asked.multi_label:
            names = ("|".join(names),)
        ids = {name: naming.find_label(labels, name) for name in names}
        unknown.update(name for name, label in ids.items() if label is None)
        choice = tuple(sorted({label for label in ids.values() if label is not None}))
        if (choice or not names) and row not in question.redacted:
            suggested[row] = choice, confidence
    if not unknown:
        return suggested, []
    named = [f"{shortened(name)!r} ({count:,})" for name, count in unknown.most_common(_NAMED)]
    listed = ", ".join(named) + ", …" * (len(unknown) > _NAMED)
    return suggested, [
        f"Left out what {source!r} suggests that is no label: {listed}. To keep it, add those "
        "labels and then the suggestions again."
    ]


def _had(question: Question, source: str, row: int, choice: Choice, sure: float | None) -> bool:
    """Also if it was withdrawn since."""
    shelved = [each for name, each in question.shelved.values() if name == source]
    for each in filter(None, [question.suggestions.get(source), *reversed(shelved)]):
        if row < len(each.choice) and each.choice[row] >= 0:
            had = question.labels.resolve(question.answers.choices[each.choice[row]])
            return had == choice and each.confidence[row].tobytes() == np.array(sure, "f").tobytes()
    return False
