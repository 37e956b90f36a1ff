import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from textual import events

from labelog.client.tui.app import make_app
from labelog.client.tui.widgets import Canvas
from labelog.server.protocol import requests

PATIENCE = 60


class User:
    """Presses keys at an unhurried pace, by a clock of its own, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app, self.session = pilot, pilot.app, pilot.app.session
        self._clock = time.perf_counter() + 3600

    def post(self, key, after=1.0):
        self._clock += after
        name = "space" if key == " " else key
        event = events.Key(name, " " if name == "space" else None)
        event.time = self._clock
        self.app.post_message(event)

    async def press(self, *keys, after=1.0):
        for key in keys:
            self.post(key, after)
            await self.settle()

    async def type(self, text):
        for character in text:
            self.post(character)
        await self.settle()

    async def enter(self, text):
        await self.type(text)
        await self.press("enter")

    async def settle(self):
        """Waits until every key so far is handled, and what came of it is painted."""
        await self.pilot.pause(0)
        await asyncio.wait_for(self.session.prompt.keys.join(), PATIENCE)
        await self.pilot.pause(0)
        await self.until(lambda: self.session.is_painted)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await self.pilot.pause(0.005)

    async def sees(self, words):
        await self.until(lambda: words in self.words)

    @property
    def screen(self):
        shown = (canvas for canvas in self.app.query(Canvas) if canvas.region)
        return "\n".join(
            canvas.render_line(y).text.rstrip()
            for canvas in shown
            for y in range(canvas.size.height)
        )

    @property
    def words(self):
        """The screen, however its sentences are wrapped."""
        return " ".join(self.screen.split())

    @property
    def card(self):
        return self.session.mode.card


@pytest.fixture
def sit_down():
    @asynccontextmanager
    async def open_app(client, size=(80, 24), greeting=()):
        async with make_app(client, greeting).run_test(size=size) as pilot:
            user = User(pilot)
            await user.until(lambda: user.session.mode.hints())
            await user.settle()
            yield user

    return open_app


@pytest.fixture
def start(make_project, serve):
    """Makes a project as `make_project` does, and gives its server."""
    return lambda *arguments, **options: serve(make_project(*arguments, **options))


@pytest.fixture
def answers():
    """Gives the labels of a person's standing answers as the server has them, None for a skip."""

    def read(client):
        entries = client.send(requests.GetConversation(500))
        return [entry.labels for entry in entries if entry.question]

    return read


@pytest.fixture
def teach(messages):
    """Answers cards of a made-up project correctly, from outside the app."""

    def answer(client, count, among):
        truth, card = messages(among), client.next()
        for _ in range(count):
            card = client.answer(card, truth[card.text])
        client.send(requests.Release())

    return answer
