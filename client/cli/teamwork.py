"""Commands for several people: team and agreement."""

from pathlib import Path

import click

from labelog.client.cli import common
from labelog.client.cli.common import json_option, target_argument
from labelog.client.cli.output import say, show, show_json, show_table


@click.group()
def team() -> None:
    """Invite people, revoke access, and have several label an item.

    \b
    Example:
      labelog team invite support.labelog ana
    """


@team.command("list")
@target_argument
@json_option
def list_people(target: str, as_json: bool) -> None:
    """List everyone who was invited or has answered."""
    from labelog.server.protocol import requests

    people = common.ask(target, requests.GetPeople())
    if as_json:
        show_json(people)
    else:
        show_table((x.name, "revoked" if x.removed else x.role, f"{x.answers:,}") for x in people)


@team.command()
@target_argument
@click.argument("name")
@click.option("--admin", is_flag=True, help="They may also change labels, audit and export.")
def invite(target: str, name: str, admin: bool) -> None:
    """Print a new token for a person. Their earlier one stops working."""
    from labelog.server.protocol import requests

    show(common.ask(target, requests.Invite(name, admin)))
    say(f"That token is shown only now. {name} runs: LABELOG_TOKEN=... labelog label URL")


@team.command()
@target_argument
@click.argument("name")
def revoke(target: str, name: str) -> None:
    """End a person's access. Their answers stay."""
    from labelog.server.protocol import requests

    say(common.ask(target, requests.Revoke(name)).message)


@team.command()
@target_argument
@click.argument("share", type=float)
@click.option("--people", default=2, show_default=True, help="How many see each such item.")
@click.option("--agree", type=int, help="How many must agree.  [default: a majority]")
def overlap(target: str, share: float, people: int, agree: int | None) -> None:
    """Send a share of the items, such as 0.2, blind to several people."""
    from labelog.server.protocol import requests

    say(common.ask(target, requests.SetOverlap(share, people, agree)).message)


@team.command()
@target_argument
@common.question_option
@common.yes_option
def combine(target: str, question: str | None, yes: bool) -> None:
    """Settle items with several votes, weighing each person by their reliability."""
    from labelog.server.protocol import requests

    common.after_preview(target, requests.CombineVotes(question), yes)


@click.command()
@common.project_argument
@common.limit_option
@json_option
def agreement(project: Path, limit: int, as_json: bool) -> None:
    """Show how well people agree, and which labels they confuse.

    \b
    Example:
      labelog agreement support.labelog
    """
    with common.reading(project) as file:
        questions = file.agreement()
    if as_json:
        show_json(questions[0] if len(questions) == 1 else {"questions": questions})
        return
    for each in questions:
        if not each["items"]:
            show(f"{each['question']}: no item has two answers; see `labelog team overlap`.")
            continue
        basis = "{items:,} items with several votes, {people:,} people".format(**each)
        show(f"{each['question']}: Krippendorff's alpha {_figure(each['alpha'])} ({basis})", "")
        pairs = sorted(each["pairs"], key=lambda pair: -pair["items"])[:limit]
        rows = [
            (" & ".join(x["people"]), x["items"], f"{x['agreement']:.0%}", _figure(x["kappa"]))
            for x in pairs
        ]
        show_table([("people", "items", "agree", "kappa"), *rows])
        confused = [(" / ".join(x["labels"]), x["items"]) for x in each["confused"][:limit]]
        if confused:
            show("")
            show_table([("labels confused", "items"), *confused])


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"
