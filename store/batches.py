"""Many answers, or many suggestions, as one event."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from labelog.store import events
from labelog.store.codec import pack
from labelog.store.labels import Choice


def answers_added(
    question: int,
    source: Literal["import", "bulk", "combined", "adjudication", "page"],
    answers: Mapping[int, Choice | None],
    test_rows: Any = (),
    annotator: str | None = None,
) -> events.AnswersAdded:
    choices = {choice: place for place, choice in enumerate(dict.fromkeys(answers.values()))}
    picks = [choices[choice] for choice in answers.values()]
    return events.AnswersAdded(
        question, source, pack([*answers]), pack(picks), tuple(choices), pack(test_rows), annotator
    )


def suggestions_added(
    question: int, source: str, suggested: Mapping[int, tuple[Choice, float | None]]
) -> events.SuggestionsAdded:
    """`suggested` has each row's label ids and confidence."""
    given = [choice for choice, _ in suggested.values()]
    choices = {choice: place for place, choice in enumerate(dict.fromkeys(given))}
    confidences = np.array([sure for _, sure in suggested.values()], "<f4").tobytes()
    picks = pack([choices[choice] for choice in given])
    return events.SuggestionsAdded(
        question, source, pack([*suggested]), picks, tuple(choices), confidences
    )
