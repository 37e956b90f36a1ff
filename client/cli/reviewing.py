"""Commands that look over the answers: report, search and review."""

from pathlib import Path
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.common import json_option, limit_option, question_option
from labelog.client.cli.output import say, show_json
from labelog.client.cli.progress import progress_bar


@click.command()
@common.project_argument
@click.argument("out", type=common.FILE, required=False)
def report(project: Path, out: Path | None) -> None:
    """Write one HTML page on progress, quality and people.

    \b
    Example:
      labelog report support.labelog report.html
    """
    out = out or project.with_suffix(".html")
    with common.reading(project) as file, progress_bar("Writing"):
        file.report(out)
    say(f"Wrote {out}.")


@click.command()
@common.target_argument
@click.argument("query")
@click.option(
    "--by",
    type=click.Choice(["words", "meaning", "item"]),
    default="words",
    show_default=True,
    help="With `item`, QUERY is the id of the item whose neighbors you want.",
)
@click.option("--label", "labels", multiple=True, help="Give the listed items this label, in bulk.")
@question_option
@limit_option
@common.yes_option
@json_option
def search(target: str, labels: tuple[str, ...], yes: bool, as_json: bool, **query: Any) -> None:
    """Find items by words or by meaning, and label them in bulk.

    Among the words, label:NAME, by:PERSON and COLUMN:VALUE narrow the search.

    \b
    Example:
      labelog search support.labelog refund
    """
    from labelog.server.protocol import requests

    found = _list(target, requests.Search(**query), as_json)
    if labels:
        ids = tuple(match.item_id for match in found.items)
        common.after_preview(target, requests.Bulk(ids, labels, query["question"]), yes)


@click.command()
@common.target_argument
@click.argument("which", type=click.Choice(["mistakes", "disputes", "flags"]), default="mistakes")
@question_option
@limit_option
@json_option
def review(target: str, as_json: bool, **query: Any) -> None:
    """List likely mistakes, disputed items or flagged ones.

    To confirm or correct them, type /review in `labelog label`.

    \b
    Example:
      labelog review support.labelog
    """
    from labelog.server.protocol import requests

    _list(target, requests.Review(**query), as_json)


def _list(target: str, request: Any, as_json: bool) -> Any:
    found = common.ask(target, request, "Looking")
    if as_json:
        for match in found.items:
            show_json(match)
    else:
        common.show_matches(found.items)
    say(f"Listed {len(found.items):,} of {found.total:,}.", *found.notes)
    return found
