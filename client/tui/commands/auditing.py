"""Reading the log, and putting right what it shows."""

import re
from typing import Any

from labelog.client.tui.commands.command import Topic, item_in_view, whole_number
from labelog.client.tui.modes.confirm import preview
from labelog.client.tui.modes.history import History, moment_named
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.views.conversation import draw_blame, draw_difference
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Outcome

TOPIC = Topic()
_CONDITION = r"(?:^|\s)(by|since|until|event)\s"


@TOPIC.command("/history [WHEN]", requests.GetMoment)
async def history(session: Session, when: str = "") -> None:
    """Step through the past, read-only."""
    moment = await session.send(moment_named(when))
    session.close_all()
    session.open(History(session, moment))


@TOPIC.command("/blame [ID]", requests.Blame)
async def blame(session: Session, typed: str = "") -> None:
    """Show who answered an item, and why."""
    item_id = item_in_view(session, typed)
    entries = await session.send(requests.Blame(item_id))
    session.open(Page(session, f"What happened to #{item_id}", lambda w: draw_blame(entries, w)))


@TOPIC.command("/diff ITERATION [ITERATION]", requests.Diff)
async def diff(session: Session, first: str, second: str = "") -> None:
    """Compare two iterations."""
    before = whole_number(first, "An iteration")
    after = whole_number(second, "An iteration") if second else session.overview.iteration
    difference = await session.send(requests.Diff(before, after))
    title = f"From iteration {before} to {after}"
    session.open(Page(session, title, lambda width: draw_difference(difference, width)))


@TOPIC.command("/revert CONDITIONS", requests.Revert)
async def revert(session: Session, typed: str) -> None:
    """Withdraw answers: by NAME, since TIME, until TIME, event N-M."""
    before, *parts = re.split(_CONDITION, typed)
    if before or not parts:
        raise LabelogError("Say which answers, as in: /revert by ana since 2030-01-31 14:00")
    conditions: dict[str, Any] = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    if "event" in conditions:
        conditions |= requests.Revert.events(conditions.pop("event"))
    await preview(session, requests.Revert(**conditions))


@TOPIC.command("/redact [ID] [REASON]", requests.Redact)
async def redact(session: Session, typed: str = "", reason: str = "") -> None:
    """Erase an item's content for good."""
    await preview(session, requests.Redact(item_in_view(session, typed), reason))


@TOPIC.command("/fork ITERATION", requests.Fork)
async def fork(session: Session, iteration: str) -> None:
    """Copy the project as it was then."""
    request = requests.Fork(whole_number(iteration, "The iteration"))
    session.in_background("forking", _message(session, request))


@TOPIC.command("/verify", requests.Verify)
async def verify(session: Session) -> None:
    """Check that the log is untouched."""
    session.in_background("verifying", _message(session, requests.Verify()))


async def _message(session: Session, request: requests.Request[Outcome]) -> str:
    return (await session.send(request)).message
