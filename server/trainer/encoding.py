"""Encodes a project's items behind the cards: label names first, then answers, then the pool."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import answered_rows
from labelog.server.fitting.project_encoder import (
    Evidence,
    check_encoder,
    label_phrases,
    stored_evidence,
)
from labelog.server.fitting.stored_examples import contents
from labelog.server.learning.encoders import Content, Encoder, Spec, load_encoder
from labelog.server.learning.encoders.text import stand_in
from labelog.server.learning.workers import ordered_map
from labelog.server.trainer import messages
from labelog.server.trainer.handover import RETRY_SECONDS, hand_over
from labelog.store.reader import Reader
from labelog.store.vectors import to_bytes

_BATCH_SECONDS = 0.3
_BATCH_SIZES = (4, 2000)
_THREADS = max((os.cpu_count() or 1) - 1, 1)
"""One core stays free for the cards."""


class Encode:
    """Travels to a cluster's workers before it is first called, and loads its encoder there."""

    def __init__(self, spec: Spec, **options: Any) -> None:
        self._spec, self._options = spec, options

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self._spec, **self._options)

    def __call__(self, batch: list[Content]) -> list[bytes]:
        return [to_bytes(vector) for vector in self.encoder.encode(batch)]

    def pin(self, evidence: Evidence) -> Spec:
        return check_encoder(self.encoder, self._spec, evidence).spec


class Encoding:
    """Follows the log on a thread and a connection of its own, so that no fit holds it up."""

    def __init__(self, path: Path, send: Callable[[object], None], cluster: str | None) -> None:
        self._reader, self._send, self._cluster = Reader(path), send, cluster
        self._state = self._reader.state()
        self._draws = Draws(self._state)
        self._encoders: dict[int, Encode] = {}
        self._batch_size = 32
        self._path, self._handing_over = path, 0
        self.wake = threading.Event()
        self.working = False

    def run(self) -> None:
        while True:
            self.wake.clear()
            self._follow()
            try:
                self._encode_what_is_missing()
                self._send(messages.Problem("encoder", None))
                self._rest()
                self.wake.wait()
            except Exception as error:
                cause = str(error) if isinstance(error, LabelogError) else f"{error!r}."
                text = f"The model works on word features for now. {cause}"
                self._send(messages.Problem("encoder", text))
                self._rest()
                self._wait_for_another_try()

    def _rest(self) -> None:
        self.working = False
        self._send(messages.Doing(""))

    def _wait_for_another_try(self) -> None:
        failed, deadline = self._state.features.seq, time.monotonic() + RETRY_SECONDS
        while self._state.features.seq == failed and time.monotonic() < deadline:
            self.wake.wait(deadline - time.monotonic())
            self.wake.clear()
            self._follow()

    def _follow(self) -> None:
        self._reader.catch_up(self._state)
        self._draws = self._draws.current(self._state)

    def _encode_what_is_missing(self) -> None:
        features = self._state.features
        wanted = self._draws.distinct & ~features.encoded
        wanted[list(self._state.redacted)] = False
        seq = features.seq
        spec: Spec | None = features.spec
        if spec is None:
            return
        if not (self._cluster or features.encoded.any()) and (small := stand_in(spec)):
            self._send(messages.Switched(seq, small))
            self._await_the_log()
            return
        if "stands_in_for" in spec and self._handing_over != seq:
            self._start_handover(seq, spec["stands_in_for"])
        if not (wanted.any() or self._missing_phrases(set())):
            return
        encode = self._load(seq, spec)
        self.working = True
        jobs: deque[tuple[list[int], list[str]]] = deque()
        batches = self._batches(seq, wanted, jobs)
        whole, started = int(self._draws.distinct.sum()), time.monotonic()
        done = whole - int(wanted.sum())
        for vectors in ordered_map(encode, batches, self._cluster):
            rows, phrases = jobs.popleft()
            by_phrase = dict(zip(phrases, vectors[len(rows) :], strict=True))
            self._send(messages.Encoded(seq, dict(zip(rows, vectors, strict=False)), by_phrase))
            done += len(rows)
            self._send(messages.Doing("encoding", done, whole))
            pace = len(vectors) / max(time.monotonic() - started, 1e-3)
            self._batch_size = int(np.clip(pace * _BATCH_SECONDS, *_BATCH_SIZES))
            started = time.monotonic()
        self._await_the_log()

    def _await_the_log(self) -> None:
        """Lets the last message reach it, or the next look would find the same work again."""
        self.wake.clear()
        self.wake.wait(1)
        self.wake.set()

    def _load(self, seq: int, spec: Spec) -> Encode:
        if seq not in self._encoders:
            options = {"progress": self._downloading, "threads": _THREADS}
            encode = Encode(spec) if self._cluster else Encode(spec, **options)
            evidence = stored_evidence(self._reader, self._state)
            (pinned,) = ordered_map(encode.pin, [evidence], self._cluster)
            if pinned != spec:
                self._send(messages.Pinned(seq, pinned))
            self._encoders = {seq: Encode(pinned) if self._cluster else encode}
        return self._encoders[seq]

    def _downloading(self, done: float, whole: float) -> None:
        if not self.working:
            self._send(messages.Doing("downloading the encoder", int(done), int(whole)))

    def _start_handover(self, seq: int, spec: Spec) -> None:
        def load() -> Encoder:
            try:
                return load_encoder(spec, self._downloading, _THREADS)
            finally:
                self.wake.set()  # which takes the download off the screen

        self._handing_over = seq
        arguments = (self._path, seq, load, self._send)
        threading.Thread(target=hand_over, args=arguments, daemon=True).start()

    def _batches(
        self, seq: int, wanted: Any, jobs: deque[tuple[list[int], list[str]]]
    ) -> Iterator[list[Content]]:
        state, order, place = self._state, self._draws.order, 0
        order, sent_phrases = order[wanted[order]], set[str]()
        while state.features.seq == seq and state.size == len(wanted):
            phrases, answered = self._missing_phrases(sent_phrases), answered_rows(state)
            rows = answered[wanted[answered]][: self._batch_size].tolist()
            wanted[rows] = False
            # Answers come first, but the pool moves on beside them, or a fast hand would starve it.
            fresh = order[place : place + max(self._batch_size - len(rows), 4)]
            place += len(fresh)
            rows += fresh[wanted[fresh]].tolist()
            wanted[rows] = False
            if rows or phrases:
                sent_phrases.update(phrases)
                jobs.append((rows, phrases))
                yield contents(self._reader, rows) + [Content(phrase) for phrase in phrases]
            elif place >= len(order):
                return
            self._follow()

    def _missing_phrases(self, sent: set[str]) -> list[str]:
        known = sent | self._state.features.phrases.keys()
        return [phrase for phrase in label_phrases(self._state) if phrase not in known]
