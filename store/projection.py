"""What an event says in plain columns, for the SQL views. A function of the event alone."""

import json
from collections.abc import Iterable
from typing import Any

from labelog.store import events
from labelog.store.codec import unpack

TABLES = {
    "batch_rows": 2,
    "question_rows": 3,
    "label_rows": 6,
    "answer_rows": 7,
    "withdrawal_rows": 2,
    "drawn_rows": 3,
}
"""Each table, with its number of columns."""


def project(
    seq: int, actor: str, event: events.Event, items: int
) -> tuple[str, Iterable[tuple[Any, ...]]] | None:
    """The table that the event adds rows to, and those rows. `items` counts those before it."""
    match event:
        case events.CardEvent():
            source = "adjudication" if isinstance(event, events.ItemAdjudicated) else "person"
            given = (source, _listed(event.labels), int(event.test))
            return "answer_rows", [(seq, event.row, event.question, actor, *given)]
        case events.AnswersAdded():
            choices = [_listed(choice) for choice in event.choices]
            who = event.annotator if event.source == "import" else actor
            pairs = zip(unpack(event.rows).tolist(), unpack(event.picks).tolist(), strict=True)
            tests = set(unpack(event.test_rows).tolist())
            return "answer_rows", (
                (seq, row, event.question, who, event.source, choices[pick], int(row in tests))
                for row, pick in pairs
            )
        case events.AnswersDrawn():
            return "drawn_rows", [(seq, event.question, x) for x in unpack(event.rows).tolist()]
        case events.ItemsAdded():
            return "batch_rows", [(seq, items + event.count)]
        case events.QuestionAdded():
            return "question_rows", [(seq, event.question, event.name)]
        case events.LabelsChanged():
            return "label_rows", [
                (seq, event.question, label.id, label.name, label.merged_into, int(label.retired))
                for label in event.labels
            ]
        case events.ActionUndone():
            return "withdrawal_rows", [(seq, event.target)]
        case events.AnswersReverted():
            return "withdrawal_rows", [(seq, target) for target in unpack(event.targets).tolist()]
    return None


def _listed(labels: tuple[int, ...] | None) -> str | None:
    return None if labels is None else json.dumps(labels)
