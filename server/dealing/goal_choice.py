"""The events that set a goal, once it is known to suit the project."""

from typing import Literal

from labelog.errors import LabelogError
from labelog.server.finishing.goal import Goal
from labelog.store import events
from labelog.store.state import State


def goal_events(
    state: State, measure: Literal["accuracy", "recall"], target: float | None
) -> tuple[events.Event, ...]:
    """No events if that is the goal already. Recall brings the selector for screening along."""
    goal = events.GoalSet(measure, target)
    if state.finish.goal == (None if target is None else goal):
        return ()
    if target is not None:
        Goal(measure, target)
    if target is None or measure == "accuracy":
        return (goal,)
    if len(state.questions) > 1:
        raise LabelogError("Recall is a goal for one question, and here are several: use accuracy.")
    if state.selector.name.startswith("relevance"):
        return (goal,)
    return events.SelectorChanged("relevance", ranks_reserved=True), goal
