"""The labels with their counts. Each opens to its items."""

from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.modes.mode import POINTER, Hint, ListMode
from labelog.client.tui.modes.results import LISTED, Results
from labelog.client.tui.typesetting import ACCENT, MUTED, bar, fit, fit_names, line, spread
from labelog.server.protocol.explore_requests import GetLabelItems
from labelog.server.protocol.replies import LabelView
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session


class LabelList(ListMode):
    fills_the_stage = True

    @property
    def length(self) -> int:
        return len(self.session.question.labels)

    @property
    def _opens(self) -> bool:
        return self.session.may(GetLabelItems)

    @property
    def _labels(self) -> list[LabelView]:
        return sorted(self.session.question.labels, key=lambda label: label.name.casefold())

    def body(self, width: int, height: int) -> list[Text]:
        self.step(0)  # A command may have taken labels away.
        labels, window = self._labels, self.window(height - 2)
        more = f"↓ {len(labels) - window.stop:,} more" * (window.stop < len(labels))
        title = (counted(len(labels), "label"), f"bold {ACCENT}")
        lines = [spread(title, (more, MUTED), width), line()]
        most = max((label.count for label in labels), default=0)
        names = min(max((line(label.name).cell_len for label in labels), default=0), width // 2)
        short = fit_names(tuple(label.name for label in labels), names)
        for at in window:
            label = labels[at]
            row = line(
                POINTER if at == self.cursor.at else "  ",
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

    async def enter(self, typed: str) -> None:
        if self._opens and self._labels and self.session.meant():
            await open_label(self.session, self._labels[self.cursor.at or 0].name)


async def open_label(session: "Session", name: str) -> None:
    found = await session.send(GetLabelItems(name, session.question.name, LISTED))
    if found.items:
        title = f"{name}: {counted(found.total, 'item')}, the least typical first"
        session.open(Results(session, title, found.items))
    else:
        session.tell(f"No item has the label {name} yet.")
