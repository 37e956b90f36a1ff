"""A card, and the keys that answer it."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.choices import LEADER
from labelog.client.tui.cursor import STEPS
from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.modes.picker import LabelPicker
from labelog.client.tui.typesetting import ACCENT, MUTED, NOTICE, dotted, fit, line, wrap
from labelog.client.tui.views.item import ItemView, draw_suggestions
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Card, Entry, Turn

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

TALL = 32
"""A terminal with this many lines has room for nine recommendations."""
BESIDE_THE_PANEL = 0.65
"""About this share of the window is left for a card."""
STAYS_WIDE = 5
"""For so many cards after a long item, so that the panel does not come and go."""


class CardMode(Mode):
    placeholder = "type to find a label"
    rows = 5
    notes: dict[str, str] | None = None
    """Where the standing answer is in doubt: words beside some labels."""

    def __init__(self, session: "Session", card: Card) -> None:
        super().__init__(session)
        self.card = card
        self.title, self.reason = "", card.reason
        self.recorded: Entry | None = None
        self._opened_at = time.monotonic()
        width, height = session.prompt.app.size
        room = BESIDE_THE_PANEL * width * max(height - 17, 1)
        is_long = session.overview.kind == "text" and len(card.text) > room
        session.cards_since_long = 0 if is_long else session.cards_since_long + 1
        self.reload_labels()

    def reload_labels(self) -> None:
        session, card = self.session, self.card
        self._question = session.question_named(card.question)
        self._item = ItemView(card, session.overview.kind, session.marked)
        width, height = session.prompt.app.size
        rows, may_add = self.rows if height < TALL else 9, session.may(requests.AddLabels)
        self._picker = LabelPicker(card, self._question, rows, may_add, self.notes)
        is_crowded = self._picker.least_width > BESIDE_THE_PANEL * width
        self.is_wide = is_crowded or session.cards_since_long <= STAYS_WIDE
        self.retype()

    @property
    def item_id(self) -> str:
        return self.card.item_id

    def body(self, width: int, height: int) -> list[Text]:
        heading = wrap(self._heading(self.reason), width)[:2]
        if len(heading) > 1 and (self.card.test or self.card.image):
            heading = [fit(self._heading(self.reason.partition(",")[0]), width)]
        suggested = draw_suggestions(self.card, width)
        item = self._item.draw(width, height - len(heading) - len(suggested))
        return [*heading, *item, *suggested]

    def _heading(self, reason: str) -> Text:
        card, question = self.card, self._question
        asked = f"{question.name}?" if len(self.overview.questions) > 1 else ""
        scope = "" if question.per == "item" else f"for the whole {question.per}"
        goal = self.overview.goal
        blind = "check card" if goal and goal.phase == "checking" else "test card"
        return dotted(
            fit((f"#{card.item_id}", f"bold {ACCENT}"), 24),
            (self.title, NOTICE),
            (asked, "bold"),
            scope,
            (blind if card.test and "test" not in reason else "", NOTICE),
            (reason, NOTICE if card.test else MUTED),
            card.text if card.image else "",
        )

    def options(self, width: int) -> list[Text]:
        return [line(), *self._picker.draw(width, keys_choose=self._leading or not self._typing)]

    @property
    def _typing(self) -> bool:
        return bool(self.session.prompt.value) or self.session.prompt.literal

    @property
    def _leading(self) -> bool:
        """The first half of a key such as `.a` was pressed."""
        prompt, keys = self.session.prompt, self._picker.by_key
        return prompt.value == LEADER and not prompt.literal and any(LEADER in key for key in keys)

    def hints(self) -> list[Hint]:
        picker = self._picker
        if self._leading:
            return [("a letter", "choose"), ("esc", "clear")]
        if self._typing:
            if picker.selected is None:
                return [*([("↓ enter", "add it")] if picker.offers_new else []), ("esc", "clear")]
            act = "tick" if picker.multi_label else "answer"
            return [("enter", act), ("↑↓", "select"), ("esc", "clear")]
        kinds = ([x for x in sorted(picker.by_key) if (LEADER in x) == y] for y in (False, True))
        keys = " ".join("-".join(dict.fromkeys(each[:1] + each[-1:])) for each in kinds if each)
        if picker.multi_label:
            answers = [
                (keys, "tick"),
                ("enter", "done") if picker.ticked else ("0", "none of these"),
            ]
        else:
            answers = [*([("enter", "accept")] if picker.selected else []), (keys, "choose")]
        back = [("esc", "back")] if self.fills_the_stage else []
        return [*answers, *back, *self._other_hints()]

    def _other_hints(self) -> list[Hint]:
        is_defined = any(label.description for label in self._question.labels)
        guide = [("^g", "guide")] if self.session.has_guide or is_defined else []
        return [("space", "skip"), ("^z", "undo"), *guide, ("?", "help"), ("/", "commands")]

    def retype(self) -> None:
        prompt = self.session.prompt
        is_command = prompt.value.startswith("/") and not prompt.literal
        self._picker.narrow("" if is_command or self._leading else prompt.value)

    def scroll(self, pages: float) -> None:
        if pages > 0 and self._item.has_more and not self.fills_the_stage:
            self.fills_the_stage = True  # A long item first gets the whole window.
        elif not self._item.scroll(pages):
            if pages < 0 and self.fills_the_stage:
                self.fills_the_stage = False
            else:
                super().scroll(pages)

    async def press(self, key: Key) -> bool:
        picker = self._picker
        if key.name in STEPS:
            picker.move(STEPS[key.name])
        elif key.name == "tab":
            self.session.prompt.literal = not self.session.prompt.literal
        elif self._leading and LEADER + key.text in picker.by_key:
            self.session.prompt.set()
            await self._choose(picker.by_key[LEADER + key.text])
        elif self._typing:
            return await super().press(key)
        elif key.name == "escape" and self.fills_the_stage:
            self.fills_the_stage = False
        elif key.name == "space":
            if self.session.meant():
                await self.skip()
        elif key.text in picker.by_key:
            await self._choose(picker.by_key[key.text])
        elif picker.multi_label and key.name == "right" and picker.selected:
            picker.toggle(picker.selected)
        elif picker.multi_label and key.text == "0":
            if self.session.meant():
                await self.answer(())
        elif key.text.isdecimal() and not picker.has_name_with(key.text):
            # Left in the prompt, a slip of the finger would turn the next digits into text too.
            self.session.remark = f"No label has the key {key.text}."
        else:
            return await super().press(key)
        return True

    async def enter(self, typed: str) -> None:
        picker = self._picker
        if self._leading:
            self.session.remark = "Press the letter of a label, or esc."
        elif picker.multi_label and not typed:
            if not (picker.ticked or picker.proposes):
                self.session.remark = "Tick the labels that apply, or press 0 for none of these."
            elif self.session.meant():
                await self.answer(tuple(picker.ticked))
        elif picker.selected is not None:
            await self._choose(picker.selected)
        elif typed:
            adding = "↓ then enter adds it, and esc" if picker.offers_new else "Esc"
            self.session.remark = f"No label matches that. {adding} clears it."
        else:
            self.session.remark = "Nothing is proposed here: press a label's key, or type its name."

    async def _choose(self, label: str) -> None:
        is_new = self._picker.is_new(label)
        only_ticks = self._picker.multi_label and not is_new
        if not (self.session.is_seen() if only_ticks else self.session.meant()):
            return
        live = self.session.question_named(self.card.question).labels
        if is_new and all(one.name != label for one in live):
            added = await self.session.send(requests.AddLabels((label,), self.card.question))
            self.session.say(added.message)
            self.session.hear(await self.session.send(requests.GetOverview()))
        if self._picker.multi_label:
            self._picker.toggle(label)
            self.session.prompt.set()
        else:
            await self.answer((label,))

    async def answer(self, labels: tuple[str, ...]) -> None:
        await self._send(requests.Answer(self.card.ticket, labels, self._seconds))
        await self.answered(labels)

    async def answered(self, labels: tuple[str, ...]) -> None:
        pass

    async def skip(self) -> None:
        await self._send(requests.Skip(self.card.ticket, self._seconds))

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._opened_at

    async def _send(self, request: requests.Request[Turn]) -> None:
        try:
            turn = await self.session.take_turn(request)
        except LabelogError as refusal:
            # The labels or the item may have changed elsewhere, so the card is asked for again.
            with suppress(LabelogError):
                await self.session.catch_up()
            raise LabelogError(f"Not saved. {refusal}") from refusal
        self.recorded = turn.recorded
        if turn.recorded:
            self.session.guard.note_answer()
        self.session.prompt.set()
