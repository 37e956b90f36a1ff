"""Stores what outside models suggested in a file. A suggestion never adds a label."""

from collections.abc import Iterator

import numpy as np

from labelog.server.transfer.findings import Findings
from labelog.server.transfer.label_tables import Suggestions
from labelog.store import events, naming
from labelog.store.batches import suggestions_added
from labelog.store.labels import Choice, LabelSet
from labelog.store.question import Question
from labelog.wording import counted


def suggestion_events(
    question: Question,
    labels: LabelSet,
    leaders: np.ndarray,
    by_source: dict[str, Suggestions],
    found: Findings,
) -> Iterator[events.Event]:
    """`labels` are the question's once the import has added its own."""
    for source, given in by_source.items():
        suggested: dict[int, tuple[Choice, float | None]] = {}
        unfit: list[str] = []
        for row, (names, confidence) in given.items():
            ids = [x for name in names if (x := naming.find_label(labels, name)) is not None]
            if len(ids) == len(names) and (len(ids) == 1 or question.asked.multi_label):
                suggested[int(leaders[row])] = tuple(sorted(set(ids))), confidence
            else:
                unfit.append("|".join(names))
        if unfit:
            found.notes.append(
                f"Left out {counted(len(unfit), 'suggestion')} of {source!r} that no label fits "
                f"({', '.join(map(repr, list(dict.fromkeys(unfit))[:5]))}): add the labels, and "
                "then the file again."
            )
        if new := {
            x: each for x, each in suggested.items() if not _had(question, source, x, *each)
        }:
            found.counts["suggestions"] += len(new)
            yield suggestions_added(question.asked.question, naming.clean(source, "source"), new)


def _had(question: Question, source: str, row: int, choice: Choice, sure: float | None) -> bool:
    """Also if it was withdrawn since."""
    shelved = [each for name, each in question.shelved.values() if name == source]
    for each in filter(None, [question.suggestions.get(source), *reversed(shelved)]):
        if row < len(each.choice) and each.choice[row] >= 0:
            had = question.labels.resolve(question.answers.choices[each.choice[row]])
            return had == choice and each.confidence[row].tobytes() == np.array(sure, "f").tobytes()
    return False
