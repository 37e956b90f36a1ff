"""Many answers as one event."""

from collections.abc import Mapping
from typing import Any, Literal

from labelog.store import events
from labelog.store.codec import pack
from labelog.store.labels import Choice


def answers_added(
    question: int,
    source: Literal["import", "bulk", "combined", "adjudication"],
    answers: Mapping[int, Choice | None],
    test_rows: Any = (),
    annotator: str | None = None,
) -> events.AnswersAdded:
    choices = {choice: place for place, choice in enumerate(dict.fromkeys(answers.values()))}
    picks = [choices[choice] for choice in answers.values()]
    return events.AnswersAdded(
        question, source, pack([*answers]), pack(picks), tuple(choices), pack(test_rows), annotator
    )
