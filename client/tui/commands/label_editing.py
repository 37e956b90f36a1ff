"""Changing the label set. ^z takes back any change but an addition."""

from typing import Literal

from labelog.client.tui.commands.command import Topic, label_names
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.modes.waiting import split_labels
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import MUTED, bar, table
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.wording import counted

TOPIC = Topic()


@TOPIC.command("/labels")
async def labels(session: Session) -> None:
    """List the labels and their counts."""
    known = sorted(session.question.labels, key=lambda label: label.name.casefold())
    most = max((label.count for label in known), default=0)
    rows = [
        (one.name, bar(one.count / max(most, 1), 10), f"{one.count:,}", (one.description, MUTED))
        for one in known
    ]
    title = counted(len(known), "label")
    session.open(Page(session, title, lambda width: table(rows, width, align="<<>")))


@TOPIC.command("/add NAMES", requests.AddLabels)
async def add(session: Session, names: str) -> None:
    """Add labels, with commas between."""
    await session.change(requests.AddLabels(split_labels(names), session.question.name))


@TOPIC.command("/rename LABEL NAME", requests.ChangeLabel, label_names)
async def rename(session: Session, label: str, name: str) -> None:
    """Rename a label; its answers follow."""
    await _change(session, "rename", label, name)


@TOPIC.command("/merge LABEL INTO", requests.ChangeLabel, label_names, label_names)
async def merge(session: Session, label: str, into: str) -> None:
    """Merge one label into another."""
    await _change(session, "merge", label, into)


@TOPIC.command("/describe LABEL TEXT", requests.ChangeLabel, label_names)
async def describe(session: Session, label: str, text: str) -> None:
    """Say what a label means."""
    await _change(session, "describe", label, text)


@TOPIC.command("/retire LABEL", requests.ChangeLabel, label_names)
async def retire(session: Session, label: str) -> None:
    """Stop using a label."""
    await _change(session, "retire", label)


async def _change(
    session: Session,
    change: Literal["rename", "merge", "describe", "retire"],
    label: str,
    to: str = "",
) -> None:
    await session.change(requests.ChangeLabel(change, label, to, session.question.name))


def _question_names(session: Session) -> dict[str, str]:
    return {one.name: counted(len(one.labels), "label") for one in session.overview.questions}


@TOPIC.command("/question NAME", requests.GetOverview, _question_names)
async def question(session: Session, name: str) -> None:
    """Point the commands at another question."""
    if name not in _question_names(session):
        raise LabelogError(f"The questions are {', '.join(_question_names(session))}.")
    session.turn_to(name)
    session.tell(f"Until the next card, the chart and the commands are about {name}.")
