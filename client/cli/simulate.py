"""`labelog simulate`: a labeled file plays the oracle."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli import common
from labelog.client.cli.output import say
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.errors import LabelogError
from labelog.server.protocol.records import ReadOptions

if TYPE_CHECKING:
    from labelog.server.experiments.labeled_file import LabeledFile
    from labelog.server.experiments.simulation import Run, Simulation, Step

_POSITIVE = click.IntRange(min=1)


@click.command()
@click.argument("train", type=common.FILE)
@click.option("--test", type=common.FILE, help="Score on this file, and buy no test cards.")
@click.option("--budget", type=_POSITIVE, required=True, help="The labels that each run buys.")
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
    budget: int,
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
    from labelog.client.cli.simulation_report import print_report, write_plot
    from labelog.server.experiments.labeled_file import read_labeled
    from labelog.server.experiments.simulation import Run, Simulation
    from labelog.server.learning.metrics.plot import new_figure

    # The report measures savings against random; a script gets just the runs that it names.
    selectors = selectors or ("default", "random")
    selectors = tuple(dict.fromkeys(selectors if as_json else (*selectors, "random")))
    models = tuple(dict.fromkeys(models or ("default",)))
    _check_parts(selectors, models)
    if plot is not None:
        new_figure(plot)
    file = read_labeled(train, test, options)
    if len(file.questions) > 1:
        raise LabelogError(
            f"{train} has {len(file.questions)} questions: choose one with --label-column."
        )
    file = encoded(file, encoder)
    (answers,) = file.questions.values()
    simulation = Simulation(
        file.examples,
        answers.y,
        answers.classes,
        budget,
        batch,
        answers.indicator,
        answers.hints,
        None if test is None else file.from_test_file,
        file.groups,
        test_share,
        own_parts=(*selectors, *models),
    )
    runs = [Run(*run) for run in product(selectors, models, range(seed, seed + repeats))]
    results = {}
    for run, steps in _run_all(simulation, runs, cluster):
        results[run] = steps
        for iteration, step in enumerate(steps if as_json else (), start=1):
            click.echo(json.dumps(_json_row(run, iteration, step)))
    last = results[runs[0]][-1]
    if last.labels < budget:
        say(f"The file ran out after {last.labels:,} labels.")
    if last.score.too_few:
        say("There are too few test items for these scores to mean much: give more with --test.")
    if not as_json:
        print_report(results)
    if plot is not None:
        write_plot(results, plot)


def _check_parts(selectors: Sequence[str], models: Sequence[str]) -> None:
    """A misspelled name should fail before minutes of encoding, not after."""
    from labelog.server.learning import registry

    for name in common.allow(*selectors):
        registry.make_selector(name)
    for name in common.allow(*models):
        registry.make_model(name)


def encoded(file: "LabeledFile", name: str | None) -> "LabeledFile":
    from labelog.server.experiments.labeled_file import choose_encoder, with_vectors
    from labelog.server.learning.encoders import load_encoder

    say(*file.notes)
    if (spec := choose_encoder(file, name)) is None:
        return file
    try:
        with progress_bar("Loading the encoder") as progress:
            encoder = load_encoder(spec, progress)
    except LabelogError as error:
        if name is not None or file.kind != "text":
            raise
        say(f"{error} This run uses word features alone.")
        return file
    with progress_bar("Encoding") as progress:
        return with_vectors(file, encoder, progress)


def _run_all(
    simulation: "Simulation", runs: Sequence["Run"], cluster: str | None
) -> Iterator[tuple["Run", list["Step"]]]:
    from labelog.server.learning.workers import ordered_map

    each = math.ceil(min(simulation.budget, len(simulation.y)) / simulation.batch)
    whole, steps_done = each * len(runs), count(1)
    with progress_bar("Simulating") as progress:
        if cluster is None:
            simulation = replace(simulation, on_step=lambda: progress(next(steps_done), whole))
        for number, steps in enumerate(ordered_map(simulation, runs, cluster)):
            progress((number + 1) * each, whole)
            yield runs[number], steps


def _json_row(run: "Run", iteration: int, step: "Step") -> dict[str, Any]:
    scores = ("macro_f1", "accuracy", "micro_f1", "coarse_macro_f1", "coarse_accuracy")
    row = {
        **run._asdict(),
        "iteration": iteration,
        "labels": step.labels,
        **{name: getattr(step.score, name) for name in scores},
        "test_labels": step.test_labels,
        "shown_accuracy": None if step.shown.too_few else step.shown.accuracy,
        "found": step.found,
    }
    return {key: value for key, value in row.items() if value is not None}
