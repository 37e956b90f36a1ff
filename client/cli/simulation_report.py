"""The learning curves of `labelog simulate`, and what each choice saves over random."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from labelog.client.chart import Curve, draw, legend
from labelog.server.experiments.simulation import Run, Step, labels_to_reach, mean_curve
from labelog.server.learning.metrics.plot import METRIC_NAMES, Band, plot_curves
from labelog.wording import printable

Results = Mapping[Run, list[Step]]
COLORS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def print_report(results: Results) -> None:
    console, metric, choices = Console(highlight=False), _metric(results), _by_choice(results)
    bands = {run: mean_curve(runs, metric) for run, runs in choices.items()}
    curves = [
        Curve(band.labels, band.score, _name(run, results), color)
        for (run, band), color in zip(bands.items(), cycle(COLORS))
    ]
    runs = next(iter(choices.values()))
    seeds = f", mean of {len(runs)} seeds" if len(runs) > 1 else ""
    console.print(f"{METRIC_NAMES[metric]} on {runs[0][-1].score.count:,} test items{seeds}")
    for line in (*draw(curves, min(console.width, 100), 14), legend(curves), Text()):
        console.print(line)
    heads = ("", METRIC_NAMES[metric], "accuracy", "against random")
    table = Table(*(Column(head, overflow="fold") for head in heads), box=None, pad_edge=False)
    for run, band in bands.items():
        spread = f" ({band.low[-1]:.2f} to {band.high[-1]:.2f})" if seeds else ""
        found = [steps[-1].found for steps in choices[run] if steps[-1].found is not None]
        baseline = bands[run._replace(selector="random")]
        verdict = "" if band is baseline else saving(band, baseline)
        table.add_row(
            Text(_name(run, results)),
            f"{band.score[-1]:.3f}{spread}",
            f"{mean_curve(choices[run], 'accuracy').score[-1]:.3f}",
            f"found {sum(found) / len(found):,.0f} positives" if found else verdict,
        )
    console.print(table)


def saving(curve: Band, baseline: Band) -> str:
    """Compares the labels that each needs for the best score that both end with."""
    target = min(curve.score[-1], baseline.score[-1])
    ours, theirs = (round(labels_to_reach(band, target) or 0) for band in (curve, baseline))
    if ours == theirs:
        return "no difference"
    verb = "saves" if ours < theirs else "costs"
    return f"{verb} {abs(theirs - ours):,} labels: {target:.2f} at {ours:,}, not {theirs:,}"


def write_plot(results: Results, path: Path) -> None:
    metric, choices = _metric(results), _by_choice(results)
    curves = {_name(run, results): mean_curve(runs, metric) for run, runs in choices.items()}
    plot_curves(curves, metric, path)


def _metric(results: Results) -> str:
    return "macro_f1" if next(iter(results.values()))[-1].score.micro_f1 is None else "micro_f1"


def _by_choice(results: Results) -> dict[Run, list[list[Step]]]:
    choices: dict[Run, list[list[Step]]] = {}
    for run, steps in results.items():
        choices.setdefault(run._replace(seed=0), []).append(steps)
    return choices


def _name(run: Run, results: Results) -> str:
    several = len({other.model for other in results}) > 1
    return printable(f"{run.model}, {run.selector}" if several else run.selector, one_line=True)
