"""What changed between two iterations: answers, predictions and scores."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit.replay import Past
from labelog.server.learning.examples import Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.protocol.replies import Change, Difference
from labelog.server.views.entries import snippet
from labelog.server.views.moments import state_at
from labelog.server.views.overview import recorded_score
from labelog.store.question import Question
from labelog.store.reader import Reader

Names = tuple[str, ...] | None
Found = tuple[int, str, Names, Names]


def difference(reader: Reader, before: int, after: int, limit: int) -> Difference:
    """Predictions are compared on the earlier model's reference pool, which is a fair sample."""
    before, after = sorted((before, after))
    (old, old_retrain), (new, new_retrain) = state_at(reader, before), state_at(reader, after)
    answers: list[Found] = []
    flips: list[Found] = []
    compared, note = 0, ""
    for number, question in enumerate(new.questions):
        earlier = old.questions[number] if number < len(old.questions) else None
        answers += _changed_answers(earlier, question)
        if earlier is None:
            continue
        first, second = (
            Past(reader, old, earlier, old_retrain),
            Past(reader, new, question, new_retrain),
        )
        rows = first.dataset.pool
        try:
            pairs = zip(_predicted(first, rows), _predicted(second, rows), strict=True)
        except LabelogError as error:
            note = f"Predictions were not compared. {error}"
            continue
        compared += len(rows)
        # A label that was only renamed or merged flips nothing.
        today = question.labels
        flips += [
            (row, question.asked.name, was, now)
            for row, (was, now) in zip(rows.tolist(), pairs, strict=True)
            if {today.by_name.get(name) for name in was} != {today.by_name[name] for name in now}
        ]
    scores = {
        each.asked.name: (recorded_score(old_retrain, at), recorded_score(new_retrain, at))
        for at, each in enumerate(new.questions)
    }

    def shown(found: list[Found]) -> tuple[Change, ...]:
        items = ((reader.items[row], rest) for row, *rest in islice(found, max(limit, 0)))
        return tuple(Change(item.id, snippet(item.text), *rest) for item, rest in items)  # type: ignore[arg-type]

    return Difference(
        len(answers), shown(answers), compared, len(flips), shown(flips), scores, note
    )


def _changed_answers(old: Question | None, new: Question) -> Iterator[Found]:
    was, now = np.full(len(new.own), -1, np.int32), new.choice_per_row()
    if old:
        was[: len(old.own)] = old.choice_per_row()
    choices = new.answers.choices
    for row in np.flatnonzero(np.maximum(was, -1) != np.maximum(now, -1)).tolist():
        before = old.labels.names(choices[was[row]]) if old and was[row] >= 0 else None
        after = new.labels.names(choices[now[row]]) if now[row] >= 0 else None
        yield row, new.asked.name, before, after


def _predicted(past: Past, rows: Indices) -> list[tuple[str, ...]]:
    dataset = past.dataset
    decided = decide(past.model.predict_proba(dataset.rows(rows)), dataset.multi_label)
    indices = map(np.flatnonzero, decided) if dataset.multi_label else decided[:, None]
    return [tuple(dataset.classes[index] for index in each if index >= 0) for each in indices]
