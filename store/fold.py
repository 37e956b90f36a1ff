"""The one fold from events to state, for the live project and for any point in its past."""

from collections.abc import Callable
from typing import Any, get_type_hints

from labelog.store import answer_steps, events, goal_steps, project_steps
from labelog.store.state import State

_STEPS: dict[type, Callable[[State, Any, str], None]] = {
    kind: step
    for step in (*project_steps.STEPS, *answer_steps.STEPS, *goal_steps.STEPS)
    for declared in [get_type_hints(step)["event"]]
    for kind in declared.__subclasses__() or [declared]
}


def apply(state: State, logged: events.Logged) -> None:
    state.seq, state.time = logged.seq, logged.time
    _STEPS[type(logged.event)](state, logged.event, logged.actor)
    if state.finish.goal:
        goal_steps.follow(state, logged.event)
    # Last, so that a snapshot of a step cut short by Ctrl-C fits no event and is passed over.
    state.hash = logged.hash
