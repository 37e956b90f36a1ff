"""A label's natural parts, and asking its old items again once those have names."""

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.modes.groups import GroupList
from labelog.client.tui.modes.mode import Hint
from labelog.client.tui.modes.paging import Run
from labelog.client.tui.modes.waiting import split_labels
from labelog.client.tui.typesetting import MUTED, line
from labelog.server.protocol import requests
from labelog.server.protocol.explore_replies import Batch, Group, Groups
from labelog.server.protocol.explore_requests import GetSplits, NamedGroup, NameGroups
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session


class Splitting(GroupList):
    """Nothing is recorded until the parts have their names. One without keeps the old label."""

    placeholder = "type a name for this part"

    def __init__(self, session: "Session", label: str, found: Groups) -> None:
        super().__init__(session, replace(found, groups=tuple(map(self.as_part, found.groups))), 0)
        self._label = label

    def as_part(self, group: Group) -> Group:
        return replace(group, labels=())

    def title(self) -> tuple[str, str]:
        return f"The parts of {self._label}", ""

    def tag(self, group: Group) -> Text:
        return super().tag(group) if group.labels else line(("stays", MUTED))

    def hints(self) -> list[Hint]:
        ready = any(group.labels for group in self.groups) and not self.session.prompt.value
        return [*([("enter", "split it so")] if ready else []), *super().hints()]

    async def enter(self, typed: str) -> None:
        session = self.session
        if names := split_labels(typed):
            for name, group in zip(names, self.groups[self.cursor.at :], strict=False):
                self.put(group, [replace(group, labels=(name,))])
            self.step(1)
            session.prompt.set()
        elif not any(group.labels for group in self.groups):
            session.remark = "Type a name for a part first. Those without one keep the old label."
        elif session.meant():
            parts = tuple(
                NamedGroup(next(iter(group.labels), self._label), group.item_ids, group.terms)
                for group in self.groups
            )
            await session.change(NameGroups(parts, self._label, self.question))
            session.close_all()
            await ask_again(session)

    async def take_back(self) -> None:
        if self.steps:
            await super().take_back()
        else:
            await self.leave()


async def ask_again(session: "Session", offered: frozenset[str] = frozenset()) -> bool:
    """Goes through the old items of the labels that were split. False if none is left to offer."""
    for split in await session.send(GetSplits()):
        waiting = [each for batch in split.batches for each in batch.item_ids]
        if split.spent and offered:
            await session.change(requests.ChangeLabel("retire", split.label, "", split.question))
        elif waiting and offered.issuperset(waiting):
            left = counted(len(waiting), "item")
            session.say(f"{split.label} still has {left} to sort: /split goes on with them.")
        elif waiting:
            batches = tuple(
                Batch(batch.labels, ids)
                for batch in split.batches
                if (ids := tuple(each for each in batch.item_ids if each not in offered))
            )

            async def go_on(seen: frozenset[str] = offered.union(waiting)) -> None:
                await ask_again(session, seen)

            session.say(f"First, the items of {split.label}. They keep it until you sort them.")
            return await Run(session, split.question, batches, again=True, at_the_end=go_on).start()
    return False
