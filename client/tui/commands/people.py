"""People, and how their answers are checked against each other."""

import re

from rich.text import Text

from labelog.client.tui.commands.command import Topic, whole_number
from labelog.client.tui.modes.confirm import preview
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import MUTED, STRONG, Part, line, table, wrap
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.wording import counted

TOPIC = Topic()


@TOPIC.command("/team", requests.GetPeople)
async def people(session: Session) -> None:
    """List who labels here."""
    rows = [
        (one.name, (one.role, MUTED), counted(one.answers, "answer"), "revoked" * one.removed)
        for one in await session.send(requests.GetPeople())
    ]
    session.open(Page(session, "People", lambda width: table(rows, width, align="<<>")))


@TOPIC.command("/invite NAME [admin]", requests.Invite)
async def invite(session: Session, name: str, role: str = "") -> None:
    """Make a token for a person."""
    if role not in ("", "admin"):
        raise LabelogError('Put a name with spaces in quotes: /invite "Ana Ruiz" admin')
    token = await session.send(requests.Invite(name, admin=bool(role)))
    session.say(f"Invited {name} as {role or 'annotator'}.")

    # On a page of its own, the token neither stays in the conversation nor wraps at the sidebar.
    def draw(width: int) -> list[Text]:
        parts: tuple[Part, ...] = (
            (token, STRONG),
            f"Give this token to {name}. It is shown only this once; hold shift to select it.",
            f"With it in LABELOG_TOKEN, {name} joins by `labelog label URL`, "
            "where URL is the address that `labelog serve` prints.",
        )
        return [text for part in parts for text in (*wrap(part, width), line())]

    session.open(Page(session, f"A token for {name}", draw))


@TOPIC.command("/revoke NAME", requests.Revoke)
async def revoke(session: Session, name: str) -> None:
    """End a person's access."""
    await session.change(requests.Revoke(name))


@TOPIC.command("/overlap SHARE [PEOPLE] [AGREE]", requests.SetOverlap)
async def overlap(session: Session, share: str, people: str = "2", agree: str = "") -> None:
    """Send a share of items to several people."""
    found = re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", share)
    if not found:
        raise LabelogError(f"Give the share as 20% or 0.2, not {share!r}.")
    request = requests.SetOverlap(
        float(found[1]) / (100 if found[2] else 1),
        whole_number(people, "The number of people"),
        whole_number(agree, "The number who must agree") if agree else None,
    )
    await session.change(request)


@TOPIC.command("/combine", requests.CombineVotes)
async def combine(session: Session) -> None:
    """Settle votes by people's reliability."""
    await preview(session, requests.CombineVotes(session.question.name))
