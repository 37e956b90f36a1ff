"""`labelog simulate`: a labeled file plays the oracle."""

import json
import sys
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli import common
from labelog.client.cli.output import say
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.server.protocol.records import ReadOptions

if TYPE_CHECKING:
    from labelog.server.experiments.simulation import Run, Step

_POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("train", type=common.FILE)
@click.option("--test", type=common.FILE, help="Score on this file, and buy no test cards.")
@click.option("--budget", type=_POSITIVE, help="The labels that each run buys.")
@click.option("--accuracy", type=float, metavar="A", help="Run until the file is this right.")
@click.option(
    "--recall", type=float, metavar="R", help="Run until this share of positives is found."
)
@click.option("--batch", type=_POSITIVE, default=10, show_default=True, help="Labels an iteration.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="The first run's seed.")
@click.option("--repeats", type=_POSITIVE, default=1, help="Runs of each choice, a seed apart.")
@click.option(
    "--selector",
    "selectors",
    metavar="NAME",
    multiple=True,
    help="A selector to try; repeat it to compare.  [default: default, random]",
)
@click.option("--model", "models", metavar="NAME", multiple=True, help="A model to try, likewise.")
@click.option("--encoder", metavar="NAME|none", help="A hub name or a folder.")
@click.option(
    "--test-share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The share of test cards, without --test.",
)
@click.option(
    "--plot", type=common.FILE, help="Also draw the curves to this .png, .svg or .pdf file."
)
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line per iteration.")
@read_options
def simulate(
    train: Path,
    test: Path | None,
    budget: int | None,
    accuracy: float | None,
    recall: float | None,
    batch: int,
    seed: int,
    repeats: int,
    selectors: tuple[str, ...],
    models: tuple[str, ...],
    encoder: str | None,
    test_share: float,
    plot: Path | None,
    cluster: str | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Compare selectors and models on a file that is already labeled.

    \b
    Example:
      labelog simulate train.csv --test test.csv --budget 400 --repeats 3
    """
    from labelog.client.cli.simulation_report import print_endings, print_report
    from labelog.server.experiments.goal_runs import finish_all
    from labelog.server.experiments.known_answers import known_answers
    from labelog.server.experiments.preflight import check_choices, chosen_goal
    from labelog.server.experiments.savings import Curves
    from labelog.server.experiments.simulation import Run, Simulation

    goal = chosen_goal(accuracy, recall, budget, selectors, bool(test or plot))
    usual = ("default", "random") if goal is None else ("relevance" if recall else "default",)
    # The report measures savings against random; a script gets just the runs that it names.
    baseline = () if as_json or goal else ("random",)
    selectors = tuple(dict.fromkeys((*(selectors or usual), *baseline)))
    budget = budget or sys.maxsize
    models = tuple(dict.fromkeys(models or ("default",)))
    check_choices(models, selectors, plot)
    with (
        progress_bar("Encoding") as progress,
        known_answers(train, test, options, encoder, progress=progress) as known,
    ):
        simulation = Simulation.of(
            known, selectors, budget=budget, batch=batch, test_share=test_share
        )
    say(*known.notes)
    runs = [Run(*run) for run in product(selectors, models, range(seed, seed + repeats))]
    if goal:
        with progress_bar("Simulating") as progress:
            endings = dict(finish_all(simulation, goal, runs, cluster, progress))
        return print_endings(goal.measure, endings, as_json)
    results = {}
    with progress_bar("Simulating") as progress:
        for run, steps in simulation.run_all(runs, cluster, progress):
            results[run] = steps
            for iteration, step in enumerate(steps if as_json else (), start=1):
                click.echo(json.dumps(_json_row(run, iteration, step)))
    last = results[runs[0]][-1]
    if last.labels < budget:
        say(f"The file ran out after {last.labels:,} labels.")
    if last.score.too_few:
        say("There are too few test items for these scores to mean much: give more with --test.")
    if not as_json:
        print_report(Curves(results))
    if plot is not None:
        Curves(results).plot(plot)
    return None


def _json_row(run: "Run", iteration: int, step: "Step") -> dict[str, Any]:
    scores = ("macro_f1", "accuracy", "micro_f1", "coarse_macro_f1", "coarse_accuracy")
    row = {
        **run._asdict(),
        "iteration": iteration,
        "labels": step.labels,
        **{name: vars(step.score)[name] for name in scores},
        "test_labels": step.test_labels,
        "shown_accuracy": None if step.shown.too_few else step.shown.accuracy,
        "found": step.found,
    }
    return {key: value for key, value in row.items() if value is not None}
