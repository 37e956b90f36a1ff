"""`labelog train`: a model that stands alone."""

from pathlib import Path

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
def train(
    project: Path,
    out: Path,
    iteration: int | None,
    model: str | None,
    fold_under: float | None,
    offsets: bool,
    as_json: bool,
) -> None:
    """Write a model that works without the project, and show its card.

    \b
    Example:
      labelog train support.labelog --out support.model
    """
    from labelog.server.fitting.takeaway import WholeProject
    from labelog.server.model_file import describe_card
    from labelog.server.views.moments import state_at

    common.allow(model)
    with common.reading(project) as reader, progress_bar("Training") as progress:
        state, _ = state_at(reader, iteration)
        whole = WholeProject(reader, state, progress, model)
        card = whole.save(out, iteration, fold_under=fold_under, offsets=offsets)
    if as_json:
        show_json(card)
    else:
        show(*describe_card(card).splitlines())
    say(*whole.notes, f"Wrote {out}.")
