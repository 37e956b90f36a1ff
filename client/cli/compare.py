"""`labelog compare`: which model suits these answers."""

from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labelog.client.cli import common
from labelog.client.cli.output import say, show_json
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.client.cli.simulate import encoded
from labelog.errors import LabelogError
from labelog.server.protocol.records import ReadOptions

if TYPE_CHECKING:
    from labelog.server.experiments.comparison import Comparison

NETWORKS = ("word-average", "convolution", "lstm", "gru", "rnn")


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
    from labelog.client.cli.comparison_report import json_row, print_report, write_plot
    from labelog.server.experiments.comparison import Trial
    from labelog.server.learning import registry
    from labelog.server.learning.metrics.plot import new_figure
    from labelog.server.learning.workers import ordered_map
    from labelog.store.reader import is_project

    for name in common.allow(*models):  # A misspelled name should fail before minutes of encoding.
        registry.make_model(name)
    if plot is not None:
        new_figure(plot)
    if not is_project(source):
        comparison = _of_file(source, test, options, seed, encoder, mask)
    elif test or encoder or mask or options != ReadOptions():
        raise LabelogError("A project has its own items and encoder: drop the options for files.")
    else:
        comparison = _of_project(source, seed)
    models = tuple(dict.fromkeys(models)) or _usual_models(comparison)
    trials = [Trial(*pair) for pair in product(comparison.datasets, models)]
    results = {}
    with progress_bar("Training") as progress:
        for trial, result in zip(trials, ordered_map(comparison, trials, cluster), strict=True):
            results[trial] = result
            progress(len(results), len(trials))
            if as_json:
                show_json(json_row(comparison, trial, result))
    if not as_json:
        print_report(comparison, results)
    if plot is not None:
        write_plot(comparison, results, plot)


def _usual_models(comparison: "Comparison") -> tuple[str, ...]:
    has_text = any(next(iter(comparison.datasets.values())).X)
    return ("default", "logistic", *(NETWORKS if has_text and find_spec("torch") else ()))


def _of_file(
    path: Path,
    test: Path | None,
    options: ReadOptions,
    seed: int,
    encoder: str | None,
    mask: str | None,
) -> "Comparison":
    from labelog.server.experiments.comparison import Comparison, datasets_of
    from labelog.server.experiments.labeled_file import read_labeled
    from labelog.server.learning.encoders import Content
    from labelog.server.learning.text.masking import choose_masking, load_masker

    masking = choose_masking(mask)
    file = read_labeled(path, test, options)
    if masking is not None:
        if file.kind != "text":
            raise LabelogError(f"Only texts can be masked, not a {file.kind}: drop --mask.")
        masker, texts = load_masker(masking), []
        with progress_bar("Masking") as progress:
            for text in file.examples:
                texts += masker([text])
                progress(len(texts), len(file.examples))
        examples = replace(file.examples, texts=texts)
        file = replace(file, contents=[Content(text) for text in texts], examples=examples)
    file = encoded(file, encoder)
    return Comparison(datasets_of(file), file.groups, seed, file.from_test_file if test else None)


def _of_project(path: Path, seed: int) -> "Comparison":
    from labelog.server.experiments.comparison import Comparison
    from labelog.server.fitting.takeaway import WholeProject

    with common.reading(path) as reader, progress_bar("Encoding") as progress:
        whole = WholeProject(reader, reader.state(), progress)
        answered = [question for question in whole.state.questions if len(question.settling())]
        if not answered:
            raise LabelogError(f"{path} has no answers yet: label some items first.")
        datasets = {each.asked.name: whole.dataset(each, fold_under=None) for each in answered}
        comparison = Comparison(datasets, whole.draws.groups.astype(int), seed)
    say(*whole.notes)
    return comparison
