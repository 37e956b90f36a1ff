"""The labels with their counts. Each opens to its items."""

from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.cursor import STEPS, Cursor
from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import POINTER, Hint, Mode
from labelog.client.tui.modes.results import LISTED, Results
from labelog.client.tui.typesetting import ACCENT, MUTED, bar, fit, fit_names, line, spread
from labelog.server.protocol.explore_requests import GetLabelItems
from labelog.server.protocol.replies import LabelView
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session


class LabelList(Mode):
    fills_the_stage = True

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._cursor, self._rows = Cursor(), 1
        self._opens = session.may(GetLabelItems)

    @property
    def _labels(self) -> list[LabelView]:
        return sorted(self.session.question.labels, key=lambda label: label.name.casefold())

    def body(self, width: int, height: int) -> list[Text]:
        labels, self._rows = self._labels, max(height - 2, 1)
        self._cursor.move(0, len(labels))
        window = self._cursor.window(len(labels), self._rows)
        more = f"↓ {len(labels) - window.stop:,} more" * (window.stop < len(labels))
        title = (counted(len(labels), "label"), f"bold {ACCENT}")
        lines = [spread(title, (more, MUTED), width), line()]
        most = max((label.count for label in labels), default=0)
        names = min(max((line(label.name).cell_len for label in labels), default=0), width // 2)
        short = fit_names(tuple(label.name for label in labels), names)
        for at in window:
            label = labels[at]
            row = line(
                POINTER if at == self._cursor.at else "  ",
                fit(short.get(label.name, label.name), names + 2, pad=True),
                bar(label.count / max(most, 1), 10),
                f"  {label.count:{len(f'{most:,}')},}  ",
                (label.description, MUTED),
            )
            lines.append(fit(row, width))
        return lines

    def hints(self) -> list[Hint]:
        opening = [("enter", "open its items")] if self._opens else []
        return [*opening, ("↑↓", "select"), ("^g", "whole definitions"), ("esc", "back")]

    async def press(self, key: Key) -> bool:
        if key.name in STEPS:
            self._cursor.move(STEPS[key.name], len(self._labels))
            return True
        return await super().press(key) or key.text != "/"

    def scroll(self, pages: float) -> None:
        self._cursor.move(round(pages * self._rows), len(self._labels))

    async def enter(self, typed: str) -> None:
        if self._opens and self._labels and self.session.meant():
            await open_label(self.session, self._labels[self._cursor.at or 0].name)


async def open_label(session: "Session", name: str) -> None:
    found = await session.send(GetLabelItems(name, session.question.name, LISTED))
    if found.items:
        title = f"{name}: {counted(found.total, 'item')}, the least typical first"
        session.open(Results(session, title, found.items))
    else:
        session.tell(f"No item has the label {name} yet.")
