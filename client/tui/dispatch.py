"""Takes the keys one at a time, and gives each to the command menu, the mode or the prompt."""

import asyncio
import time

from labelog.client.tui.commands.menu import Menu
from labelog.client.tui.keys import Key
from labelog.client.tui.prompt import PASTE
from labelog.client.tui.session import Session
from labelog.errors import LabelogError

LONGEST_PASTE = 10_000
SLOW_SECONDS = 0.4


class Dispatcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._handling: asyncio.Task[None] | None = None
        self.menu = Menu(session)
        self._busy_since: float | None = None

    @property
    def is_slow(self) -> bool:
        """A key has been waiting for the server for long enough to notice."""
        return self._busy_since is not None and time.monotonic() - self._busy_since > SLOW_SECONDS

    async def run(self) -> None:
        keys = self._session.prompt.keys
        while True:
            key = await keys.get()
            self._busy_since = time.monotonic()
            async with asyncio.TaskGroup() as group:
                self._handling = group.create_task(self._handle(key))
            self._busy_since = None
            self._session.changed()
            keys.task_done()

    def stop_waiting(self) -> None:
        """Gives up on a slow command. An answer is never given up on."""
        if self._handling and not self._session.unconfirmed and self._handling.cancel():
            self._session.say("Stopped waiting. The server may still finish what you asked.")

    async def _handle(self, key: Key) -> None:
        session = self._session
        session.remark = session.notice = ""
        session.guard.see(key)
        try:
            if session.guard.answered_by_accident():
                await session.mode.take_back()
                session.say("A held key had given that answer, so I took it back.")
            else:
                await self._route(key)
        except LabelogError as error:
            session.warn(error)

    async def _route(self, key: Key) -> None:
        session, prompt = self._session, self._session.prompt
        typed = prompt.value
        if key.name == PASTE:
            lines = key.text[:LONGEST_PASTE].strip().splitlines()
            await prompt.edit(key._replace(text=session.mode.line_joiner.join(lines)))
        elif key.name == "escape" and (typed or prompt.literal):
            prompt.set()
        elif key.name == "ctrl+z":
            await session.mode.undo()
        elif key.text == "?" and not (typed or prompt.literal) and session.mode.takes_commands:
            await self.menu.run("/help")
        elif key.name == "ctrl+g" and session.mode.takes_commands:
            await self.menu.run("/guide")
            prompt.set(typed)
        elif not await (self.menu if self.menu.is_open else session.mode).press(key):
            await prompt.edit(key)
        if prompt.value != typed:
            self.menu.retype()
            session.mode.retype()
