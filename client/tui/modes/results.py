"""A list of items to pick from: search results, or one's own recent answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import POINTER, Hint, ListMode
from labelog.client.tui.modes.review import ChosenCard
from labelog.client.tui.typesetting import ACCENT, EDGE, MUTED, line, spread, wrap
from labelog.client.tui.views.conversation import match_row, snippet
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Match

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

PREVIEW_ROWS = 3
LISTED = 200


class Results(ListMode):
    fills_the_stage = True

    def __init__(
        self,
        session: "Session",
        title: str,
        matches: Sequence[Match],
        *,
        is_guesswork: bool = False,
    ) -> None:
        """Items that `is_guesswork` only seem to belong together, so none is answered unseen."""
        super().__init__(session)
        self.is_guesswork = is_guesswork
        self._title = title
        self._matches = list(matches)
        self._left_out: set[int] = set()

    @property
    def length(self) -> int:
        return len(self._matches)

    @property
    def _at(self) -> int:
        return self.cursor.at or 0

    @property
    def item_id(self) -> str:
        return self._matches[self._at].item_id

    @property
    def listed(self) -> Sequence[Match]:
        return [match for at, match in enumerate(self._matches) if at not in self._left_out]

    def body(self, width: int, height: int) -> list[Text]:
        place = (f"{self._at + 1} of {len(self._matches)}", MUTED)
        lines = [spread((self._title, f"bold {ACCENT}"), place, width), line()]
        for at in self.window(height - 2):
            row = match_row(self._matches[at], width - 4)
            row.stylize("dim strike" if at in self._left_out else "bold" * (at == self._at))
            mark = "✗ " if at in self._left_out else "  "
            lines.append(line(POINTER if at == self._at else "  ", mark, row))
        return lines

    def options(self, width: int) -> list[Text]:
        text = snippet(self._matches[self._at].text)
        lines = wrap(text, width, EDGE, EDGE)[:PREVIEW_ROWS]
        return [line(), *lines, *[line()] * (PREVIEW_ROWS - len(lines))]

    def hints(self) -> list[Hint]:
        several = [("/page", "ten at a time"), ("space", "leave out")]
        return [("enter", "open"), *several, ("↑↓", "select"), ("esc", "back")]

    async def press(self, key: Key) -> bool:
        if key.name != "space":
            return await super().press(key)
        self._left_out ^= {self._at}
        self.step(1)
        return True

    async def enter(self, typed: str) -> None:
        if self.session.meant():
            match = self._matches[self._at]
            card = await self.session.send(requests.GetCard(match.item_id, match.question))
            self.session.open(ChosenCard(self.session, card, on_answer=self._note_answer))

    def _note_answer(self, labels: tuple[str, ...]) -> None:
        self._matches[self._at] = replace(self._matches[self._at], labels=labels)
