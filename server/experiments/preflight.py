"""Mistakes that should show before minutes of encoding, not after."""

from collections.abc import Iterable
from pathlib import Path

from labelog.errors import LabelogError
from labelog.server.finishing.goal import Goal
from labelog.server.learning import registry
from labelog.server.learning.metrics.plot import new_figure


def check_choices(models: Iterable[str], selectors: Iterable[str], plot: Path | None) -> None:
    """The names are as the user typed them, so their own parts may be imported."""
    for make, names in ((registry.make_selector, selectors), (registry.make_model, models)):
        for name in names:
            registry.allow(name)
            make(name)
    if plot is not None:
        new_figure(plot)


def chosen_goal(
    accuracy: float | None,
    recall: float | None,
    budget: int | None,
    selectors: Iterable[str],
    for_curves: bool,
) -> Goal | None:
    if accuracy is None and recall is None:
        if budget is None:
            raise LabelogError("Say when a run ends: give --budget, --accuracy or --recall.")
        return None
    if for_curves:
        raise LabelogError("A goal is judged on the whole file: drop --test and --plot.")
    if recall is None:
        return Goal("accuracy", accuracy or 0)
    if accuracy is not None:
        raise LabelogError("A run has one goal: give either --accuracy or --recall.")
    if not all(name.startswith("relevance") for name in selectors):
        raise LabelogError("Recall needs a selector that looks for positives: use relevance.")
    return Goal("recall", recall)
