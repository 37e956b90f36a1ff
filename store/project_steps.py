"""The fold's steps for items, labels, models and people."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from labelog.store import events
from labelog.store.codec import unpack
from labelog.store.question import Question
from labelog.store.settling import (
    mark_undoable,
    number_of,
    reopen,
    set_due,
    settle_labels,
    settle_redacted,
)
from labelog.store.state import Features, State


def _created(state: State, event: events.ProjectCreated, actor: str) -> None:
    state.project, state.uid = event, event.uid


def _forked(state: State, event: events.ProjectForked, actor: str) -> None:
    state.uid = event.uid


def _recovered(state: State, event: events.ProjectRecovered, actor: str) -> None:
    state.recovered.append(state.seq)


def _items_added(state: State, event: events.ItemsAdded, actor: str) -> None:
    first = state.size

    def extended(leaders: NDArray[np.int32], pairs: events.Packed) -> NDArray[np.int32]:
        leaders = np.concatenate([leaders, np.arange(first, first + event.count, dtype=np.int32)])
        rows, firsts = unpack(pairs).reshape(-1, 2).T
        leaders[rows] = firsts
        return leaders

    state.original = extended(state.original, event.duplicates)
    state.turn = extended(state.turn, event.turns)
    state.dialogue = extended(state.dialogue, event.dialogues)
    state.features.encoded = np.concatenate([state.features.encoded, np.zeros(event.count, bool)])
    for question in state.questions:
        question.add_rows(state.leaders(question.asked.per)[first:])
    reopen(state)


def _source_read(state: State, event: events.SourceRead, actor: str) -> None:
    state.sources.append(replace(event, rows=None, cells=()))  # Those grow with the file.


def _redacted(state: State, event: events.ItemRedacted, actor: str) -> None:
    state.redacted.update(event.rows)
    state.features.encoded[list(event.rows)] = False
    for row in event.rows:
        state.flags.pop(row, None)
        state.remarks.setdefault(row, []).append(state.seq)
    state.quotes.update(event.quotes)
    for question in state.questions:
        question.words = {seq: x for seq, x in question.words.items() if seq not in state.quotes}
    settle_redacted(state)
    state.last_model_input = state.seq


def _noted(state: State, event: events.ItemNoted, actor: str) -> None:
    state.remarks.setdefault(event.row, []).append(state.seq)
    if event.flag:
        state.flags[event.row] = state.seq
    elif event.flag is not None:
        state.flags.pop(event.row, None)


def _question_added(state: State, event: events.QuestionAdded, actor: str) -> None:
    question = Question(event, due=set(state.due))
    question.add_rows(state.leaders(event.per))
    state.questions.append(question)
    reopen(state)


def _labels_changed(state: State, event: events.LabelsChanged, actor: str) -> None:
    question = state.questions[event.question]
    question.labels.change(state.seq, event.labels)
    state.last_model_input = state.seq
    if event.change != "find":
        mark_undoable(state, actor)
    if event.change not in ("rename", "describe", "pin"):
        settle_labels(state, question, [label.id for label in event.labels])


def _instructed(state: State, event: events.InstructionsChanged, actor: str) -> None:
    state.instructions.wordings[state.seq] = event.text
    mark_undoable(state, actor)


def _word_labeled(state: State, event: events.WordLabeled, actor: str) -> None:
    state.questions[event.question].words[state.seq] = (event.word, event.label, event.accepted)
    state.last_model_input = state.seq
    mark_undoable(state, actor)


def _encoder_changed(state: State, event: events.EncoderChanged, actor: str) -> None:
    state.features = Features(state.seq, event.spec, np.zeros(state.size, bool))
    state.last_model_input = state.seq


def _encoder_pinned(state: State, event: events.EncoderPinned, actor: str) -> None:
    state.features.spec = event.spec


def _features_built(state: State, event: events.FeaturesBuilt, actor: str) -> None:
    state.features.encoded[unpack(event.rows)] = True
    if event.phrases:
        state.features.phrases.update(event.phrases)
        state.last_model_input = state.seq


def _selector_changed(state: State, event: events.SelectorChanged, actor: str) -> None:
    state.selector, state.sought = event, state.find_sought(event.name)


def _model_changed(state: State, event: events.ModelChanged, actor: str) -> None:
    state.model = event
    state.last_model_input = state.seq


def _model_upgraded(state: State, event: events.ModelUpgraded, actor: str) -> None:
    state.upgraded = state.seq


def _retrained(state: State, event: events.ModelRetrained, actor: str) -> None:
    state.retrains.append(state.seq)
    state.retrained = event


def _invited(state: State, event: events.PersonInvited, actor: str) -> None:
    state.roles[event.name] = event.role
    state.revoked.discard(event.name)
    if event.role == "annotator":
        set_due(state, state.due | {number_of(state, event.name)})


def _revoked(state: State, event: events.PersonRevoked, actor: str) -> None:
    state.revoked.add(event.name)
    set_due(state, state.due - {number_of(state, event.name)})


def _overlap_changed(state: State, event: events.OverlapChanged, actor: str) -> None:
    state.overlap = event


STEPS = (
    _created,
    _forked,
    _recovered,
    _items_added,
    _source_read,
    _redacted,
    _noted,
    _question_added,
    _labels_changed,
    _instructed,
    _word_labeled,
    _encoder_changed,
    _encoder_pinned,
    _features_built,
    _selector_changed,
    _model_changed,
    _model_upgraded,
    _retrained,
    _invited,
    _revoked,
    _overlap_changed,
)
