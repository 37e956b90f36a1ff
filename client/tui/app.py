"""The Textual app: lays out the widgets, starts the loops, and leaves cleanly."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from labelog.client.connection import Client
from labelog.client.tui import upkeep
from labelog.client.tui.dispatch import SLOW_SECONDS, Dispatcher
from labelog.client.tui.keys import Key
from labelog.client.tui.link import Link
from labelog.client.tui.prompt import Prompt
from labelog.client.tui.session import Session
from labelog.client.tui.views.panel import progress_words
from labelog.client.tui.widgets import Canvas, Hints, Rule, Sidebar, Stage, TopBar
from labelog.errors import LabelogError


class LabelApp(App[None]):
    TITLE = "labelog"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (76, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+d,ctrl+q", "quit", priority=True),
        Binding("escape", "stop_waiting", priority=True),
    ]

    def __init__(self, client: Client, greeting: Sequence[str]) -> None:
        super().__init__()
        self.theme = "ansi-dark"  # The terminal's own colors, light ones too.
        self._greeting = greeting
        self._link = Link(client)
        self._canvases: list[Canvas] = []
        self._redraw_is_due = False
        self.session = Session(self._link, client.overview(), Prompt(), self._redraw_soon)
        self.dispatcher = Dispatcher(self.session)
        self._sidebar = Sidebar(self.session, self.dispatcher)

    def compose(self) -> ComposeResult:
        shared = (self.session, self.dispatcher)
        yield TopBar(*shared)
        yield Horizontal(Stage(*shared), self._sidebar, id="middle")
        yield Rule(*shared)
        yield Horizontal(Static("›", id="caret"), self.session.prompt, id="entry")
        yield Hints(*shared)

    def on_mount(self) -> None:
        self._canvases = [canvas for canvas in self.query(Canvas) if canvas is not self._sidebar]
        self.set_interval(SLOW_SECONDS, self.query_one(Rule).redraw)
        self.run_worker(upkeep.listen(self.session, self._link))
        self.run_worker(self._converse())

    async def _converse(self) -> None:
        try:
            await upkeep.begin(self.session, self._greeting)
        except LabelogError as error:
            self.session.warn(error)
        for loop in upkeep.LOOPS:
            self.run_worker(loop(self.session))
        await self.dispatcher.run()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Escape jumps the queue of keys only while something slow holds that queue up."""
        return action != "stop_waiting" or self.dispatcher.is_slow

    def action_stop_waiting(self) -> None:
        self.dispatcher.stop_waiting()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.session.prompt.keys.put_nowait(Key("wheelup", "", event.time))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.session.prompt.keys.put_nowait(Key("wheeldown", "", event.time))

    def _redraw_soon(self) -> None:
        if not self._redraw_is_due:
            self._redraw_is_due = True
            self.call_next(self._redraw)

    def _redraw(self) -> None:
        self._redraw_is_due = False
        mode = self.session.mode
        prompt = self.session.prompt
        prompt.placeholder = (
            "digits and / type like letters" if prompt.literal else mode.placeholder
        )
        self._sidebar.set_class(not self.session.shows_panel, "-hidden")
        for canvas in self._canvases:
            canvas.redraw()
        if self.session.is_painted:  # A new card goes first: it is what the user waits for.
            self._sidebar.redraw()


def make_app(client: Client, greeting: Sequence[str] = ()) -> LabelApp:
    return LabelApp(client, greeting)


def run(client: Client, greeting: Sequence[str] = ()) -> None:
    """Runs the app until the user leaves. The `greeting` lines open the conversation."""
    app = make_app(client, greeting)
    gc.freeze()  # Or now and then a key waits while everything imported is searched for garbage.
    asyncio.run(_run(app, client))
    if app.return_code:
        raise SystemExit(app.return_code)
    saved = "The server did not confirm your last answer." if app.session.unconfirmed else "Saved."
    print(saved, progress_words(app.session.overview).plain, file=sys.stderr)


async def _run(app: LabelApp, client: Client) -> None:
    def hang_up() -> None:
        # The terminal is gone: there is nothing to restore, and writing to it would block.
        client.close()
        os._exit(128 + signal.SIGHUP)

    if sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, hang_up)
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, app.exit)
    await app.run_async()
