"""A comparison's confusion matrices and loss curves as an image."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from labelog.server.experiments.comparison import MATRIX_CLASSES, Comparison, Result, Trial
from labelog.server.learning.metrics.plot import new_figure


def write_plot(comparison: Comparison, results: Mapping[Trial, Result], path: Path) -> None:
    """A row for each trial: its confusion matrix, and a network's loss curves."""
    figure = new_figure(path)
    figure.set_size_inches(11, 4 * len(results))
    rows = figure.subplots(len(results), 2, squeeze=False)
    for (trial, result), (left, right) in zip(results.items(), rows, strict=True):
        _plot_matrix(left, result, comparison.datasets[trial.question].classes)
        title = f"{trial.question} · {trial.model} · macro-F1 {result.score.macro_f1:.3f}"
        left.set_title(title, parse_math=False)
        if result.losses is None:
            right.set_axis_off()
            continue
        for (part, losses), dashes in zip(result.losses.items(), ("-o", "--s"), strict=True):
            right.plot(range(1, len(losses) + 1), losses, dashes, label=part)
        right.set(xlabel="epoch", ylabel="loss")
        right.locator_params(axis="x", integer=True)
        right.legend()
    figure.savefig(path, dpi=100)


def _plot_matrix(axes: Any, result: Result, classes: Sequence[str]) -> None:
    counts, columns = result.confusion(), classes
    if counts.ndim == 3:
        counts, columns = counts.reshape(-1, 4)[:, 1:], ("wrongly given", "missed", "found")
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set(xlabel="predicted", ylabel="true")
    if len(classes) > MATRIX_CLASSES:
        return
    small = {"fontsize": 7, "parse_math": False}
    axes.set_xticks(range(len(columns)), columns, rotation=40, ha="right", **small)
    axes.set_yticks(range(len(classes)), classes, **small)
    for (row, column), count in np.ndenumerate(counts):
        color = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, count, ha="center", va="center", color=color, **small)
