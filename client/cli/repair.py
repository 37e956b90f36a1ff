"""Commands that take something back: revert, redact and fork."""

from pathlib import Path
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.output import say
from labelog.client.cli.progress import progress_bar


@click.command()
@common.target_argument
@click.option("--by", metavar="NAME", help="This person's answers.")
@click.option("--since", metavar="TIME", help="From this time, such as 2027-01-31T14:00.")
@click.option("--until", metavar="TIME", help="Up to this time.")
@click.option("--event", metavar="N[-M]", help="One event's, such as a bulk action, or a range's.")
@click.option("--undo", is_flag=True, help="Instead, take back your last action, such as a revert.")
@common.yes_option
def revert(target: str, event: str | None, undo: bool, yes: bool, **which: Any) -> None:
    """Withdraw answers, after a preview. They stay in the log.

    \b
    Example:
      labelog revert support.labelog --since 2027-01-31T14:00
    """
    from labelog.client.cli.local_server import sender
    from labelog.server.protocol import requests

    if not undo:
        which |= requests.Revert.events(event) if event else {}
        common.after_preview(target, requests.Revert(**which), yes)
        return
    with sender(target) as send:
        for last in send(requests.GetConversation(1)):
            say(f"Your last action is event {last.seq}: {last.summary}.")
            if not yes:
                click.confirm("Undo it?", abort=True, err=True)
        send(requests.Undo())
        send(requests.Release())
    say("Undone.")


@click.command()
@common.target_argument
@click.argument("item")
@click.option("--reason", default="", help="Kept in the log, so don't quote the item.")
@common.yes_option
def redact(target: str, item: str, reason: str, yes: bool) -> None:
    """Erase an item's text and vector for good. The log still verifies.

    \b
    Example:
      labelog redact support.labelog 12 --reason "personal data"
    """
    from labelog.server.protocol import requests

    common.after_preview(target, requests.Redact(item, reason), yes)


@click.command()
@common.project_argument
@click.argument("out", type=common.FILE)
@click.option("--iteration", type=int, required=True, help="Where the copy leaves off.")
def fork(project: Path, out: Path, iteration: int) -> None:
    """Start a new project from an iteration of this one.

    \b
    Example:
      labelog fork support.labelog retry.labelog --iteration 1
    """
    with common.reading(project) as file, progress_bar("Copying") as progress:
        file.fork(out, iteration, progress)
    say(f"{out} goes on from iteration {iteration}.")
