"""The line that the user types in."""

import asyncio

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from labelog.client.tui.keys import Key
from labelog.wording import printable

PASTE = "paste"
_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}
_EDITS |= {"alt+backspace": "delete_left_word", "ctrl+backspace": "delete_left_word"}


class Prompt(Input):
    """Queues every key, so that each is handled in order, after the reply to the one before."""

    def __init__(self) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.cursor_blink = False
        self.keys: asyncio.Queue[Key] = asyncio.Queue()
        self.literal = False
        """Digits and slashes are typed like letters, to find a label that begins with one."""

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        text = event.character if event.is_printable else ""
        self.keys.put_nowait(Key(event.key, text or "", event.time))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.keys.put_nowait(Key(PASTE, event.text, event.time))

    async def edit(self, key: Key) -> None:
        if key.text:
            self.replace(printable(key.text, one_line=True), *self.selection)
        elif key.name in _EDITS:
            await self.run_action(_EDITS[key.name])

    def set(self, text: str = "") -> None:
        self.value = printable(text, one_line=True)
        self.cursor_position = len(self.value)
        self.literal = False
