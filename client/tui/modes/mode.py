"""What every mode has, and the two that only show lines: a page and the conversation so far."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.cursor import STEPS, Cursor
from labelog.client.tui.keys import Key
from labelog.client.tui.transcript import KEPT, Transcript
from labelog.client.tui.typesetting import ACCENT, MUTED, line, spread
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Chart, Match, Overview

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

Hint = tuple[str, str]
"""A key, and what it does."""
PAGES = {"pageup": -1, "pagedown": 1, "wheelup": -0.2, "wheeldown": 0.2}
POINTER = ("❯ ", f"bold {ACCENT}")


class Mode:
    fills_the_stage = False
    is_wide = False
    """It takes the side panel's room, and leaves the conversation in sight."""
    takes_commands = True
    banner = ""
    placeholder = ""
    line_joiner = " "
    """Stands for the line breaks of a paste."""

    def __init__(self, session: "Session") -> None:
        self.session = session

    @property
    def shows_conversation(self) -> bool:
        return not self.fills_the_stage and self.transcript is self.session.transcript

    @property
    def stands_in(self) -> bool:
        """It only covers the question of which labels to offer, and goes with that."""
        return False

    @property
    def overview(self) -> Overview:
        return self.session.overview

    @property
    def charts(self) -> dict[str, Chart]:
        return self.session.charts

    @property
    def transcript(self) -> Transcript:
        return self.session.transcript

    @property
    def item_id(self) -> str | None:
        """The item that a command such as /flag is about."""
        return None

    @property
    def listed(self) -> Sequence[Match]:
        """The items that a command such as /page is about."""
        return ()

    def body(self, width: int, height: int) -> list[Text]:
        return []

    def options(self, width: int) -> list[Text]:
        """The lines just above the prompt, which the command menu replaces while it is open."""
        return []

    def hints(self) -> list[Hint]:
        return []

    async def press(self, key: Key) -> bool:
        """False leaves the key to the prompt."""
        if key.name == "enter":
            await self.enter(self.session.prompt.value.strip())
        elif key.name == "escape":
            await self.leave()
        elif key.name in PAGES:
            self.scroll(PAGES[key.name])
        else:
            return key.name == "space" and not self.session.prompt.value
        return True

    async def enter(self, typed: str) -> None:
        pass

    def retype(self) -> None:
        """The prompt's text changed."""

    def reload_labels(self) -> None:
        """This person changed the labels."""

    def scroll(self, pages: float) -> None:
        if pages < 0:
            self.session.open(Scrollback(self.session, self.transcript))

    async def leave(self) -> None:
        self.session.close()

    async def undo(self) -> None:
        if self.session.meant():
            self.session.prompt.set()
            await self.take_back()

    async def take_back(self) -> None:
        self.session.close_all()
        await self.session.take_turn(requests.Undo())


class ListMode(Mode):
    """Rows to select among."""

    def __init__(self, session: "Session", at: int | None = 0) -> None:
        super().__init__(session)
        self.cursor, self._rows = Cursor(at), 1

    @property
    def length(self) -> int:
        raise NotImplementedError

    def window(self, rows: int) -> range:
        self._rows = max(rows, 1)
        return self.cursor.window(self.length, self._rows)

    def step(self, rows: int) -> None:
        self.cursor.move(rows, self.length)

    def scroll(self, pages: float) -> None:
        self.step(round(pages * self._rows))

    async def press(self, key: Key) -> bool:
        if key.name in STEPS:
            self.step(STEPS[key.name])
            return True
        # Without a placeholder, the prompt is only for commands.
        return await super().press(key) or (key.text != "/" and not self.placeholder)


class Page(Mode):
    """Something to read, in the whole window."""

    fills_the_stage = True

    def __init__(self, session: "Session", title: str, draw: Callable[[int], list[Text]]) -> None:
        super().__init__(session)
        self._title, self._draw = title, draw
        self._drawn: tuple[int, list[Text]] = (0, [])
        self._top = self._last_top = 0
        self._rows = 1

    def body(self, width: int, height: int) -> list[Text]:
        if self._drawn[0] != width:
            self._drawn = (width, self._draw(width))
        lines, self._rows = self._drawn[1], max(height - 2, 1)
        self._last_top = max(len(lines) - self._rows, 0)
        self._top = min(max(self._top, 0), self._last_top)
        place = f"{self._top + 1}–{self._top + self._rows} of {len(lines)}"
        place += " ↓" if self._top < self._last_top else "  "
        title = (self._title, f"bold {ACCENT}")
        heading = spread(title, (place if self._last_top else "", MUTED), width)
        return [heading, line(), *lines[self._top : self._top + self._rows]]

    def hints(self) -> list[Hint]:
        return [*([("↑↓ pgup pgdn", "scroll")] if self._last_top else []), ("esc", "back")]

    async def press(self, key: Key) -> bool:
        if key.name in STEPS:
            self._top += STEPS[key.name]
        elif key.name == "space":
            self.scroll(1)
        elif key.text == "q":
            await self.leave()
        else:
            return await super().press(key) or key.text != "/"
        return True

    def scroll(self, pages: float) -> None:
        self._top += round(pages * self._rows)

    async def enter(self, typed: str) -> None:
        if self.session.meant():  # So that a held key does not go on to answer the card behind.
            await self.leave()

    async def undo(self) -> None:
        self.session.remark = "Go back with esc first, to see what you undo."


class Scrollback(Page):
    def __init__(self, session: "Session", transcript: Transcript) -> None:
        super().__init__(
            session, "The conversation", lambda width: transcript.tail(width, 2 * KEPT)
        )
        self._top = 2 * KEPT

    def scroll(self, pages: float) -> None:
        if pages > 0 and self._top >= self._last_top:
            self.session.close()
        super().scroll(pages)
