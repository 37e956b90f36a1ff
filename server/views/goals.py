"""A project's goal and its screening, in figures and in words."""

import math
from typing import Literal, NamedTuple

from labelog.server.learning.examples import Flags
from labelog.server.protocol import replies
from labelog.store import events
from labelog.store.answers import NONE
from labelog.store.question import Question
from labelog.store.state import State
from labelog.wording import counted, percent


class Forecast(NamedTuple):
    """What the trainer last expected of the goal."""

    cards: int
    """`State.cards` when the goal will be met."""
    other_goals: dict[str, int]
    needs_nearly_all: bool
    waits_for_encoder: bool


def goal_view(state: State, forecast: Forecast | None) -> replies.GoalView | None:
    finish, goal = state.finish, state.finish.goal
    if goal is None or goal.target is None:
        return None
    if finish.met:
        return replies.GoalView(goal.measure, goal.target, "met", guarantee(state), 0)
    phase: Literal["checking", "teaching"] = "checking" if finish.check else "teaching"
    doing = "Checking the model's labels" if finish.check else "Teaching the model"
    left, others = None, {}
    if forecast:
        left, others = _about(max(forecast.cards - state.cards, 1)), forecast.other_goals
    return replies.GoalView(
        goal.measure,
        goal.target,
        phase,
        f"{doing}: about {counted(left, 'answer')} left." if left else f"{doing}.",
        left,
        {target: _about(answers) for target, answers in others.items()},
        _warning(state, goal, forecast),
    )


def guarantee(state: State) -> str:
    goal, met, check = state.finish.goal, state.finish.met, state.finish.check
    assert goal and goal.target and met and check
    claim = f"of the {state.size - len(state.redacted):,} items have the label that you would give"
    if check.positive is not None:
        positive = state.questions[0].labels.all[check.positive].name
        claim = f"of the items that you would label {positive} were found"
    # People may have answered some of the rest since.
    rest = min(met.counts[2], state.size - state.tally.counts()["labeled"])
    return (
        f"Goal met: with 95% confidence, at least {percent(goal.target)} {claim}. "
        f"The model labeled the other {rest:,}."
    )


def _warning(state: State, goal: events.GoalSet, forecast: Forecast | None) -> str:
    counts, target = state.tally.counts(), goal.target or 0
    passed = counts["skipped"] + counts["disputed"] - len(state.redacted)
    if goal.measure == "accuracy" and passed > (1 - target) * state.size:
        return "Skipped and disputed items count as errors, and there are too many: answer some."
    if state.finish.setback:
        return f"The work goes on, because {state.finish.setback}."
    if forecast and forecast.waits_for_encoder:
        return "The check begins once every item is encoded."
    if forecast and forecast.needs_nearly_all and state.cards >= 30:
        return "So far, this goal looks to need an answer on nearly every item."
    return ""


def _about(count: int) -> int:
    """Two digits, which is more than a forecast knows."""
    return int(round(count, 1 - int(math.log10(max(count, 10)))))


def sought_label(state: State, question: Question) -> int | None:
    """The label that screening looks for: the one named, or else the one that the selector took."""
    number, check, last = question.asked.question, state.finish.check, state.retrained
    if check and check.positive is not None:
        return check.positive
    if not state.selector.name.startswith("relevance"):
        return None
    if state.sought and state.sought[0] == number:
        return question.labels.heir(state.sought[1])
    sought = last.fits[number].sought if last and number < len(last.fits) else None
    return None if sought is None else question.labels.heir(sought)


def finds(question: Question, label: int) -> Flags:
    """For each settled item, in the order read: whether it has the label."""
    choices = question.settling()["choice"]
    found: Flags = question.choices_with(label)[choices[choices != NONE]]
    return found


def screening(state: State, question: Question) -> replies.Screening | None:
    if (label := sought_label(state, question)) is None:
        return None
    found = finds(question, label)
    since = int(found[::-1].argmax()) if found.any() else len(found)
    return replies.Screening(question.labels.all[label].name, int(found.sum()), len(found), since)
