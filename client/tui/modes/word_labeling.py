"""Labeling words: labelog proposes one at a time, as a sign of a label."""

from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.typesetting import ACCENT, EDGE, MUTED, STRONG, dotted, line, wrap
from labelog.server.protocol import requests

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

Proposal = tuple[str, str]
"""A word, and the label that it may be a sign of."""


def in_turn(words: dict[str, tuple[str, ...]]) -> list[Proposal]:
    """Each label's best word first, so that stopping early still serves them all."""
    per_label = [[(word, label) for word in words[label]] for label in words]
    return [proposal for row in zip_longest(*per_label) for proposal in row if proposal]


class WordMode(Mode):
    placeholder = "or type a word of your own for this label"

    def __init__(
        self,
        session: "Session",
        proposals: list[Proposal],
        at: int = 0,
        answered: tuple[int, ...] = (),
    ) -> None:
        super().__init__(session)
        self._proposals, self._at, self._answered = proposals, at, answered
        self._word, self._label = proposals[at]
        self._question = session.question.name

    def body(self, width: int, height: int) -> list[Text]:
        place = f"{self._at + 1} of {len(self._proposals)}"
        asked = line("Is ", (f"“{self._word}”", STRONG), " a sign of ", (self._label, STRONG), "?")
        return [
            dotted(("words", f"bold {ACCENT}"), (place, MUTED)),
            *wrap(asked, width, EDGE, EDGE),
        ]

    def options(self, width: int) -> list[Text]:
        return [line(), line(("  1  ", ACCENT), "yes"), line(("  2  ", ACCENT), "no")]

    def hints(self) -> list[Hint]:
        if self.session.prompt.value:
            return [("enter", "add this word"), ("esc", "clear")]
        return [
            ("1", "yes"),
            ("2", "no"),
            ("space", "pass"),
            ("^z", "undo"),
            ("esc", "back to the cards"),
        ]

    async def press(self, key: Key) -> bool:
        if self.session.prompt.value or key.text not in ("1", "2", " "):
            return await super().press(key)
        if self.session.meant():
            if key.text != " ":
                await self._record(self._word, accepted=key.text == "1")
            await self._go_to(self._at + 1)
        return True

    async def enter(self, typed: str) -> None:
        if typed and self.session.meant():
            await self._record(typed, accepted=True)
            self.session.prompt.set()

    async def _record(self, word: str, accepted: bool) -> None:
        request = requests.LabelWord(word, self._label, accepted, self._question)
        self.session.say((await self.session.send(request)).message)
        self._answered += (self._at,)
        self.session.guard.note_answer()

    async def take_back(self) -> None:
        if not self._answered:
            return await super().take_back()
        await self.session.take_turn(requests.Undo())
        at, self._answered = self._answered[-1], self._answered[:-1]
        return await self._go_to(at)

    async def _go_to(self, at: int) -> None:
        if at < len(self._proposals):
            self.session.modes[-1] = WordMode(self.session, self._proposals, at, self._answered)
        else:
            await self.leave()

    async def leave(self) -> None:
        self.session.close()
        await self.session.catch_up()
