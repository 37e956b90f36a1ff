"""The menu that opens on a slash: it completes commands and their arguments, and runs them."""

from typing import NamedTuple

from rich.text import Text

from labelog.client.tui.choices import find
from labelog.client.tui.commands import TOPICS
from labelog.client.tui.commands.command import Command, quoted
from labelog.client.tui.cursor import STEPS, Cursor
from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import POINTER, Hint
from labelog.client.tui.session import Session
from labelog.client.tui.typesetting import ACCENT, MUTED, STRONG, fit, line, wrap

ROWS = 7
COMMANDS = {command.name: command for topic in TOPICS.values() for command in topic.commands}


class Completion(NamedTuple):
    shown: str
    about: str
    typed: str
    """The whole prompt, once this is taken."""
    is_whole: bool
    """Nothing that the command needs is missing then."""


class Menu:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._completions: list[Completion] = []
        self._command: Command | None = None
        self._cursor = Cursor()

    @property
    def is_open(self) -> bool:
        prompt = self._session.prompt
        is_command = prompt.value.startswith("/") and not prompt.literal
        return is_command and self._session.mode.takes_commands

    def retype(self) -> None:
        name, space, rest = self._session.prompt.value.removeprefix("/").partition(" ")
        self._command, self._completions, self._cursor = None, [], Cursor()
        if not self.is_open:
            return
        offered = {key: one for key, one in COMMANDS.items() if self._session.may(one.needs)}
        if not space:
            self._completions = [
                Completion(f"/{one.name}", one.about, f"/{one.name} ", not one.required)
                for one in map(offered.__getitem__, find(name, list(offered)))
            ]
        elif name in offered:
            self._command = offered[name]
            self._complete_argument(offered[name], rest)

    def _complete_argument(self, command: Command, rest: str) -> None:
        done, begun = command.split(rest)
        if len(done) >= len(command.offers):
            return
        values = command.offers[len(done)](self._session)
        start = " ".join([f"/{command.name}", *map(quoted, done)])
        is_whole = len(done) + 1 >= command.required
        self._completions = [
            Completion(value, values[value], f"{start} {quoted(value)} ", is_whole)
            for value in find(begun, list(values))
        ]
        # Enter must not pick a value that nothing was typed for.
        self._cursor = Cursor(0 if begun else None)

    @property
    def _selected(self) -> Completion | None:
        at = self._cursor.at
        return self._completions[at] if self._completions and at is not None else None

    def draw(self, width: int) -> list[Text]:
        lines = []
        if command := self._command:
            lines += wrap((command.signature, f"bold {ACCENT}"), width, first="  ")
            lines += wrap((command.about, MUTED), width, first="  ")
        elif not self._completions:
            lines += wrap(
                "No such command. For a label with a slash, press esc, then tab.", width, "  "
            )
        count, room = len(self._completions), ROWS - len(lines)
        window = self._cursor.window(count, max(room - (count > room), 1))
        names = max((line(one.shown).cell_len for one in self._completions), default=0)
        for at in window:
            one, selected = self._completions[at], at == self._cursor.at
            name = fit((one.shown, STRONG if selected else ""), min(names, width), pad=True)
            about = (f"  {one.about}" if one.about else "", "" if selected else MUTED)
            lines.append(fit(line(POINTER if selected else "  ", name, about), width))
        if window.stop < count:
            lines.append(line((f"  ↓ {count - window.stop:,} more", MUTED)))
        return [line(), *lines, *[line()] * (ROWS - len(lines))]

    def hints(self) -> list[Hint]:
        choosing = [("tab", "complete"), ("↑↓", "select")] if self._completions else []
        return [("enter", "run"), *choosing, ("esc", "cancel")]

    async def press(self, key: Key) -> bool:
        prompt, selected = self._session.prompt, self._selected
        if key.name in STEPS:
            self._cursor.move(STEPS[key.name], len(self._completions))
        elif key.name == "tab":
            if self._completions:
                prompt.set((selected or self._completions[0]).typed)
        elif key.name == "enter":
            if selected and not selected.is_whole:
                prompt.set(selected.typed)
            else:
                await self.run(selected.typed if selected else prompt.value)
        else:
            return False
        return True

    async def run(self, typed: str) -> None:
        session = self._session
        name, _, rest = typed.removeprefix("/").partition(" ")
        command = COMMANDS.get(name)
        if command is None or not session.may(command.needs):
            session.prompt.set()
            unknown = f"There is no command /{name}: /help all lists them."
            session.warn(f"Only an admin can use /{name}." if command else unknown)
        elif (arguments := command.arguments(rest)) is None:
            session.remark = f"Type it like this: {command.signature}"
        else:
            session.prompt.set()
            session.changed()
            session.guard.claim()  # Should Enter be held, its repeats answer nothing.
            await command.handler(session, *arguments)
