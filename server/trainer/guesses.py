"""The server's copy of what the model makes of open items, so that a page seldom waits for it."""

import threading
import time
from contextlib import suppress
from typing import NamedTuple

from labelog.errors import LabelogError
from labelog.server.trainer.messages import Guess, Guessed
from labelog.server.trainer.supervisor import Supervisor
from labelog.store.question import Question
from labelog.store.state import State

_STALE_SECONDS = 30.0


class _Copy(NamedTuple):
    guessed: Guessed
    iteration: int
    labels: object
    time: float


class Guesses:
    def __init__(self, state: State, trainer: Supervisor) -> None:
        self._state, self._trainer = state, trainer
        self._copies: dict[int, _Copy] = {}
        self._renewing = threading.Lock()
        self.unticked: set[tuple[int, int]] = set()
        """Questions and rows that someone took off a page, and which are for cards now."""

    def of(self, question: Question, *, fresh: bool = False) -> tuple[Guessed, int]:
        """With the iteration that made them. Never call this while holding the writer's lock."""
        copy = self._copies.get(question.asked.question)
        if (
            fresh
            or copy is None
            or copy.labels != question.labels.live
            or time.monotonic() - copy.time > _STALE_SECONDS
        ):
            copy = self._fetch(question)
        elif copy.iteration != self._state.iteration and self._renewing.acquire(blocking=False):
            threading.Thread(target=self._renew, args=[question], daemon=True).start()
        return copy.guessed, copy.iteration

    def _renew(self, question: Question) -> None:
        with suppress(LabelogError):
            self._fetch(question)
        self._renewing.release()

    def _fetch(self, question: Question) -> _Copy:
        number, labels = question.asked.question, question.labels.live
        guessed = self._trainer.ask(Guess(number))
        self._copies[number] = copy = _Copy(
            guessed, self._state.iteration, labels, time.monotonic()
        )
        return copy
