"""Learning curves as images, through the `plot` extra."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from labelog.errors import LabelogError, how_to_add
from labelog.server.learning.metrics.scores import Point

METRIC_NAMES = {"accuracy": "accuracy", "macro_f1": "macro-F1", "micro_f1": "micro-F1"}


class Band(NamedTuple):
    """A curve, with the range to shade around it."""

    labels: Sequence[float]
    score: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


def plot_scores(
    history: Sequence[Point], path: str | Path | None = None, metric: str = "accuracy"
) -> Any:
    """A matplotlib figure of a learner's `history` with 95% intervals, saved if given a path."""
    if metric not in METRIC_NAMES:
        raise LabelogError(f"There is no score {metric!r}: choose among {', '.join(METRIC_NAMES)}.")
    rows = [
        (labels, value, *(vars(score)[f"{metric}_interval"] or (value, value)))
        for labels, score in history
        if (value := vars(score)[metric]) is not None
    ]
    if not rows:
        raise LabelogError("There is no score to plot: give the dataset test rows, and call fit().")
    return plot_curves({METRIC_NAMES[metric]: Band(*zip(*rows, strict=True))}, metric, path)


def plot_curves(curves: Mapping[str, Band], metric: str, path: str | Path | None = None) -> Any:
    figure = new_figure(path)
    axes = figure.subplots()
    for (name, curve), dashes in zip(curves.items(), cycle(["-", "--", "-.", ":"])):
        (line,) = axes.plot(curve.labels, curve.score, dashes, label=name)
        axes.fill_between(curve.labels, curve.low, curve.high, color=line.get_color(), alpha=0.15)
    axes.set(xlabel="labels", ylabel=METRIC_NAMES[metric])
    axes.grid(alpha=0.3)
    for text in axes.legend(loc="lower right").get_texts():
        text.set_parse_math(False)
    if path is not None:
        figure.savefig(path, dpi=120)
    return figure


def new_figure(path: str | Path | None = None) -> Any:
    """An empty figure, or the reason why none could be written to `path`."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise LabelogError(f"Plots need matplotlib: {how_to_add('plot')}.") from None
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    if path is not None and Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg"):
        raise LabelogError(f"Cannot write a plot as {str(path)!r}: end it in .png, .svg or .pdf.")
    if path is not None and not Path(path).parent.is_dir():
        raise LabelogError(f"There is no folder {str(Path(path).parent)!r}: create it first.")
    return figure
