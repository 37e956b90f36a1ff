"""The fold's steps for goals, and what voids a check or a guarantee."""

from array import array

import numpy as np

from labelog.store import events
from labelog.store.answers import NONE
from labelog.store.codec import unpack
from labelog.store.labels import LabelSet
from labelog.store.state import State


def _goal_set(state: State, event: events.GoalSet, actor: str) -> None:
    finish = state.finish
    _unmeet(state, "")
    # The bound is on the errors, so a check serves any target of its measure.
    if event.target is None or (finish.goal and finish.goal.measure != event.measure):
        finish.check = None
    finish.goal = None if event.target is None else event
    finish.set_by, finish.changed, finish.setback = actor, state.seq, ""


def _check_started(state: State, event: events.CheckStarted, actor: str) -> None:
    finish = state.finish
    finish.check, finish.attempts, finish.setback = event, event.attempt, ""
    finish.started = finish.changed = state.seq
    finish.checks += 1


def _check_abandoned(state: State, event: events.CheckAbandoned, actor: str) -> None:
    state.finish.abandoned = event
    _void(state, "the check found too many errors")


def _goal_met(state: State, event: events.GoalMet, actor: str) -> None:
    finish = state.finish
    finish.met, finish.setback = event, ""
    finish.met_at = finish.changed = state.seq
    state.actions.setdefault(finish.set_by, array("i")).append(state.seq)


STEPS = (_goal_set, _check_started, _check_abandoned, _goal_met)


def follow(state: State, event: events.Event) -> None:
    """After the event's own step, while there is a goal."""
    finish = state.finish
    if isinstance(event, events.ActionUndone) and finish.met and event.target == finish.met_at:
        _goal_set(state, events.GoalSet("accuracy", None), "")
    elif cause := _voiding(state, event):
        _void(state, cause)
    elif finish.met and _changes_an_answer(state, event):
        _unmeet(state, "an answer changed")  # The same check goes on, and may still hold.


def _voiding(state: State, event: events.Event) -> str:
    match event:
        case events.ItemsAdded() if event.count:
            return "items were added"
        case events.AnswersAdded(source="bulk"):
            return "answers were given in bulk"
        case events.QuestionAdded():
            return "a question was added"
        case events.LabelsChanged() if event.change not in ("rename", "describe", "pin"):
            return "the labels changed"
        case events.ActionUndone() if any(
            _relabels(x.labels, event.target) for x in state.questions
        ):
            return "the labels changed"
        case events.AnswersReverted() if state.finish.met or _reaches_back(state):
            return "answers were reverted"
    return ""


def _relabels(labels: LabelSet, seq: int) -> bool:
    """Whether that event added, merged or retired a label."""
    touched = (each for versions in labels.history for made, each in versions if made == seq)
    pairs = ((labels.as_of(each.id, seq - 1), each) for each in touched)
    return any((x.retired, x.merged_into) != (y.retired, y.merged_into) for x, y in pairs)


def _reaches_back(state: State) -> bool:
    """Whether a revert took answers, and not just skips, from before the check."""
    seqs = unpack(state.reverts[state.seq])
    tables = (question.answers.table for question in state.questions)
    earlier = seqs[seqs < state.finish.started]
    return any((np.isin(x["seq"], earlier) & (x["choice"] != NONE)).any() for x in tables)


def _changes_an_answer(state: State, event: events.Event) -> bool:
    if isinstance(event, events.CardEvent | events.AnswersAdded):
        answers = state.questions[event.question].answers
        return bool((answers.table["previous"][answers.of_event(state.seq)] != NONE).any())
    return isinstance(event, events.ItemRedacted) or state.last_reopening == state.seq


def _void(state: State, cause: str) -> None:
    finish = state.finish
    if finish.met:
        finish.attempts = 0
    if finish.check:
        _unmeet(state, cause)
        finish.check, finish.setback = None, cause
    finish.changed = state.seq


def _unmeet(state: State, cause: str) -> None:
    if state.finish.met:
        state.withdrawn.add(state.finish.met_at)
        state.finish.met, state.finish.setback, state.finish.changed = None, cause, state.seq
