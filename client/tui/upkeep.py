"""The loops that keep a session up to date. None of them touches a card that is on screen."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from labelog.client.tui.commands.guiding import show_guide
from labelog.client.tui.link import Link
from labelog.client.tui.modes.exploration_mode import Exploring
from labelog.client.tui.modes.splitting import ask_again
from labelog.client.tui.modes.waiting import NameLabels, Waiting
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import GOOD, MUTED
from labelog.client.tui.views.guide_page import has_guidance
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.explore_requests import Explore, GetGuide, GetSplits

CHART_SECONDS = 0.5
CURVE_SECONDS = (1, 2, 4, 8, 16)
POLL_SECONDS = 1.0
REFUSED_SECONDS = 3.0


async def begin(session: Session, greeting: Sequence[str]) -> None:
    """Opens the conversation where this person left it."""
    earlier = await session.send(requests.GetConversation())
    for entry in earlier:
        session.transcript.add(entry)
    for number, words in enumerate(greeting):
        session.say(words, mark=" ") if number else session.say(words)
    if earlier:
        session.say(f"Welcome back, {session.overview.you}.")
    else:
        session.say("I ask, you answer, and I learn as we go. ", ("/help shows the keys.", MUTED))
    session.hear(session.overview)
    guide = await session.send(GetGuide(session.question.name))
    session.has_guide = has_guidance(guide)
    session.show(await session.send(requests.Next()))
    session.chart_is_stale.set()
    # The definitions alone may have come from a file that this admin has just written.
    if session.has_guide and not earlier and (guide.instructions or not session.may(Explore)):
        show_guide(session, guide)
    elif session.may(GetSplits):
        await ask_again(session)


async def open_on_the_groups(session: Session) -> None:
    """Shows what is in a project that has no labels. Until then, one can type them already."""
    if isinstance(session.mode, NameLabels) and session.may(Explore):
        session.turn_to(session.mode.question)
        with suppress(LabelogError):
            found = await session.send(Explore(question=session.question.name))
            if isinstance(session.mode, NameLabels) and len(found.groups) > 1:
                session.open(Exploring(session, found, opening=True))


async def listen(session: Session, link: Link) -> None:
    """Follows the project for as long as the app runs, which also keeps a local server alive."""
    told = ""
    while True:
        try:
            async for overview in link.overviews():
                if overview:
                    session.hear(overview)
                    if not session.connected:
                        session.say(("connected again", MUTED), mark=("●", GOOD))
                session.connected = overview is not None
                session.changed()
        except LabelogError as refusal:
            if told != (told := str(refusal)):
                session.warn(refusal)
            session.connected = False
            await asyncio.sleep(REFUSED_SECONDS)


async def follow_chart(session: Session) -> None:
    """Fetches the chart after each retrain, and a few times more while its curve is redone."""
    delays: Iterator[float] = iter(())
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(next(delays, None)):
                await session.chart_is_stale.wait()
                delays = iter(CURVE_SECONDS)
        session.chart_is_stale.clear()
        question = session.question.name
        with suppress(LabelogError):  # `listen` tells of a server that refuses this person.
            session.charts[question] = await session.send(requests.GetChart(question))
        session.changed()
        await asyncio.sleep(CHART_SECONDS)


async def watch_for_cards(session: Session) -> None:
    """While there is nothing to answer, asks now and then: leases end and items get added."""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        waiting, on_top = session.modes[0], session.mode
        if isinstance(waiting, Waiting) and (on_top is waiting or on_top.stands_in):
            with suppress(LabelogError):
                turn = await session.send(requests.Next())
                if session.mode is on_top and not waiting.is_like(session.mode_for(turn)):
                    session.show(turn)


async def fetch_options(session: Session) -> None:
    """Gets the names that slash commands complete."""
    if session.may(requests.GetOptions):
        with suppress(LabelogError):
            session.options = await session.send(requests.GetOptions())


LOOPS = (open_on_the_groups, follow_chart, watch_for_cards, fetch_options)
