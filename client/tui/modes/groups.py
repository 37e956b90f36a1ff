"""Groups of like items, to open, divide, join and name: the pool's, or the parts of a label."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from rich.text import Text

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import POINTER, Hint, ListMode
from labelog.client.tui.modes.results import LISTED, Results
from labelog.client.tui.typesetting import ACCENT, EDGE, GOOD, MUTED, STRONG, fit, line, spread
from labelog.client.tui.views.conversation import snippet
from labelog.server.protocol import requests
from labelog.server.protocol.explore_replies import Group, Groups
from labelog.server.protocol.explore_requests import Explore, GetItems

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

PREVIEW_ROWS = 4
Each = TypeVar("Each")


class Step(NamedTuple):
    """Something to undo."""

    groups: list[Group]
    events: int | None
    """How long the log was then; None if the step is an event itself."""


class GroupList(ListMode):
    is_wide = True

    def __init__(self, session: "Session", found: Groups, at: int | None) -> None:
        super().__init__(session, at)
        self.groups = list(found.groups)
        self.question = session.question.name
        self.steps: list[Step] = []
        self._joining: Group | None = None

    @property
    def length(self) -> int:
        return len(self.groups)

    @property
    def selected(self) -> Group | None:
        return None if self.cursor.at is None else self.groups[self.cursor.at]

    def title(self) -> tuple[str, str]:
        """The words at its left and at its right."""
        raise NotImplementedError

    def tag(self, group: Group) -> Text:
        return line((", ".join(group.labels), GOOD))

    def body(self, width: int, height: int) -> list[Text]:
        window = self.window(height - 1)
        title, aside = self.title()
        if more := len(self.groups) - window.stop:
            aside = f"{aside}  ↓ {more} more"
        digits = len(f"{max(group.size for group in self.groups):,}")
        rows = (self._row(self.groups[at], digits, width) for at in window)
        return [spread((title, f"bold {ACCENT}"), (aside, MUTED), width), *rows]

    def _row(self, group: Group, digits: int, width: int) -> Text:
        selected = group is self.selected
        mark = ("+ ", f"bold {ACCENT}") if group is self._joining else POINTER if selected else "  "
        room = width // 3 * any(each.terms for each in self.groups)
        terms = fit((_terms_within(group, room), STRONG * selected), room, pad=True)
        typical = snippet(group.typical[0].text) if group.typical else ""
        start = line(mark, (f"{group.size:{digits},}  ", MUTED), terms, "  " * bool(room))
        return spread(line(start, (typical, MUTED)), fit(self.tag(group), width // 3), width)

    def options(self, width: int) -> list[Text]:
        if (group := self.selected) is None:
            return []
        texts = [snippet(item.text) for item in group.typical[:PREVIEW_ROWS]]
        texts += [""] * (PREVIEW_ROWS - len(texts))
        return [line(), *(fit(line(EDGE, text), width) if text else line() for text in texts)]

    def hints(self) -> list[Hint]:
        if self.session.prompt.value:
            return [("enter", "name it"), ("esc", "clear")]
        if self._joining:
            return [("↑↓", "select another"), ("space", "join the two"), ("esc", "don't")]
        return [
            ("→", "open"),
            ("tab", "divide"),
            ("space", "join"),
            ("^z", "undo"),
            ("esc", "back"),
        ]

    async def press(self, key: Key) -> bool:
        group = None if self.session.prompt.value else self.selected
        if group and key.name == "right":
            await self.open(group)
        elif group and key.name == "tab":
            await self._divide(group)
        elif group and key.name == "space":
            self._join(group)
        elif self._joining and key.name == "escape":
            self._joining = None
        else:
            return await super().press(key)
        return True

    async def open(self, group: Group) -> None:
        found = await self.session.send(GetItems(group.item_ids[:LISTED], self.question))
        title = f"{', '.join(group.terms) or 'The group'}: the most typical first"
        self.session.open(Results(self.session, title, found.items, is_guesswork=True))

    def put(self, old: Group, new: list[Group], *, is_event: bool = False) -> None:
        self.steps.append(Step(self.groups, None if is_event else self.overview.events))
        kept = [each for each in self.groups if each is old or each is not self._joining]
        self.cursor.at = at = next(place for place, each in enumerate(kept) if each is old)
        self.groups, self._joining = [*kept[:at], *new, *kept[at + 1 :]], None

    async def _divide(self, group: Group) -> None:
        self._joining = None
        found = await self.session.send(Explore(item_ids=group.item_ids, question=self.question))
        if len(found.groups) < 2:
            self.session.remark = "That group is too small to divide."
            return
        scale = group.size / found.whole
        self.put(
            group, [self.as_part(replace(x, size=round(x.size * scale))) for x in found.groups]
        )

    def as_part(self, group: Group) -> Group:
        return group

    def _join(self, group: Group) -> None:
        other = self._joining
        if other is None or other is group:
            self._joining = None if other else group
            return
        joined = Group(
            _in_turn(other.terms, group.terms)[:6],
            other.size + group.size,
            _in_turn(other.item_ids, group.item_ids),
            _in_turn(other.typical, group.typical),
            _in_turn(other.labels, group.labels),
        )
        self.put(group, [joined])

    async def take_back(self) -> None:
        session, step = self.session, self.steps[-1] if self.steps else None
        latest = await session.send(requests.GetConversation(1))
        if not step or step.events is None or any(entry.seq > step.events for entry in latest):
            undone = (await session.take_turn(requests.Undo())).undone
            if not (step and step.events is None and undone and undone.type == "labels_changed"):
                return
        self.groups, self._joining = self.steps.pop().groups, None
        self.step(0)


def _in_turn(first: Iterable[Each], second: Iterable[Each]) -> tuple[Each, ...]:
    mixed = chain.from_iterable(zip_longest(first, second))
    return tuple(dict.fromkeys(each for each in mixed if each is not None))


def _terms_within(group: Group, width: int) -> str:
    terms = list(group.terms)
    while len(terms) > 1 and line(", ".join(terms)).cell_len > width:
        terms.pop()
    return ", ".join(terms)
