"""What is in the pool. A group that is named becomes a label."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.modes.groups import GroupList
from labelog.client.tui.modes.mode import Hint
from labelog.client.tui.modes.paging import Run
from labelog.client.tui.modes.waiting import split_labels
from labelog.client.tui.typesetting import ACCENT, NOTICE, STRONG, line, wrap
from labelog.server.protocol import requests
from labelog.server.protocol.explore_replies import Batch, Group, Groups
from labelog.server.protocol.explore_requests import NamedGroup, NameGroups
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

_GREETING_ROWS = 6


class Exploring(GroupList):
    def __init__(self, session: "Session", found: Groups, *, opening: bool = False) -> None:
        """The `opening` of a project without labels has no group selected, and takes a list."""
        super().__init__(session, found, None if opening else 0)
        self._found = found

    @property
    def stands_in(self) -> bool:
        return self.selected is None

    @property
    def placeholder(self) -> str:  # type: ignore[override]
        if self.selected is None:
            return "such as: question, complaint, praise"
        return "type a name to make this group a label"

    def title(self) -> tuple[str, str]:
        found = self._found
        aside = f"from a sample of {found.grouped:,}" * (found.grouped < found.whole)
        if found.provisional:
            aside = "still encoding: /explore groups them anew"
        return f"{counted(len(self.groups), 'group')} in {counted(found.whole, 'item')}", aside

    def tag(self, group: Group) -> Text:
        is_new = self.session.question.labels and not group.labels
        return line(("new", NOTICE)) if is_new else super().tag(group)

    def body(self, width: int, height: int) -> list[Text]:
        said = len(self.transcript.tail(width, _GREETING_ROWS)) - 2 if self.stands_in else 0
        return super().body(width, height - max(said, 0))

    def options(self, width: int) -> list[Text]:
        if self.selected:
            return super().options(width)
        asked = line(
            ("Which labels should I offer? ", STRONG),
            "Select a group with ↓ and name it, or type the labels with commas between.",
        )
        return [line(), *wrap(asked, width, first=("● ", ACCENT))]

    def hints(self) -> list[Hint]:
        if self.selected is None:
            return [("↓", "select a group"), ("enter", "add the labels"), ("/", "commands")]
        *keys, last = super().hints()
        leads_on = last[1] == "back" and self.session.question.labels
        return [*keys, ("esc", "to the cards") if leads_on else last]

    async def enter(self, typed: str) -> None:
        session, group, names = self.session, self.selected, split_labels(typed)
        if not names:
            if group:
                await self.open(group)
        elif group and len(names) == 1:
            await self._name(group, names[0])
        else:
            await session.change(requests.AddLabels(names, self.question))
            session.prompt.set()

    async def _name(self, group: Group, name: str) -> None:
        session = self.session
        if not session.meant():
            return
        known = {label.name.casefold(): label.name for label in session.question.labels}
        if is_new := name.casefold() not in known:
            named = NamedGroup(name, group.item_ids, group.terms)
            await session.change(NameGroups((named,), question=self.question))
        session.prompt.set()
        name = known.get(name.casefold(), name)
        self.put(group, [replace(group, labels=(name,))], is_event=is_new)
        self.step(1)
        # The most typical items are all alike, so the page takes them from the central half.
        central = group.item_ids[: max(len(group.item_ids) // 2, 20)]
        spaced = central[:: max(len(central) // 14, 1)]
        await Run(session, self.question, (Batch((name,), spaced),), one_page=True).start()

    async def leave(self) -> None:
        if self.session.question.labels:
            self.session.close()
        else:
            self.cursor.at = None
