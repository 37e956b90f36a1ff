"""Cards that the user asked for, apart from the queue: to correct, confirm or settle."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.card import CardMode
from labelog.client.tui.modes.mode import Hint
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Card, Match
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session


class ChosenCard(CardMode):
    """One item of the user's choice. Passing on it records nothing."""

    def __init__(
        self,
        session: "Session",
        card: Card,
        on_answer: Callable[[tuple[str, ...]], None] | None = None,
    ) -> None:
        super().__init__(session, card)
        self._on_answer = on_answer
        session.turn_to(card.question)

    def _other_hints(self) -> list[Hint]:
        return [("/", "commands"), ("esc", "leave as it is")]

    async def answered(self, labels: tuple[str, ...]) -> None:
        self.session.close()
        if self._on_answer:
            self._on_answer(labels)

    async def skip(self) -> None:
        self.session.close()


class ReviewCard(ChosenCard):
    """One of a list of items, which follow each other until the list ends."""

    def __init__(self, session: "Session", card: Card, matches: Sequence[Match], at: int) -> None:
        self._instead = instead = matches[at].instead if card.current is not None else None
        if instead is not None:
            self.notes = dict.fromkeys(instead, "→ change to this")
            self.notes |= dict.fromkeys(card.current or (), "← keep")
        super().__init__(session, card)
        self.title = f"review {at + 1} of {len(matches)}"
        self._matches, self._at = matches, at
        self.reason = matches[at].detail or card.reason
        self.is_wide |= instead is not None

    @classmethod
    async def fetch(cls, session: "Session", matches: Sequence[Match], at: int) -> "ReviewCard":
        card = await session.send(requests.GetCard(matches[at].item_id, matches[at].question))
        return cls(session, card, matches, at)

    @property
    def listed(self) -> Sequence[Match]:
        return self._matches[self._at :]

    def hints(self) -> list[Hint]:
        if self._instead is None or self.session.prompt.value:
            return super().hints()
        return [("←", "keep"), ("→", "change"), *super().hints()]

    async def press(self, key: Key) -> bool:
        answer = {"left": self.card.current, "right": self._instead}.get(key.name)
        if self._instead is None or answer is None or self.session.prompt.value:
            return await super().press(key)
        if self.session.meant():
            await self.answer(answer)
        return True

    def _other_hints(self) -> list[Hint]:
        return [("space", "next"), ("^z", "undo"), ("esc", "end the review")]

    async def answered(self, labels: tuple[str, ...]) -> None:
        await self._go_to(self._at + 1)

    async def skip(self) -> None:
        await self._go_to(self._at + 1)

    async def take_back(self) -> None:
        undone = (await self.session.take_turn(requests.Undo())).undone
        for at, match in enumerate(self._matches):
            if undone and (undone.item_id, undone.question) == (match.item_id, match.question):
                return await self._go_to(at)
        return self.session.close_all()

    async def _go_to(self, at: int) -> None:
        if at < len(self._matches):
            self.session.modes[-1] = await self.fetch(self.session, self._matches, at)
        else:
            await self.leave()
            self.session.say(f"That ends the review of {counted(at, 'item')}.")

    async def leave(self) -> None:
        self.session.close()
        await self.session.catch_up()  # An undo here put its own card in the queue's place.
