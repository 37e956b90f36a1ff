"""Reading and writing the guidelines."""

from typing import Literal

from labelog.client.tui.commands.command import Topic, item_in_view, label_names
from labelog.client.tui.modes.mode import Page
from labelog.client.tui.session import Session
from labelog.client.tui.views.guide_page import draw_guide, has_guidance
from labelog.server.protocol.explore_replies import Guide
from labelog.server.protocol.explore_requests import GetGuide, Instruct, Pin

TOPIC = Topic()


@TOPIC.command("/guide", GetGuide)
async def guide(session: Session) -> None:
    """Show the guidelines, whole."""
    found = await session.send(GetGuide(session.question.name))
    if has_guidance(found):
        show_guide(session, found)
    else:
        how = " /instruct, /describe and /example write them." * session.may(Instruct)
        session.tell(f"There are no guidelines yet.{how}")


def show_guide(session: Session, found: Guide) -> None:
    session.has_guide = True
    session.open(Page(session, "Guidelines", lambda width: draw_guide(found, width)))


@TOPIC.command("/instruct TEXT", Instruct)
async def instruct(session: Session, text: str) -> None:
    """Set the project's instructions."""
    session.tell((await session.send(Instruct(text))).message)
    session.has_guide = True


@TOPIC.command("/example LABEL [ID]", Pin, label_names)
async def example(session: Session, label: str, item_id: str = "") -> None:
    """Pin this item as an example of a label."""
    await _pin(session, label, item_id, "example")


@TOPIC.command("/counter LABEL [ID]", Pin, label_names)
async def counter(session: Session, label: str, item_id: str = "") -> None:
    """Pin this item as a counter-example."""
    await _pin(session, label, item_id, "counter-example")


@TOPIC.command("/unpin LABEL [ID]", Pin, label_names)
async def unpin(session: Session, label: str, item_id: str = "") -> None:
    """Take an item out of the guidelines."""
    await _pin(session, label, item_id, "neither")


async def _pin(
    session: Session,
    label: str,
    item_id: str,
    kind: Literal["example", "counter-example", "neither"],
) -> None:
    request = Pin(item_in_view(session, item_id), label, kind, session.question.name)
    session.tell((await session.send(request)).message)
    session.has_guide = True
