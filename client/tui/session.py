"""What is going on in one sitting: the project as last heard of, and what labelog is asking."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from labelog.client.tui.keys import KeyGuard
from labelog.client.tui.link import Link
from labelog.client.tui.modes.card import CardMode
from labelog.client.tui.modes.mode import Mode
from labelog.client.tui.modes.waiting import Finished, NameLabels, is_met
from labelog.client.tui.news import News
from labelog.client.tui.prompt import Prompt
from labelog.client.tui.transcript import KEPT, Transcript
from labelog.client.tui.typesetting import ACCENT, BAD, MUTED, Part, line
from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Chart, Options, Outcome, Overview, QuestionView, Turn
from labelog.server.protocol.requests import Request

IGNORED = "That key was held down, pasted or ahead of the screen, so it did nothing."


class Session:
    """Holds a stack of modes. The bottom one is the queue's card, and the top one has the keys."""

    def __init__(
        self, link: Link, overview: Overview, prompt: Prompt, changed: Callable[[], None]
    ) -> None:
        self.send = link.send
        self.overview = overview
        self.prompt = prompt
        self.changed = changed
        self.transcript = Transcript(overview)
        self.guard = KeyGuard()
        self.modes: list[Mode] = [Mode(self)]
        self.charts: dict[str, Chart] = {}
        self.chart_is_stale = asyncio.Event()
        self.options = Options({}, {}, ())
        self.hides_panel = False
        self.has_guide = False
        self.marked: tuple[str, ...] = ()
        """The words that this person asked to have marked."""
        self.cards_since_long = math.inf
        self.connected = True
        self.unconfirmed = False
        """An answer is on its way, and the server has not yet said that it is saved."""
        self.remark = ""
        """Why the last key did nothing. It stands in place of the hints until the next key."""
        self.notice: Part = ""
        """What was told while the conversation is covered. It too stays until the next key."""
        self._news = News(overview)
        self._question = ""
        self._painted: tuple[Mode | None, float] = (None, math.inf)
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def mode(self) -> Mode:
        return self.modes[-1]

    @property
    def question(self) -> QuestionView:
        """The question that the chart and the commands are about: that of the last card."""
        return self.question_named(self._question)

    @property
    def shows_panel(self) -> bool:
        return not (self.mode.fills_the_stage or self.mode.is_wide or self.hides_panel)

    def question_named(self, name: str) -> QuestionView:
        questions = self.overview.questions
        return next((question for question in questions if question.name == name), questions[0])

    def turn_to(self, question: str) -> None:
        if question != self._question:
            self._question = question
            self.chart_is_stale.set()

    def may(self, request: type[Request[Any]]) -> bool:
        return self.overview.role == "admin" or request.role == "annotator"

    def say(self, *parts: Part, mark: Part = ("●", ACCENT)) -> None:
        self.transcript.add((line(mark), line(*parts)))
        self.changed()

    def tell(self, words: str, style: str = "", mark: Part = ("●", ACCENT)) -> None:
        """Says what must be noticed even while the conversation is covered."""
        self.say((words, style), mark=mark)
        if not self.mode.shows_conversation:
            self.notice = line(mark, " ", (words, style))

    def warn(self, problem: object) -> None:
        self.tell(str(problem), BAD, mark=("!", f"bold {BAD}"))

    def open(self, mode: Mode) -> None:
        self.modes.append(mode)
        self.changed()

    def close(self) -> None:
        del self.modes[max(len(self.modes) - 1, 1) :]
        self.changed()

    def close_all(self) -> None:
        del self.modes[1:]
        self.changed()

    def note_painted(self) -> None:
        if not self.is_painted:
            self._painted = (self.mode, time.perf_counter())  # The clock of Textual's events.
            self.changed()

    @property
    def is_painted(self) -> bool:
        return self._painted[0] is self.mode

    def is_seen(self) -> bool:
        """Whether the key in hand was pressed while the present mode was on screen."""
        seen = self.is_painted and self.guard.came_after(self._painted[1])
        self.remark = "" if seen else IGNORED
        return seen

    def meant(self) -> bool:
        """Whether the key in hand may change the project. Ask before each such change."""
        allowed = self.guard.claim() and self.is_seen()
        self.remark = "" if allowed else IGNORED
        return allowed

    async def take_turn(self, request: Request[Turn]) -> Turn:
        """Sends an answer, a skip or an undo. Nothing shows as saved before the reply."""
        self.unconfirmed = True
        try:
            turn = await self.send(request)
        except LabelogError:
            self.unconfirmed = False
            raise
        self.unconfirmed = False
        if turn.undone:
            self.transcript.withdraw(turn.undone.seq)
            self.say((f"undone: {turn.undone.summary}", MUTED), mark=("↶", MUTED))
        elif turn.recorded:
            self.transcript.add(turn.recorded)
        if turn.undone and turn.undone.item_id is None:
            self.hear(await self.send(requests.GetOverview()))  # The labels may have changed back.
            await self.mark_withdrawn()
        self.show(turn)
        return turn

    def show(self, turn: Turn) -> None:
        events = max(self.overview.events, turn.recorded.seq if turn.recorded else 0)
        self.overview = replace(self.overview, progress=turn.progress, events=events)
        self.modes[0] = self.mode_for(turn)
        if self.mode.stands_in and not isinstance(self.modes[0], NameLabels):
            self.close()
        if turn.card and len(self.modes) == 1:
            self.turn_to(turn.card.question)
        self.changed()

    def mode_for(self, turn: Turn) -> Mode:
        asked = [self.question_named(turn.card.question)] if turn.card else self.overview.questions
        for question in asked:
            if not question.labels:
                return NameLabels(self, question.name, turn.card)
        return CardMode(self, turn.card) if turn.card else Finished(self, turn.own_skips)

    async def catch_up(self) -> None:
        """Asks for the labels and the card anew, after this person changed something."""
        self.hear(await self.send(requests.GetOverview()))
        self.show(await self.send(requests.Next()))
        for mode in self.modes[1:]:
            mode.reload_labels()

    async def mark_withdrawn(self) -> None:
        """Keeps the ✓ for answers that stand, after a revert or the undoing of one."""
        standing = await self.send(requests.GetConversation(KEPT))
        self.transcript.withdraw_all_but({entry.seq for entry in standing})

    async def change(self, request: Request[Outcome]) -> None:
        self.tell((await self.send(request)).message)
        await self.catch_up()

    def hear(self, overview: Overview) -> None:
        if overview.events < self.overview.events and self.connected:
            return  # It was overtaken by the reply to an answer.
        if overview.iteration != self.overview.iteration:
            self.chart_is_stale.set()
        was_met, self.overview = is_met(self.overview), overview
        if is_met(overview) and not was_met:
            self.modes[0] = Finished(self, 0)
        for notice in self._news.notices(overview):
            self.tell(notice)
        for problem in self._news.problems(overview):
            self.warn(problem)
        for retrain in self._news.retrains(overview):
            self.say((retrain, MUTED), mark=("↻", MUTED))
        self.changed()

    def in_background(self, notice: str, work: Awaitable[str]) -> None:
        """Lets labeling go on during slow work, whose result is said when it is done."""

        async def run() -> None:
            try:
                self.tell(await work)
            except LabelogError as error:
                self.warn(error)

        self.say((notice, MUTED), mark=("…", MUTED))
        task = asyncio.create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
