"""The models' labels for every unsettled row, frozen for a check."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from labelog.server.dealing.checking import check_seed, in_bulk
from labelog.server.finishing.doubts import doubts_of, levels_of
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.store import events
from labelog.store.answers import Source
from labelog.store.codec import pack
from labelog.store.labels import Choice
from labelog.store.question import UNLABELED, Question
from labelog.store.state import State

Predict = Callable[[Question, Indices], Floats]
"""Gives a probability for each of the question's live labels."""
_BLOCK = 10_000


def freeze(
    state: State, predict: Predict, weights: tuple[float, ...], positive: int | None
) -> events.CheckStarted:
    unsettled = np.logical_or.reduce([question.verdicts() < 0 for question in state.questions])
    unsettled |= in_bulk(state)
    unsettled[list(state.redacted)] = False
    rows = np.flatnonzero(unsettled)
    levels, picks = bytearray(), [list[int]() for _ in state.questions]
    places: list[dict[Choice, int]] = [{} for _ in state.questions]
    for start in range(0, len(rows), _BLOCK):
        doubts, said = doubts_and_choices(state, predict, rows[start : start + _BLOCK], positive)
        levels += levels_of(doubts).tobytes()
        for picked, place, choices in zip(picks, places, said, strict=True):
            picked += [place.setdefault(choice, len(place)) for choice in choices]
    frozen = (events.Predictions(pack(x), tuple(y)) for x, y in zip(picks, places, strict=True))
    return events.CheckStarted(
        state.iteration,
        state.finish.attempts + 1,
        check_seed(state),
        pack(rows),
        bytes(levels),
        weights,
        tuple(frozen),
        positive,
    )


def doubts_and_choices(
    state: State, predict: Predict, rows: Indices, positive: int | None
) -> tuple[Floats, list[list[Choice]]]:
    """Each row's chance to be wrong in any question, and its labels in each."""
    sure, said = np.ones(len(rows)), []
    for question in state.questions:
        doubts, choices = predicted(question, predict(question, rows), positive)
        verdicts = question.verdicts(rows)
        for place in np.flatnonzero(verdicts >= 0).tolist():
            answer = question.answers[verdicts[place]]
            given = question.label_ids(answer.choice)
            if answer.source != Source.BULK:
                doubts[place] = 0
            elif positive is None and given != choices[place]:
                doubts[place] = 0.5
            choices[place] = given
        doubts[verdicts < UNLABELED] = 1  # Skipped or disputed.
        sure *= 1 - doubts
        said.append(choices)
    return 1 - sure, said


def predicted(
    question: Question, probabilities: Floats, positive: int | None
) -> tuple[Floats, list[Choice]]:
    """For recall, no row is predicted `positive`, and its doubt is the chance that it is."""
    ids, multi_label = [label.id for label in question.labels.live], question.asked.multi_label
    doubts = doubts_of(probabilities, multi_label)
    if positive is not None:
        column, probabilities = question.labels.class_index[positive], probabilities.copy()
        doubts, probabilities[:, column] = probabilities[:, column].copy(), -1
    decided = decide(probabilities, multi_label).tolist()
    return doubts, [tuple(compress(ids, each)) if multi_label else (ids[each],) for each in decided]
