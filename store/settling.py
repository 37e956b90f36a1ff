"""What the fold's steps share: settling rows anew, and keeping the tally in step."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from labelog.store.answers import NONE
from labelog.store.question import Question
from labelog.store.state import State

_FEW_ROWS = 16


def number_of(state: State, name: str) -> int:
    return state.people.setdefault(name, len(state.people))


def mark_undoable(state: State, actor: str) -> None:
    state.actions.setdefault(actor, array("i")).append(state.seq)


def reopen(state: State) -> None:
    state.last_model_input = state.last_reopening = state.seq
    vars(state).pop("tally", None)
    settle_redacted(state)


def settle_redacted(state: State) -> None:
    for question in state.questions:
        gone = {x for x in state.redacted if state.redacted.issuperset(question.family(x).tolist())}
        changed, question.redacted = sorted(gone ^ question.redacted), gone
        settle(state, question, changed)


def settle(state: State, question: Question, rows: "list[int] | tuple[int, ...]") -> None:
    if len(rows) > _FEW_ROWS:
        vars(state).pop("tally", None)
    for row in rows:
        question.settle(row)
        recount(state, question, row)


def recount(state: State, question: Question, row: int) -> None:
    if "tally" in vars(state):
        state.tally.update(question.family(row))


def _settle_answers(state: State, question: Question, which: NDArray[np.bool_]) -> None:
    if rows := np.unique(question.answers.table["row"][which]).tolist():
        settle(state, question, rows)
        state.last_model_input = state.last_reopening = state.seq


def settle_labels(state: State, question: Question, labels: Iterable[int]) -> None:
    # Merged labels go wherever their heir goes.
    merged = (label.id for label in question.labels.all if label.merged_into is not None)
    touched, answers = {*labels, *merged}, question.answers
    choices = [number for number, each in enumerate(answers.choices) if touched.intersection(each)]
    if choices:
        _settle_answers(state, question, np.isin(answers.table["choice"], choices))


def set_due(state: State, due: set[int]) -> None:
    state.due = due
    for question in state.questions:
        question.due = set(due)
        table = question.answers.table
        _settle_answers(state, question, (table["choice"] == NONE) | (table["people"] > 1))
