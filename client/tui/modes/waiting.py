"""The two ends of a project: before it has labels, and when no card is left."""

from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.typesetting import ACCENT, GOOD, MUTED, STRONG, line, wrap
from labelog.client.tui.views.item import ItemView
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Card, Overview
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.tui.session import Session


class Waiting(Mode):
    """There is nothing to answer, though what other people do may change that."""

    about: object

    def is_like(self, other: Mode) -> bool:
        return isinstance(other, type(self)) and other.about == self.about


def is_met(overview: Overview) -> bool:
    return bool(overview.goal and overview.goal.met)


def split_labels(typed: str) -> tuple[str, ...]:
    return tuple(name for part in typed.split(",") if (name := part.strip()))


class NameLabels(Waiting):
    line_joiner = ", "

    def __init__(self, session: "Session", question: str, card: Card | None) -> None:
        super().__init__(session)
        self.about = self.question = question
        self._example = ItemView(card, session.overview.kind) if card else None
        self._may_name = session.may(requests.AddLabels)
        self.placeholder = "such as: question, complaint, praise" if self._may_name else ""

    def body(self, width: int, height: int) -> list[Text]:
        if self._example is None:
            return []
        return [line(("One of the items:", MUTED)), *self._example.draw(width, min(height - 1, 6))]

    def options(self, width: int) -> list[Text]:
        which = f" for {self.question}" if len(self.overview.questions) > 1 else ""
        words = line(
            (f"Which labels should I offer{which}? ", STRONG),
            "Type them with commas between. You can add more later.",
        )
        if not self._may_name:
            words = line(f"There are no labels{which} yet. We begin once an admin adds them.")
        return [line(), *wrap(words, width, first=("● ", ACCENT))]

    def hints(self) -> list[Hint]:
        return [*([("enter", "add the labels")] if self._may_name else []), ("/", "commands")]

    async def enter(self, typed: str) -> None:
        if self._may_name and (labels := split_labels(typed)):
            await self.session.change(requests.AddLabels(labels, self.question))
            self.session.prompt.set()


class Finished(Waiting):
    def __init__(self, session: "Session", own_skips: int) -> None:
        super().__init__(session)
        self.about = self._own_skips = own_skips

    def body(self, width: int, height: int) -> list[Text]:
        progress, goal = self.overview.progress, self.overview.goal
        done = progress.labeled == progress.items or is_met(self.overview)
        if goal and goal.met:
            title = goal.sentence
        elif done:
            title = f"All done: {counted(progress.items, 'item')} labeled, 0 left."
        elif self._own_skips and not progress.unlabeled:
            title = "Only skipped items are left."
        else:
            title = "There is no card for you right now."
        mark = ("✓ ", GOOD) if done else ("● ", ACCENT)
        lines = wrap((title, STRONG), width, first=mark)
        lines += [text for words in self._advice() for text in wrap(words, width, "  ")]
        return lines[:height]

    def _advice(self) -> list[str]:
        progress, admin = self.overview.progress, self.overview.role == "admin"
        if is_met(self.overview):
            return ["/export saves every item, /train the model, and /report a summary."] * admin
        advice = []
        if self._own_skips:
            advice.append(
                f"You skipped {counted(self._own_skips, 'item')}. Enter brings them back."
            )
        elif progress.skipped:
            advice.append(f"Other people skipped {counted(progress.skipped, 'item')}.")
        if held := progress.unlabeled - progress.disputed:
            advice.append(f"Waiting on other people for {counted(held, 'item')}; I keep checking.")
        if progress.disputed:
            remedy = "/review disputes settles them" if admin else "an admin settles them"
            advice.append(f"People disagree on {counted(progress.disputed, 'item')}: {remedy}.")
        if admin:
            advice.append(
                "/export saves the answers, and /train the model; /review looks for mistakes."
            )
        return advice

    def hints(self) -> list[Hint]:
        skipped = [("enter", "bring back the skipped")] if self._own_skips else []
        return [*skipped, ("^z", "undo"), ("/", "commands"), ("^c", "quit")]

    async def enter(self, typed: str) -> None:
        if typed:
            self.session.prompt.set()
            self.session.remark = "There is no card to answer. Commands begin with /."
        elif self._own_skips and self.session.meant():
            await self.session.take_turn(requests.Unskip())
