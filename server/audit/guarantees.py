"""Recomputes each check and each guarantee from the log, and states the one that stands."""

from collections.abc import Callable

from labelog.server.dealing.checking import Checking, check_seed, goal_of
from labelog.server.finishing.goal import Counts
from labelog.server.finishing.statement import statement
from labelog.store import events, verify
from labelog.store.codec import unpack
from labelog.store.reader import Reader
from labelog.store.state import State


def verify_project(
    reader: Reader, head: str | None = None, progress: Callable[[int, int], None] | None = None
) -> verify.Verified:
    return verify.verify(reader, head, progress, _check_goal_event)


def _check_goal_event(state: State, logged: events.Logged) -> None:
    """`state` is the one just before the event."""
    event, finish = logged.event, state.finish
    if isinstance(event, events.CheckStarted):
        if (event.attempt, event.seed) != (finish.attempts + 1, check_seed(state)):
            raise verify.VerificationError(f"The check of event {logged.seq} chose its own draws.")
    elif isinstance(event, events.GoalMet):
        goal, checking = goal_of(state), Checking.current(state)
        if not (goal and checking and checking.verdict(goal) == event):
            raise verify.VerificationError(
                f"The guarantee of event {logged.seq} does not follow from its draws and answers."
            )


def guarantee_in_full(state: State) -> str:
    goal, check, met = goal_of(state), state.finish.check, state.finish.met
    assert goal and check and met
    return statement(goal, Counts(*met.counts), len(unpack(met.drawn)), met.wrong, check.attempt)
