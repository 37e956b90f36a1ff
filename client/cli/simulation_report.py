"""The learning curves of `labelog simulate`, what each choice saves, and how goals end."""

import json
from itertools import cycle

import click
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from labelog.client.chart import Curve, draw, legend
from labelog.server.experiments.goal_runs import Ending
from labelog.server.experiments.savings import Curves, mean_curve, saving
from labelog.server.experiments.simulation import Run

COLORS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def print_report(results: Curves) -> None:
    console, choices, bands = Console(highlight=False), results.runs, results.bands
    curves = [
        Curve(band.labels, band.score, results.name(run), color)
        for (run, band), color in zip(bands.items(), cycle(COLORS))
    ]
    runs = next(iter(choices.values()))
    seeds = f", mean of {len(runs)} seeds" if len(runs) > 1 else ""
    console.print(f"{results.metric_name} on {runs[0][-1].score.count:,} test items{seeds}")
    for line in (*draw(curves, min(console.width, 100), 14), legend(curves), Text()):
        console.print(line)
    heads = ("", results.metric_name, "accuracy", "against random")
    table = Table(*(Column(head, overflow="fold") for head in heads), box=None, pad_edge=False)
    for run, band in bands.items():
        spread = f" ({band.low[-1]:.2f} to {band.high[-1]:.2f})" if seeds else ""
        found = [steps[-1].found for steps in choices[run] if steps[-1].found is not None]
        baseline = bands[run._replace(selector="random")]
        verdict = "" if band is baseline else saving(band, baseline)
        table.add_row(
            Text(results.name(run)),
            f"{band.score[-1]:.3f}{spread}",
            f"{mean_curve(choices[run], 'accuracy').score[-1]:.3f}",
            f"found {sum(found) / len(found):,.0f} positives" if found else verdict,
        )
    console.print(table)


def print_endings(measure: str, endings: dict[Run, Ending], as_json: bool) -> None:
    heads = ("selector", "model", "seed", "answers", "to check", "goal", f"true {measure}")
    table = Table(*(Column(head, overflow="fold") for head in heads), box=None, pad_edge=False)
    for run, end in endings.items():
        if as_json:
            row = run._asdict() | end._asdict()
            row[f"true_{measure}"] = row.pop("truth")
            click.echo(json.dumps(row))
        counts = f"{end.answers:,} of {end.items:,}", f"{end.check_answers:,}"
        outcome = "met" if end.met else "not met", f"{end.truth:.3f}"
        table.add_row(Text(run.selector), Text(run.model), str(run.seed), *counts, *outcome)
    if not as_json:
        Console(highlight=False).print(table)
