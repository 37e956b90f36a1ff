"""`labelog train`: a model that stands alone."""

from pathlib import Path
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.output import say, show, show_json
from labelog.client.cli.progress import progress_bar


@click.command()
@common.project_argument
@click.option("--out", type=common.FILE, required=True, help="The model file to write.")
@click.option("--iteration", type=int, help="From the answers of this iteration, not from all.")
@click.option("--model", metavar="NAME", help="Another model than the project's.")
@common.fold_option
@click.option("--offsets", is_flag=True, help="Shift decisions toward rare labels, for macro-F1.")
@common.json_option
def train(project: Path, out: Path, model: str | None, as_json: bool, **how: Any) -> None:
    """Write a model that works without the project, and show its card.

    \b
    Example:
      labelog train support.labelog --out support.model
    """
    common.allow(model)
    with common.reading(project) as file, progress_bar("Training") as progress:
        card, in_words, notes = file.train(out, model=model, progress=progress, **how)
    if as_json:
        show_json(card)
    else:
        show(*in_words.splitlines())
    say(*notes, f"Wrote {out}.")
