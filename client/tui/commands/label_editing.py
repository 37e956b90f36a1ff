"""Changing the label set. ^z takes back any change."""

from typing import Literal

from labelog.client.tui.commands.command import Topic, label_names, whole_number
from labelog.client.tui.modes.exploration_mode import Exploring
from labelog.client.tui.modes.label_list import LabelList, open_label
from labelog.client.tui.modes.splitting import Splitting, ask_again
from labelog.client.tui.modes.waiting import split_labels
from labelog.client.tui.session import Session
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.explore_requests import Explore, NameGroups
from labelog.wording import counted

TOPIC = Topic()


@TOPIC.command("/explore [GROUPS]", Explore)
async def explore(session: Session, groups: str = "") -> None:
    """See the groups in the pile, and name them."""
    count = whole_number(groups, "The number of groups") if groups else None
    found = await session.send(Explore(count, question=session.question.name))
    session.close_all()
    session.open(Exploring(session, found))


@TOPIC.command("/labels [LABEL]", requests.GetOverview, label_names)
async def labels(session: Session, label: str = "") -> None:
    """List the labels, or one label's items."""
    if label:
        await open_label(session, label)
    else:
        session.open(LabelList(session))


@TOPIC.command("/split [LABEL]", NameGroups, label_names)
async def split(session: Session, label: str = "") -> None:
    """Split a label into its natural parts."""
    if label:
        found = await session.send(Explore(label=label, question=session.question.name))
        session.close_all()
        session.open(Splitting(session, label, found))
    elif not await ask_again(session):
        session.prompt.set("/split ")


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
