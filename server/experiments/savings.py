"""Simulated runs as mean learning curves, and the labels that one saves over another."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from labelog.server.experiments.simulation import Run, Step
from labelog.server.learning.metrics.plot import METRIC_NAMES, Band, plot_curves
from labelog.wording import printable


class Curves:
    """One for each choice of selector and model, which is named by its run with seed 0."""

    def __init__(self, results: Mapping[Run, list[Step]]) -> None:
        self.runs: dict[Run, list[list[Step]]] = {}
        for run, steps in results.items():
            self.runs.setdefault(run._replace(seed=0), []).append(steps)
        multi_label = next(iter(results.values()))[-1].score.micro_f1 is not None
        self.metric = "micro_f1" if multi_label else "macro_f1"
        self.metric_name = METRIC_NAMES[self.metric]
        self.bands = {run: mean_curve(runs, self.metric) for run, runs in self.runs.items()}

    def name(self, run: Run) -> str:
        several = len({other.model for other in self.runs}) > 1
        return printable(f"{run.model}, {run.selector}" if several else run.selector, one_line=True)

    def plot(self, path: Path) -> None:
        plot_curves({self.name(run): band for run, band in self.bands.items()}, self.metric, path)


def mean_curve(runs: Sequence[Sequence[Step]], metric: str) -> Band:
    """The mean over seeds, within the lowest and the highest of them."""
    scores = np.array([[vars(step.score)[metric] for step in run] for run in runs])
    labels = [step.labels for step in runs[0]]
    return Band(labels, *(part(scores, axis=0).tolist() for part in (np.mean, np.min, np.max)))


def saving(curve: Band, baseline: Band) -> str:
    """Compares the labels that each needs for the best score that both end with."""
    target = min(curve.score[-1], baseline.score[-1])
    ours, theirs = (_labels_to_reach(band, target) for band in (curve, baseline))
    if ours == theirs:
        return "no difference"
    verb = "saves" if ours < theirs else "costs"
    return f"{verb} {abs(theirs - ours):,} labels: {target:.2f} at {ours:,}, not {theirs:,}"


def _labels_to_reach(curve: Band, target: float) -> int:
    """Where a curve first reaches a score, by a straight line between its points."""
    index = next(index for index, value in enumerate(curve.score) if value >= target)
    around = slice(max(index - 1, 0), index + 1)
    return round(np.interp(target, curve.score[around], curve.labels[around]))
