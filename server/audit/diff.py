"""What changed between two iterations: answers, predictions and scores."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit.replay import Past, RebuildError
from labelog.server.learning.examples import Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import decide, score
from labelog.server.protocol.replies import Change, Difference, Score
from labelog.server.views.entries import snippet
from labelog.server.views.moments import state_at
from labelog.server.views.overview import recorded_score, score_view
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
    compared, notes = 0, list[str]()
    scores: dict[str, tuple[Score | None, Score | None]] = {}
    for number, question in enumerate(new.questions):
        earlier = old.questions[number] if number < len(old.questions) else None
        answers += _changed_answers(earlier, question)
        name = question.asked.name
        scores[name] = None, recorded_score(new_retrain, number)
        if earlier is None:
            continue
        pasts = Past(reader, old, earlier, old_retrain), Past(reader, new, question, new_retrain)
        try:
            rebuilt = [past.rebuild() for past in pasts]
            for past, each in zip(pasts, rebuilt, strict=True):
                if each.redacted:
                    notes.append(past.explain(each))
                elif not each.matches:
                    raise RebuildError(past.explain(each))
        except LabelogError as error:
            notes.append(f"Predictions and scores were not compared. {error}")
            continue
        first, second = (each.learner for each in rebuilt)
        rows, today = first.dataset.pool, question.labels
        compared += len(rows)
        # A label that was only renamed or merged flips nothing.
        flips += [
            (row, name, was, now)
            for row, was, now in zip(
                rows.tolist(), _names(first, rows), _names(second, rows), strict=True
            )
            if {today.by_name.get(name) for name in was} != {today.by_name[name] for name in now}
        ]
        scores[name] = _scores(pasts, (first, second), earlier, question)

    def shown(found: list[Found]) -> tuple[Change, ...]:
        items = ((reader.items[row], rest) for row, *rest in islice(found, max(limit, 0)))
        return tuple(Change(item.id, snippet(item.text), *rest) for item, rest in items)  # type: ignore[arg-type]

    return Difference(
        len(answers),
        shown(answers),
        compared,
        len(flips),
        shown(flips),
        scores,
        " ".join(dict.fromkeys(notes)),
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


def _names(learner: ActiveLearner, rows: Indices) -> list[tuple[str, ...]]:
    dataset = learner.dataset
    decided = decide(learner.predict_proba(dataset.rows(rows)), dataset.multi_label)
    indices = map(np.flatnonzero, decided) if dataset.multi_label else decided[:, None]
    return [tuple(dataset.classes[index] for index in each if index >= 0) for each in indices]


def _scores(
    pasts: tuple[Past, Past],
    learners: tuple[ActiveLearner, ActiveLearner],
    old: Question,
    new: Question,
) -> tuple[Score, Score]:
    """Both on the later test answers, but for any that the earlier model had trained on."""
    earlier, later = (learner.dataset for learner in learners)
    rows = np.setdiff1d(later.get_test_indices(), earlier.get_train_indices())
    rows = rows[rows < len(earlier)]
    onto = np.zeros((len(earlier.classes), len(later.classes)))
    for index, label in enumerate(old.labels.live):
        if (heir := new.labels.heir(label.id)) is not None:
            onto[index, new.labels.class_index[heir]] = 1
    was, now = (learner.predict_proba(learner.dataset.rows(rows)) for learner in learners)
    before, after = (
        score_view(
            past.iteration,
            past.fit.trained_on,
            asdict(score(later.targets(rows), given, later.classes)),
        )
        for past, given in zip(pasts, (was @ onto, now), strict=True)
    )
    return before, after
