"""The trainer's process. It reads the project file, and the server does all its writing."""

import os
import pickle
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from functools import cache, lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import BinaryIO

import numpy as np
from threadpoolctl import threadpool_limits

from labelog.errors import LabelogError
from labelog.server.fitting.datasets import answered_rows, plan_features
from labelog.server.trainer import messages
from labelog.server.trainer.encoding import Encoding
from labelog.store.events import ModelRetrained
from labelog.store.reader import Reader

_PAUSE_SECONDS = 0.2
_IDLE_SECONDS = 1.0
_LULL_ROWS = 2000
"""Few enough that the next answer's retrain does not wait for their count."""
_VECTOR_WAIT_SECONDS = 1.0


class Worker:
    def __init__(
        self, path: Path, options: messages.TrainerOptions, inbox: BinaryIO, outbox: BinaryIO
    ) -> None:
        self._inbox, self._outbox, self._sending = inbox, outbox, threading.Lock()
        self._messages: SimpleQueue[object] = SimpleQueue()
        self._encoder_failed = False
        self._encoding = Encoding(path, self._send, options.cluster)
        for job in (self._listen, self._encoding.run):
            threading.Thread(target=job, daemon=True).start()

        # scikit-learn takes a second to load, which the encoder can put to use.
        from labelog.server.fitting.learners import Trainer
        from labelog.server.learning import registry
        from labelog.server.trainer.charts import Charts
        from labelog.server.trainer.model_queries import Queries
        from labelog.server.trainer.slow_queries import SlowQueries

        for name in options.allowed:
            registry.allow(name)
        threadpool_limits(max((os.cpu_count() or 1) - 1, 1))
        self._trainer = Trainer(Reader(path))
        self._queries, self._charts = Queries(self._trainer), Charts(self._trainer)
        self._is_slow, self._aside = SlowQueries.takes, ThreadPoolExecutor(1)
        self._slow = cache(lambda: SlowQueries(Reader(path)))
        self._learned: tuple[object, object] | None = None
        self._shares_due = False
        self._due_since: float | None = None
        self._rest_until = 0.0

    def run(self) -> None:
        while True:
            self._trainer.follow()
            if self._due() and self._ready():
                self._retrain()
            received = self._receive()
            if self._shares_due and not (received or self._due_since):
                self._count_shares()
            asks = [each for each in received if isinstance(each, messages.Ask)]
            if asks:
                self._trainer.follow()
            for ask in asks:
                if self._is_slow(ask.request):
                    self._aside.submit(self._answer, ask, lambda *x: self._slow().answer(*x))
                    continue
                if self._queries.needs_model(ask.request) and self._due():
                    self._retrain()
                self._answer(ask, self._queries.answer)

    def _answer(self, ask: messages.Ask, answer: Callable[..., object]) -> None:
        try:
            self._send(messages.Told(ask.number, answer(ask.request, ask.blind)))
        except Exception as error:
            self._send(messages.Told(ask.number, None, _explained(error)))

    def _inputs(self) -> tuple[object, object]:
        """All that the models depend on, and all else that the queue and the forecast do."""
        state = self._trainer.state
        encoder, pool = plan_features(state, self._trainer.draws)
        lacking = encoder and self._lacking()
        goal = state.finish.goal and (state.finish.changed, self._may_check())
        return (state.last_model_input, state.selector_name, encoder, pool, lacking), goal

    def _may_check(self) -> bool:
        """Predictions are frozen only once the encoder has given all that it will."""
        state = self._trainer.state
        if state.features.spec is None or self._encoder_failed:
            return True
        encoded = np.count_nonzero(state.features.encoded) + len(state.redacted)
        whole = encoded >= np.count_nonzero(self._trainer.draws.distinct)
        return bool(whole) and "stands_in_for" not in state.features.spec

    def _lacking(self) -> int:
        state = self._trainer.state
        return int(np.count_nonzero(~state.features.encoded[answered_rows(state)]))

    def _due(self) -> bool:
        if self._inputs() == self._learned:
            self._due_since = None
        elif self._due_since is None:
            self._due_since = time.monotonic()
        return self._due_since is not None

    def _ready(self) -> bool:
        now = time.monotonic()
        patient = now < (self._due_since or 0) + _VECTOR_WAIT_SECONDS
        return now >= self._rest_until and not (
            patient and self._encoding.working and self._trainer.learners and self._lacking()
        )

    def _retrain(self) -> None:
        trainer, state, started = self._trainer, self._trainer.state, time.monotonic()
        last, before = state.retrained, self._learned
        self._learned, self._due_since = self._inputs(), None
        if not any(question.labels.live for question in state.questions):
            trainer.learners = []
            return
        try:
            event, queue = trainer.retrain()
            same = before[0] == self._learned[0] if before else _continues(last, event, state.seq)
            self._send(messages.Retrained(None if same else event, queue))
            self._send(messages.Problem("training", None))
            forecast, step = trainer.foresight.forecast(trainer.checking, self._may_check())
            self._send(messages.Foreseen(forecast, step, state.finish.changed))
            self._shares_due = True
            for chart in self._charts.update():
                self._send(chart)
        except Exception as error:
            text = (
                f"Training failed, so cards come at random; answers are saved. {_explained(error)}"
            )
            self._send(messages.Problem("training", text))
        # Resting as long as it took lets many quick answers fold into one retrain.
        finished = time.monotonic()
        self._rest_until = finished + min(max(finished - started, _PAUSE_SECONDS), 1.0)

    def _count_shares(self) -> None:
        """In a lull, for `status`, which has no model."""
        self._shares_due, state = False, self._trainer.state
        with suppress(LabelogError):
            counters = (self._queries.share_counter(x, False, _LULL_ROWS) for x in state.questions)
            shares = [asdict(counter.among()) for counter in counters]
            self._send(messages.Counted(state.seq, shares))

    def _receive(self) -> list[object]:
        received = []
        with suppress(Empty):
            patience = 0.05 if self._due_since else _IDLE_SECONDS if self._shares_due else None
            received.append(self._messages.get(timeout=patience))
            if not isinstance(received[0], messages.Ask):
                time.sleep(0.02)
            while True:
                received.append(self._messages.get_nowait())
        return received

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(self._inbox))
                self._encoding.wake.set()
        os._exit(0)  # The server is gone, and a fit in progress is of no use to anyone.

    def _send(self, message: object) -> None:
        if isinstance(message, messages.Problem) and message.topic == "encoder":
            self._encoder_failed = message.message is not None
            self._messages.put(message)  # Wakes the loop, for a check that may have waited.
        with self._sending, suppress(OSError):
            self._outbox.write(pickle.dumps(message))
            self._outbox.flush()


def _continues(last: ModelRetrained | None, event: ModelRetrained, seq: int) -> bool:
    """Whether a fit after a restart is the one that the log ends with."""
    if last is None or last.script or seq != last.seen + 1:
        return False
    return [fit.model for fit in last.fits] == [fit.model for fit in event.fits]


def _explained(error: Exception) -> str:
    if isinstance(error, LabelogError):
        return str(error)
    _print_once("".join(traceback.format_exception(error)))
    return f"{type(error).__name__}: {error}"


@lru_cache(maxsize=16)
def _print_once(trace: str) -> None:
    print(trace, file=sys.stderr)


def main() -> None:
    # Whatever a library or a user's model prints must not land among the messages.
    outbox = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    warnings.simplefilter("ignore")
    if sys.platform != "win32":
        os.nice(5)
    # On Windows, scipy's libraries hang as they load while a thread reads standard input
    # (numpy issue 24290). So the pipe moves to a descriptor that they don't look at.
    inbox = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    with suppress(EOFError):
        path, options = pickle.load(inbox)
        Worker(path, options, inbox, outbox).run()


if __name__ == "__main__":
    main()
