"""The project as it was, stepped through by event, iteration or time. It sends only reads."""

import re
from typing import TYPE_CHECKING

from rich.text import Text

from labelog.client.tui.keys import Key
from labelog.client.tui.modes.mode import Hint, Mode
from labelog.client.tui.transcript import Transcript
from labelog.client.tui.typesetting import (
    GOOD,
    MUTED,
    NOTICE,
    STRONG,
    bar,
    dotted,
    fit,
    line,
    local_time,
    table,
    wrap,
)
from labelog.server.protocol.replies import Chart, Moment, Overview
from labelog.server.protocol.requests import GetMoment

if TYPE_CHECKING:
    from labelog.client.tui.session import Session

MASK_STYLES = {"#": GOOD, "t": NOTICE, "-": "", ".": MUTED}
EVENT_STEPS = {"left": -1, "right": 1, "shift+left": -10, "shift+right": 10}
ITERATION_STEPS = {"up": -1, "down": 1, "shift+up": -10, "shift+down": 10}


def moment_named(typed: str) -> GetMoment:
    """Reads `12` or `iteration 12`, `event 40`, a time, or nothing for now."""
    if found := re.fullmatch(r"(e|event|i|iteration)?\s*([0-9]{1,12})", typed.lower()):
        by_event, number = (found[1] or "").startswith("e"), int(found[2])
        return GetMoment(seq=number) if by_event else GetMoment(iteration=number)
    return GetMoment(time=typed or None)


class History(Mode):
    takes_commands = False
    banner = "HISTORY · read-only"
    placeholder = "go to: iteration 12, event 40, or a time such as 2030-01-31 14:00"

    def __init__(self, session: "Session", moment: Moment) -> None:
        super().__init__(session)
        self._show(moment)

    def _show(self, moment: Moment) -> None:
        self._moment = moment
        self._transcript = Transcript(moment.overview)
        for entry in moment.conversation:
            self._transcript.add(entry)

    @property
    def overview(self) -> Overview:
        return self._moment.overview

    @property
    def charts(self) -> dict[str, Chart]:
        return self._moment.charts

    @property
    def transcript(self) -> Transcript:
        return self._transcript

    def body(self, width: int, height: int) -> list[Text]:
        moment = self._moment
        place = dotted(
            (f"event {moment.seq:,} of {moment.last_seq:,}", f"bold {NOTICE}"),
            (f"iteration {moment.overview.iteration:,}", STRONG),
        )
        timeline = bar(moment.seq / max(moment.last_seq, 1), width, NOTICE, track="·")
        return [timeline, fit(place, width), *self._event(width), *self._mask(width)][:height]

    def _event(self, width: int) -> list[Text]:
        """Who did it and, for an answer, what the card had recommended."""
        moment = self._moment
        entry = next((entry for entry in moment.conversation if entry.seq == moment.seq), None)
        lines = [fit(dotted((local_time(moment.time), MUTED), entry.actor if entry else ""), width)]
        if entry:
            lines += wrap((entry.reason, MUTED), width)[:1] if entry.reason else []
            rows = [
                (f"  {one.label}", bar(one.probability, 7, track="·"), f"{one.probability:.2f}")
                for one in entry.recommendations[:3]
                if entry.iteration
            ]
            lines += table(rows, width)
        return [*lines, *[line()] * (5 - len(lines))]

    def _mask(self, width: int) -> list[Text]:
        mask = self._moment.mask.get(self.session.question.name, "")[: 2 * width]
        marks = line(*((mark, MASK_STYLES.get(mark, "")) for mark in mask))
        legend = fit(("first items: # labeled  t test  - skipped  . left", MUTED), width)
        return [legend, *wrap(marks, width)]

    def hints(self) -> list[Hint]:
        steps = [("←→", "event"), ("↑↓", "iteration"), ("shift", "by 10"), ("home end", "the ends")]
        return [*steps, ("esc", "back to now")]

    async def press(self, key: Key) -> bool:
        request = None if self.session.prompt.value else self._step(key.name)
        if request is None:
            return await super().press(key)
        # A held arrow outruns the server, and must not go on stepping after it is let go.
        if self.session.prompt.keys.qsize() < 3:
            self._show(await self.session.send(request))
        return True

    def _step(self, key: str) -> GetMoment | None:
        moment = self._moment
        if key in EVENT_STEPS:
            return GetMoment(seq=min(max(moment.seq + EVENT_STEPS[key], 1), moment.last_seq))
        if key in ITERATION_STEPS:
            iteration = moment.overview.iteration + ITERATION_STEPS[key]
            if iteration > self.session.overview.iteration:
                return GetMoment()
            return GetMoment(iteration=iteration) if iteration > 0 else GetMoment(seq=1)
        return {"home": GetMoment(seq=1), "end": GetMoment()}.get(key)

    async def enter(self, typed: str) -> None:
        if typed.startswith("/"):
            await self.undo()
        elif typed:
            self._show(await self.session.send(moment_named(typed)))
            self.session.prompt.set()

    async def undo(self) -> None:
        self.session.remark = "History is read-only. Esc goes back to now."
