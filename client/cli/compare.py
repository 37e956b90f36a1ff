"""`labelog compare`: which model suits these answers."""

from pathlib import Path

import click

from labelog.client.cli import common
from labelog.client.cli.output import say, show_json
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.server.protocol.records import ReadOptions


@click.command()
@click.argument("source", metavar="FILE|PROJECT", type=common.FILE)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="A model to try; repeat it.  [default: default, logistic, and with torch the networks]",
)
@click.option("--test", type=common.FILE, help="Score on this file, in place of a fifth of FILE.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="For the split and models.")
@click.option("--encoder", metavar="NAME|none", help="A hub name or a folder.")
@click.option("--mask", metavar="patterns|names", help="Replace entities with placeholders.")
@click.option("--plot", type=common.FILE, help="Also draw to this .png, .svg or .pdf file.")
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line per question and model.")
@read_options
def compare(
    source: Path,
    models: tuple[str, ...],
    test: Path | None,
    seed: int,
    encoder: str | None,
    mask: str | None,
    plot: Path | None,
    cluster: str | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Train several models on a file or a project, and score them.

    All get the same 70/10/20 split.

    \b
    Example:
      labelog compare answers.csv --model default --model lstm --model lstm,dropout=0.5
    """
    from labelog.client.cli.comparison_report import json_row, print_report
    from labelog.server.api.project_file import is_project
    from labelog.server.experiments.comparison import Comparison
    from labelog.server.experiments.comparison_plot import write_plot
    from labelog.server.experiments.known_answers import known_answers
    from labelog.server.experiments.preflight import check_choices

    check_choices(models, (), plot)
    with (
        progress_bar("Encoding") as progress,
        known_answers(source, test, options, encoder, mask, progress) as known,
    ):
        comparison = Comparison(known.datasets, known.draws.groups, seed, known.test)
    say(*known.notes)
    results = {}
    with progress_bar("Training") as progress:
        for trial, result in comparison.run_all(models, cluster, progress):
            results[trial] = result
            if as_json:
                show_json(json_row(comparison, trial, result))
    if not as_json:
        print_report(comparison, results)
    if test is None and is_project(source):
        say(
            "Cards favor hard items, so on a project these scores only rank the models.",
            "`labelog status` has the score on items drawn at random.",
        )
    if plot is not None:
        write_plot(comparison, results, plot)
