"""`labelog explore`: what is in a pile of items."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.data import create_from_flags
from labelog.client.cli.output import say, show, show_json
from labelog.client.cli.progress import progress_bar
from labelog.client.cli.read_options import read_options
from labelog.server.protocol import is_url
from labelog.wording import counted, shortened

_SHOWN = 3


@click.command()
@click.argument("target", metavar="FILE|PROJECT|URL", type=click.Path())
@click.option("--groups", type=click.IntRange(1), metavar="K", help="How many; by default, as fit.")
@click.option("--encoder", metavar="NAME|none", help="For a file: a hub name or a folder.")
@common.question_option
@common.json_option
@read_options
def explore(
    target: str, groups: int | None, question: str | None, as_json: bool, **flags: Any
) -> None:
    """Show the groups of like items, with their terms and typical items.

    Past 20,000 items, the groups list a sample, and their sizes are estimates.

    \b
    Example:
      labelog explore messages.csv --groups 5
    """
    from labelog.client.cli.local_server import sender
    from labelog.server.api.project_file import is_project
    from labelog.server.protocol.explore_requests import Explore

    with ExitStack() as stack:
        if not (is_url(target) or is_project(Path(target))):
            project = Path(stack.enter_context(TemporaryDirectory()), "explored.labelog")
            create_from_flags(project, (target,), False, ignore_labels=True, test_share=0, **flags)
            target = str(project)
        with sender(target) as send, progress_bar("Grouping"):
            found = send(Explore(groups, question=question, thorough=True))
    for group in found.groups:
        if as_json:
            show_json(group)
        else:
            covered = f"  ({', '.join(group.labels)})" * bool(group.labels)
            show(f"{group.size:7,}  {', '.join(group.terms)}{covered}")
            show(*(f"{'':9}  {shortened(item.text)}" for item in group.typical[:_SHOWN]))
    sample = f", from a sample of {found.grouped:,}" * (found.grouped < found.whole)
    say(
        f"{counted(len(found.groups), 'group')} in {counted(found.whole, 'distinct item')}{sample}."
    )
