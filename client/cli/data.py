"""Commands that move data: init, add, status, export and backup."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli import common
from labelog.client.cli.common import FILE, project_argument
from labelog.client.cli.output import say, show, show_json, show_table
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.server.protocol.catalog import WRITERS
from labelog.server.protocol.records import ReadOptions
from labelog.wording import counted, share_words

if TYPE_CHECKING:
    from labelog.server.protocol.replies import ImportSummary

_files = click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
_dry_run = click.option("--dry-run", is_flag=True, help="Only print the summary.")

answer_options = common.options(
    click.option(
        "--ignore-labels/--import-labels",
        default=None,
        help="Take only the set of labels from the label column, or its answers too.",
    ),
    click.option(
        "--random-sample",
        is_flag=True,
        help="The labeled rows were drawn at random: score on some.",
    ),
)
project_options = common.options(
    click.option("--labels", metavar="A,B,C", help="The labels."),
    click.option("--labels-file", type=FILE, help="A label a line; after a tab, its description."),
    click.option("--questions", type=FILE, help="A TOML file that describes the questions."),
    common.part_options,
    common.goal_options,
    click.option("--mask", metavar="patterns|names", help="Hide entities from the model."),
    click.option(
        "--test-share",
        type=click.FloatRange(0, 0.5),
        help="The share of cards that measure the model.  [default: 0.1]",
    ),
    click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="For every random choice."),
    answer_options,
    read_options,
)


def create_from_flags(
    project: Path, files: tuple[str, ...], dry_run: bool, options: ReadOptions, **flags: Any
) -> tuple[str, ...]:
    from labelog.server.api import sources

    common.allow(flags.get("model"), flags.get("selector"))
    given = {name: value for name, value in flags.items() if value is not None}
    with progress_bar("Importing") as progress:
        return sources.create(project, files, options, progress, dry_run=dry_run, **given).lines


def add_from_flags(target: str, files: Sequence[str], **flags: Any) -> "ImportSummary":
    from labelog.client.cli.local_server import sender
    from labelog.server.api import sources

    with progress_bar("Importing") as progress:
        return sources.add(target, files, progress, sender, **flags)


@click.command()
@project_argument
@_files
@_dry_run
@project_options
def init(project: Path, files: tuple[str, ...], dry_run: bool, **flags: Any) -> None:
    """Create a project from files, folders, or - for standard input.

    \b
    Example:
      labelog init support.labelog messages.csv --labels billing,shipping,other
    """
    say(*create_from_flags(project, files, dry_run, **flags))


@click.command()
@common.target_argument
@_files
@_dry_run
@click.option("--as-new", is_flag=True, help="Never take a file for a version of an earlier one.")
@answer_options
@read_options
def add(target: str, files: tuple[str, ...], **flags: Any) -> None:
    """Add items or answers to a project, also while people label.

    Of a file that the project has read or exported before, only what was changed in it is applied.

    \b
    Example:
      labelog add support.labelog more.csv
    """
    say(*add_from_flags(target, files, **flags).lines)


@click.command()
@project_argument
@click.option("--by", metavar="COLUMN", help="Each label's share for each value of this column.")
@common.json_option
def status(project: Path, by: str | None, as_json: bool) -> None:
    """Show counts, scores and the log's head hash.

    \b
    Example:
      labelog status support.labelog
    """
    from labelog.server.api.project_file import status_blocks
    from labelog.server.protocol.requests import GetShares

    with common.reading(project) as file:
        facts = file.status()
    questions = facts["questions"] if by else ()
    shares = {name: common.ask(project, GetShares(by, name), "Counting")[1:] for name in questions}
    for name, groups in shares.items():
        facts["questions"][name]["shares_by"] = groups
    if as_json:
        show_json(facts)
        return
    for lines, table in status_blocks(facts):
        show(*lines)
        show_table(table)
    for name, groups in shares.items():
        show("", f"{name} by {by}:")
        header = ("", by, "items", *(each.label for each in groups[0].shares)) if groups else ()
        rows = [
            (
                "",
                x.value or "(empty)",
                f"{x.items:,}",
                *(share_words(**vars(y.share)) for y in x.shares),
            )
            for x in groups
        ]
        show_table([header, *rows])


@click.command()
@project_argument
@click.argument("out", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--format", metavar="NAME", help=f"One of {', '.join(WRITERS)}; else by OUT's suffix."
)
@click.option("--iteration", type=int, help="As it was at this iteration.")
@click.option("--all", is_flag=True, help="The items with no answer too.")
@click.option("--votes", is_flag=True, help="Every person's answer too.")
@click.option("--notes", is_flag=True, help="Notes and flags too, and the items that have them.")
@click.option(
    "--fill",
    type=click.FloatRange(0, 1),
    metavar="CONFIDENCE",
    help="Give the rest the model's label where it is this sure, marked as the model's.",
)
@common.fold_option
@click.option(
    "--exact", is_flag=True, help="In CSV, leave text that looks like a formula as it is."
)
@common.own_model_option
def export(project: Path, out: Path, model: str | None, **plan: Any) -> None:
    """Write the labeled items to a file, or - for standard output.

    \b
    Example:
      labelog export support.labelog labeled.csv
    """
    common.allow(model)
    with common.reading(project) as file, progress_bar("Exporting") as progress:
        written = file.export(out, progress, **plan)
    say(f"Wrote {counted(written.rows, 'row')} as {written.format}.", *written.notes)


@click.command()
@project_argument
@click.argument("out", type=FILE)
def backup(project: Path, out: Path) -> None:
    """Make a consistent copy of a project, also while people label.

    \b
    Example:
      labelog backup support.labelog monday.labelog
    """
    from labelog.server.api.project_file import ProjectFile

    with ProjectFile(project) as file, progress_bar("Copying"):
        file.backup(out)
    say(f"Copied {project} to {out}.")
