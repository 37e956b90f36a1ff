"""A project's questions, counts and scores, now or at any point in its past."""

from typing import Any

import numpy as np

from labelog.server.protocol import replies
from labelog.server.views.entries import encoder_name
from labelog.server.views.goals import Forecast, finds, goal_view, screening, sought_label
from labelog.store import events
from labelog.store.answers import NONE, Source
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

CHART_POINTS = 60
_MEASURES = ("accuracy", "macro_f1", "micro_f1", "coarse_accuracy", "coarse_macro_f1")


def progress(state: State) -> replies.Progress:
    return replies.Progress(**state.tally.counts())


def overview(
    project: str,
    state: State,
    you: str,
    role: replies.Role,
    activity: replies.Activity,
    forecast: Forecast | None = None,
) -> replies.Overview:
    return replies.Overview(
        project,
        you,
        role,
        state.project.kind,
        progress(state),
        tuple(question_view(state, question, role != "admin") for question in state.questions),
        state.seq,
        state.iteration,
        state.selector_name,
        state.model.name,
        encoder_name(state.features.spec),
        activity,
        goal_view(state, forecast),
        activity.doing == "encoding" or "stands_in_for" in (state.features.spec or {}),
    )


def recorded_score(retrain: events.ModelRetrained | None, question: int) -> replies.Score | None:
    if retrain is None or question >= len(retrain.fits):
        return None
    fit = retrain.fits[question]
    return score_view(retrain.iteration, fit.trained_on, fit.score or {})


def current_score(state: State, question: Question) -> replies.Score | None:
    """None once answers were reverted that the last model had learned from or was scored on."""
    if state.retrained and state.last_revert > state.retrained.seen:
        return None
    return recorded_score(state.retrained, question.asked.question)


def score_view(iteration: int, trained_on: int, score: dict[str, Any]) -> replies.Score:
    """Leaves out each figure that has too few test items behind it to mean anything."""
    enough, measures = bool(score.get("accuracy_interval")), {}
    for name in _MEASURES:
        value = score.get(name)
        interval = score.get(f"{name}_interval", (value, value))
        if enough and value is not None and interval:
            measures[name] = replies.Estimate(value, *interval)
    return replies.Score(iteration, trained_on, score.get("count", 0), enough, measures)


def chart_point(score: replies.Score, measure: str) -> replies.Point:
    estimate = score.measures[measure]
    return replies.Point(score.trained_on, estimate.value, estimate.low, estimate.high)


def chart_measure(question: Question) -> str:
    return "micro_f1" if question.asked.multi_label else "accuracy"


def recorded_chart(reader: Reader, state: State, question: Question) -> replies.Chart:
    """The scores as each retrain recorded them or, until those mean something, the estimates."""
    number, measure = question.asked.question, chart_measure(question)
    latest = current_score(state, question)
    test_items = latest.test_items if latest else 0
    if (label := sought_label(state, question)) is not None:
        found = finds(question, label).cumsum().tolist()
        curve = (replies.Point(at + 1, *[found[at]] * 3) for at in _spread(len(found)))
        return replies.Chart("found", tuple(curve), test_items)
    if not latest or measure not in latest.measures:
        measure = "estimate"
    points = {}
    for index in _spread(state.iteration):
        retrain = reader.event(state.retrains[index]).event
        assert isinstance(retrain, events.ModelRetrained)
        score, estimate = recorded_score(retrain, number), _estimate(retrain, number)
        if score and measure in score.measures:
            points[score.trained_on] = chart_point(score, measure)
        elif score and measure == "estimate" and estimate is not None:
            points[score.trained_on] = replies.Point(score.trained_on, *[estimate] * 3)
    return replies.Chart(measure, tuple(points[labels] for labels in sorted(points)), test_items)


def _estimate(retrain: events.ModelRetrained | None, question: int) -> float | None:
    return retrain.fits[question].estimate if retrain and question < len(retrain.fits) else None


def guesses(question: Question) -> tuple[np.ndarray, np.ndarray]:
    """The standing answers that a model had a first guess for, and whether each agrees with it."""
    table, labels = question.answers.table, question.labels
    stands = (table["source"] == Source.PERSON) & (table["choice"] != NONE) & ~table["withdrawn"]
    stands &= ~np.isin(table["row"], list(question.awaiting))
    guessed = table[stands & (table["guess"] != NONE)]
    width = max(len(labels.all), 1)
    pairs, places = np.unique(
        guessed["choice"].astype(np.int64) * width + guessed["guess"], return_inverse=True
    )
    agrees = [
        labels.heir(pair % width) in question.label_ids(pair // width) for pair in pairs.tolist()
    ]
    return guessed, np.array(agrees, bool)[places]


def _spread(count: int) -> list[int]:
    places: list[int] = np.linspace(0, count - 1, min(count, CHART_POINTS), dtype=int).tolist()
    return places


def question_view(state: State, question: Question, blind: bool) -> replies.QuestionView:
    asked, live = question.asked, question.labels.live
    digits = question.labels.keys
    labels = tuple(
        replies.LabelView(label.name, count, label.description, digits.get(label.id))
        for label, count in zip(live, question.label_counts(blind=blind), strict=True)
    )
    score = current_score(state, question)
    return replies.QuestionView(
        asked.name,
        labels,
        asked.multi_label,
        asked.tree,
        asked.per,
        score,
        tuple(question.suggestions),
        _estimate(state.retrained, asked.question) if score else None,
        screening(state, question),
    )
