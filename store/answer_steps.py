"""The fold's steps for answers and suggestions, and for taking them back."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from labelog.store import events
from labelog.store.answers import MOST_PEOPLE, NONE, Answer, Source
from labelog.store.codec import unpack
from labelog.store.question import SKIPPED
from labelog.store.settling import mark_undoable, number_of, recount, set_due, settle, settle_labels
from labelog.store.state import State


def _card_answered(state: State, event: events.CardEvent, actor: str) -> None:
    question, row = state.questions[event.question], event.row
    answers, person = question.answers, number_of(state, actor)
    final = isinstance(event, events.ItemAdjudicated)
    if not final and person not in state.due and actor not in state.revoked:
        set_due(state, state.due | {person})
    if not _cards_on(state, row):
        state.cards += 1
        state.test_cards += event.test
        state.cards_since_test = 0 if event.test else state.cards_since_test + 1
        state.ranked_cards += state.selector.ranks_reserved
    answers.grow(1)[0] = (
        state.seq,
        row,
        person,
        answers.number(event.labels),
        Source.ADJUDICATION if final else Source.PERSON,
        event.test or row in question.drawn,
        event.people,
        event.agree,
        event.recommended[0][0] if event.recommended and event.iteration else NONE,
        event.recommended[0][1] if event.recommended else 0.0,
        event.seconds or 0.0,
        False,
        answers.latest[row],
    )
    alone = answers.latest.item(row) == NONE and event.people == 1 and row not in question.redacted
    answers.latest[row] = len(answers.table) - 1
    if alone and event.labels is not None:  # Most answers are, and replay spends its time here.
        question.own[row] = len(answers.table) - 1
        recount(state, question, row)
    else:
        settle(state, question, (row,))
    mark_undoable(state, actor)
    state.last_model_input = state.seq


def _answers_added(state: State, event: events.AnswersAdded, actor: str) -> None:
    question = state.questions[event.question]
    answers, rows = question.answers, unpack(event.rows)
    imported = event.source == "import"
    indices = np.arange(len(answers.table), len(answers.table) + len(rows), dtype=np.int32)
    added = answers.grow(len(rows))
    added["seq"], added["row"], added["source"] = state.seq, rows, Source[event.source.upper()]
    added["source"][np.isin(rows, unpack(event.final_rows))] = Source.ADJUDICATION
    added["person"] = number_of(state, (event.annotator or "") if imported else actor)
    added["choice"] = np.array([answers.number(each) for each in event.choices])[
        unpack(event.picks)
    ]
    added["test"] = np.isin(rows, np.union1d(unpack(event.test_rows), list(question.drawn)))
    added["people"], added["agree"], added["guess"] = 1, 1, NONE
    if event.source == "combined":
        added["people"] = [min(len(question.standing(row).votes), MOST_PEOPLE) for row in rows]
    added["previous"] = answers.latest[rows]
    answers.latest[rows] = indices
    # A row's only answer settles it, and a large import is nothing but those.
    alone = (
        (added["previous"] == NONE) & (added["choice"] != NONE) & (question.own[rows] != SKIPPED)
    )
    question.own[rows[alone]] = indices[alone]
    vars(state).pop("tally", None)
    settle(state, question, rows[~alone].tolist())
    state.last_model_input = state.seq
    if not imported:
        mark_undoable(state, actor)


def _answers_drawn(state: State, event: events.AnswersDrawn, actor: str) -> None:
    question, rows = state.questions[event.question], unpack(event.rows)
    question.drawn.update(rows.tolist())
    question.answers.table["test"][np.isin(question.answers.table["row"], rows)] = True
    state.last_model_input = state.seq


def _suggested(state: State, event: events.SuggestionsAdded, actor: str) -> None:
    question = state.questions[event.question]
    suggested, rows = question.source(event.source), question.leader[unpack(event.rows)]
    numbers = np.array([question.answers.number(choice) for choice in event.choices])
    suggested.choice[rows] = numbers[unpack(event.picks)]
    suggested.confidence[rows] = np.frombuffer(event.confidences, "<f4")
    state.last_model_input = state.seq


def _suggestions_withdrawn(state: State, event: events.SuggestionsWithdrawn, actor: str) -> None:
    question = state.questions[event.question]
    question.shelved[state.seq] = (event.source, question.suggestions.pop(event.source))
    state.last_model_input = state.seq
    mark_undoable(state, actor)


def _undone(state: State, event: events.ActionUndone, actor: str) -> None:
    actions = state.actions[actor]
    del actions[next(at for at in reversed(range(len(actions))) if actions[at] == event.target)]
    if event.target in state.reverts:
        _withdraw(state, unpack(state.reverts.pop(event.target)).tolist(), False)
        state.last_revert = state.seq
    _withdraw(state, [event.target], True)
    state.instructions.undo(event.target, state.seq)
    for question in state.questions:
        question.words.pop(event.target, None)
        if shelved := question.shelved.pop(event.target, None):
            question.source(shelved[0]).fill_from(shelved[1])
        if touched := question.labels.undo(event.target, state.seq):
            settle_labels(state, question, touched)


def _reverted(state: State, event: events.AnswersReverted, actor: str) -> None:
    state.reverts[state.seq], state.last_revert = event.targets, state.seq
    _withdraw(state, unpack(event.targets).tolist(), True)
    mark_undoable(state, actor)


def _cards_on(state: State, row: int) -> list[Answer]:
    given = (answer for each in state.questions for _, answer in each.answers.on(row))
    return [answer for answer in given if answer.source == Source.PERSON and not answer.withdrawn]


def _count_cards(state: State, rows: Iterable[int], sign: int) -> None:
    for cards in filter(None, (_cards_on(state, row) for row in rows)):
        state.cards += sign
        drawn = any(cards[0].row in question.drawn for question in state.questions)
        state.test_cards += sign * (min(cards).test and not drawn)


def _withdraw(state: State, seqs: list[int], withdrawn: bool) -> None:
    if withdrawn:
        state.withdrawn.update(seqs)
    else:
        state.withdrawn.difference_update(seqs)
    for question in state.questions:
        table = question.answers.table
        which: Any = question.answers.of_event(seqs[0])
        if len(seqs) > 1:
            which = np.isin(table["seq"], seqs)
        carded = set(table["row"][which][table["source"][which] == Source.PERSON].tolist())
        _count_cards(state, carded, -1)
        table["withdrawn"][which] = withdrawn
        _count_cards(state, carded, 1)
        settle(state, question, np.unique(table["row"][which]).tolist())
    state.last_model_input = state.last_reopening = state.seq


STEPS = (
    _card_answered,
    _answers_added,
    _answers_drawn,
    _suggested,
    _suggestions_withdrawn,
    _undone,
    _reverted,
)
