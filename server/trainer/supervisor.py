"""The server's end of the trainer: starts it, writes down its results, and outlives its crashes.

The trainer is a process of its own, so that no fit holds the lock that an answer needs.
"""

import itertools
import os
import pickle
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import Any

from labelog.errors import LabelogError
from labelog.processes import DETACHED
from labelog.server.dealing.dealer import Dealer
from labelog.server.dealing.deals import Queue
from labelog.server.protocol.replies import Activity, Chart
from labelog.server.protocol.requests import Reply, Request
from labelog.server.trainer import messages
from labelog.server.trainer.messages import TrainerOptions
from labelog.server.views.goals import Forecast
from labelog.store import events
from labelog.store.events import ACTOR
from labelog.store.writer import Writer

__all__ = ["Supervisor", "TrainerOptions"]

_WAKE, _STOP = "wake", "stop"
# Or glibc keeps freed arrays of up to 32 MB for itself, some 170 MB of them in a large project.
_RETURN_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(8 << 20)}


class Supervisor:
    def __init__(
        self,
        writer: Writer,
        dealer: Dealer,
        options: TrainerOptions | None,
        changed: Callable[[], None],
    ) -> None:
        self._writer, self._dealer, self._options, self._changed = writer, dealer, options, changed
        self.charts: dict[int, Chart | None] = {}
        self.forecast: Forecast | None = None
        self._doing = messages.Doing("warming up")
        self._problems: dict[str, str] = {}
        self._asked: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        self._outbox: SimpleQueue[object] = SimpleQueue()
        self._woken = False
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        if options is not None:
            self._thread.start()

    @property
    def activity(self) -> Activity:
        return Activity(*self._doing, tuple(self._problems.values()))

    def wake(self) -> None:
        if not self._woken:
            self._woken = True
            self._outbox.put(_WAKE)

    def ask(
        self, request: Request[Reply], timeout: float | None = None, *, blind: bool = False
    ) -> Reply:
        """Has the trainer answer between two fits. Never call this while holding the lock."""
        if self._options is None:
            from labelog.server.trainer.model_queries import answer_once

            return answer_once(self._writer.path, request, blind)
        number, future = next(self._numbers), Future[Reply]()
        self._asked[number] = future
        self._outbox.put(messages.Ask(number, request, blind))
        try:
            return future.result(timeout)
        finally:
            del self._asked[number]

    def stop(self) -> None:
        self._stopping.set()
        while self._thread.is_alive():
            if self._process:
                self._process.kill()
            self._thread.join(0.05)

    def _supervise(self) -> None:
        for crashes in itertools.count():
            code = self._run()
            stopped = f"The trainer stopped (exit code {code}) and is being restarted"
            for future in list(self._asked.values()):
                if not future.done():
                    future.set_exception(LabelogError(f"{stopped}: try again."))
            if not self._stopping.is_set():
                self.take(messages.Problem("crash", f"{stopped}. Your answers are safe."))
            if self._stopping.wait(min(2**crashes / 2, 60)):
                return

    def _run(self) -> int:
        command = [sys.executable, "-P", "-m", "labelog.server.trainer.process"]
        environment = {**_RETURN_MEMORY, **os.environ}
        # Detached, so that Ctrl-C reaches the server alone, which then ends this in order.
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, **DETACHED
        ) as process:
            assert process.stdout
            self._process = process
            sender = threading.Thread(target=self._send_all, args=[process], daemon=True)
            sender.start()
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self.take(pickle.load(process.stdout))
            process.kill()
            self._outbox.put(_STOP)
            sender.join()
        return process.returncode

    def _send_all(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        message: object = (self._writer.path, self._options)
        while message is not _STOP:
            if message is _WAKE:
                self._woken = False
            with suppress(OSError):
                process.stdin.write(pickle.dumps(message))
                process.stdin.flush()
            message = self._outbox.get()
        with suppress(OSError):
            process.stdin.close()

    def take(self, message: object) -> None:
        try:
            self._apply(message)
        except (LabelogError, sqlite3.Error) as error:
            self._problems["saving"] = f"The trainer's work is not being saved. {error}"
        self._changed()

    def _apply(self, message: object) -> None:
        match message:
            case messages.Retrained(event, queue):
                with self._writer.lock:
                    state = self._writer.live
                    if event:
                        self._note_upgrade(event)
                        self._writer.append(ACTOR, replace(event, iteration=state.iteration + 1))
                    self._dealer.queue = _numbered(queue, state.iteration)
                    self._writer.remember("queue", self._dealer.queue)
                for topic in ("saving", "crash"):
                    self._problems.pop(topic, None)
            case messages.Encoded(encoder, vectors, phrases):
                self._writer.add_vectors(ACTOR, encoder, vectors, phrases)
            case messages.Pinned(encoder, spec):
                with self._writer.lock:
                    features = self._writer.live.features
                    if features.seq == encoder and features.spec != spec:
                        self._writer.append(ACTOR, events.EncoderPinned(spec))
            case messages.Switched(encoder, spec, first_vectors, first_phrases):
                self._writer.add_vectors(
                    ACTOR, encoder, first_vectors or {}, first_phrases or {}, spec
                )
            case messages.Told(number, reply, error) if future := self._asked.get(number):
                if future.done():
                    return
                future.set_exception(LabelogError(error)) if error else future.set_result(reply)
            case messages.Foreseen(forecast, step, basis):
                with self._writer.lock:
                    state = self._writer.live
                    self.forecast = forecast if basis == state.finish.changed else self.forecast
                    if step and basis == state.finish.changed:
                        if isinstance(step, events.CheckStarted):
                            step = replace(step, iteration=state.iteration)
                        self._writer.append(ACTOR, step)
                        self._dealer.judge_goal()
            case messages.Counted():
                self._writer.remember("shares", message)
            case messages.Charted(question, chart):
                self.charts[question] = chart
            case messages.Doing():
                self._doing = message
            case messages.Problem(topic, None):
                self._problems.pop(topic, None)
            case messages.Problem(topic, str(text)):
                self._problems[topic] = text

    def _note_upgrade(self, event: events.ModelRetrained) -> None:
        last, now = self._writer.live.retrained, event.fits[0].model
        then = last.fits[0].model if last else now
        if then["name"] == now["name"] and then["version"] < now["version"]:
            self._writer.append(ACTOR, events.ModelUpgraded(now["name"], now["version"]))
            self._problems["upgrade"] = (
                f"The model {now['name']} is now version {now['version']}. Your answers are as "
                "they were, and earlier iterations still replay with the version that they had."
            )


def _numbered(queue: Queue, iteration: int) -> Queue:
    return Queue(*(tuple(deal._replace(iteration=iteration) for deal in part) for part in queue))
