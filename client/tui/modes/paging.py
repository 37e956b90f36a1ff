"""Pages: up to ten items with one answer. Those that are unticked follow as cards."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.card import CardMode
from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.typesetting import ACCENT, GOOD, MUTED, answer_words, line, spread, wrap
from labelog.client.tui.views.item import in_one_paragraph
from labelog.server.protocol import requests
from labelog.server.protocol.explore_replies import Batch, Page
from labelog.server.protocol.explore_requests import AnswerPage, GetPage
from labelog.server.protocol.replies import Card, Entry

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

TICK_KEYS = "1234567890"


@dataclass(frozen=True)
class Run:
    """Pages and cards that follow each other. Each step makes a new one, so that undo is easy."""

    session: "Session"
    question: str
    batches: tuple[Batch, ...] | None = None
    """The items that are left. With None the model chooses items, for `labels` or any."""
    labels: tuple[str, ...] | None = None
    again: bool = False
    """Items that have an answer are asked too."""
    one_page: bool = False
    at_the_end: Callable[[], Awaitable[None]] | None = None
    cards: tuple[Card | str, ...] = ()
    """To come before the next page: a card, or an item's id."""
    unticked: tuple[str, ...] = ()
    """The answer that those cards did not get."""
    before: tuple[int, Mode] | None = None
    """The last event of this run, and the step that made it."""

    async def start(self) -> bool:
        """False if there is nothing to ask."""
        step = await self._next_step(first=True)
        if step:
            self.session.open(step)
        return step is not None

    async def go_on(self, step: Mode, recorded: Entry | None) -> None:
        run = replace(self, before=(recorded.seq, step)) if recorded else self
        following = None
        try:
            following = None if self.one_page else await run._next_step()
        finally:
            self.session.modes[-1:] = [following] if following else []
        if following is None:
            if self.batches is None:
                self.session.say("That is all that I am sure enough of for a page. Back to cards.")
            await self.session.catch_up()
            if self.at_the_end:
                await self.at_the_end()

    async def take_back(self) -> None:
        undone = (await self.session.take_turn(requests.Undo())).undone
        if self.before and undone and undone.seq == self.before[0]:
            self.session.modes[-1] = self.before[1]
        else:
            self.session.close()

    async def leave(self) -> None:
        self.session.close()
        await self.session.catch_up()

    async def _next_step(self, first: bool = False) -> Mode | None:
        run, send = self, self.session.send
        while not run.cards:
            if run.batches is None:
                page = await send(GetPage(run.labels, question=run.question))
                wanted = page.sure or first or run.labels is not None
                return PageMode(run, page) if page.items and wanted else None
            if not run.batches:
                return None
            batch, *later = run.batches
            page = await send(GetPage(batch.labels, batch.item_ids, run.question, run.again))
            rest = [Batch(batch.labels, page.rest)] if page.rest else []
            run = replace(run, batches=(*rest, *later), cards=page.for_cards, unticked=())
            if page.items:
                return PageMode(run, page)
        card, *others = run.cards
        if isinstance(card, str):
            card = await send(requests.GetCard(card, run.question))
        return RunCard(replace(run, cards=tuple(others)), card)


class RunStep(Mode):
    _run: Run

    async def take_back(self) -> None:
        await self._run.take_back()

    async def leave(self) -> None:
        await self._run.leave()


class PageMode(RunStep):
    is_wide = True

    def __init__(self, run: Run, page: Page) -> None:
        super().__init__(run.session)
        self.page, self._run = page, run
        self.shown = page.items
        """Those that fit on the screen. No other is answered."""
        self._unticked: set[int] = set()
        self._opened_at = time.monotonic()

    def body(self, width: int, height: int) -> list[Text]:
        lines: list[Text] = []
        for place, card in enumerate(self.page.items):
            ticked = place not in self._unticked
            tick = ("[x] ", f"bold {GOOD}") if ticked else ("[ ] ", MUTED)
            text = in_one_paragraph(card, self.overview.kind)
            text.stylize("" if ticked else "dim strike")
            rows = wrap(text, width, first=line((f"{TICK_KEYS[place]:2}", ACCENT), tick))
            if place and len(lines) + len(rows) > height - 1:
                break
            lines, self.shown = lines + rows, self.page.items[: place + 1]
        left = sum(len(batch.item_ids) for batch in self._run.batches or ())
        more = f"{left:,} more after these" if left and not self._run.one_page else ""
        asked = line("Are these ", (answer_words(self.page.labels), f"bold {ACCENT}"), "?")
        return [spread(asked, (more, MUTED), width), *lines]

    def hints(self) -> list[Hint]:
        keys = f"1-{TICK_KEYS[len(self.shown) - 1]}" if len(self.shown) > 1 else "1"
        untick = [(keys.replace("-0", "-9 0"), "untick"), ("tab", "flip all")]
        return [("enter", "confirm the ticked"), *untick, ("^z", "undo"), ("esc", "stop")]

    async def press(self, key: Key) -> bool:
        if key.name == "tab" or (key.text and key.text in TICK_KEYS[: len(self.shown)]):
            flipped = range(len(self.shown)) if key.name == "tab" else [TICK_KEYS.index(key.text)]
            self._unticked ^= set(flipped) if self.session.is_seen() else set()
            return True
        return await super().press(key) or key.text != "/"

    async def enter(self, typed: str) -> None:
        if not self.session.meant():
            return
        run, labels, recorded = self._run, self.page.labels, None
        wrong = [card for place, card in enumerate(self.shown) if place in self._unticked]
        if tickets := tuple(card.ticket for card in self.shown if card not in wrong):
            seconds = time.monotonic() - self._opened_at
            request = AnswerPage(tickets, labels, tuple(card.ticket for card in wrong), seconds)
            recorded = (await self.session.take_turn(request)).recorded
            self.session.guard.note_answer()
        unseen = tuple(card.item_id for card in self.page.items[len(self.shown) :])
        if unseen and run.batches is not None:
            same = run.batches[:1] if run.batches and run.batches[0].labels == labels else ()
            first = Batch(labels, unseen + (same[0].item_ids if same else ()))
            run = replace(run, batches=(first, *run.batches[len(same) :]))
        cards = (card if card.iteration else card.item_id for card in wrong)
        await replace(run, cards=(*cards, *run.cards), unticked=labels).go_on(self, recorded)


class RunCard(RunStep, CardMode):
    rows = 9

    def __init__(self, run: Run, card: Card) -> None:
        self._run, self.notes = run, None if card.current is None else {}
        if not run.session.question_named(card.question).multi_label:
            card = _without(card, run.unticked)
        super().__init__(run.session, card)
        unticked = f"unticked as {answer_words(run.unticked)}"
        self.reason = unticked if run.unticked and not card.test else "not for a page"

    def _other_hints(self) -> list[Hint]:
        return [("space", "skip"), ("^z", "undo"), ("esc", "stop")]

    async def answered(self, labels: tuple[str, ...]) -> None:
        await self._run.go_on(self, self.recorded)

    async def skip(self) -> None:
        await super().skip()
        await self._run.go_on(self, self.recorded)


def _without(card: Card, labels: tuple[str, ...]) -> Card:
    """The card, given that its answer is none of these."""
    left = 1 - sum(each.probability for each in card.recommendations if each.label in labels)
    others = tuple(
        replace(each, probability=min(each.probability / max(left, 1e-4), 1))
        for each in card.recommendations
        if each.label not in labels
    )
    return (
        card if others == card.recommendations else replace(card, recommendations=others, marks=())
    )
