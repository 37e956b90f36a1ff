"""Replaces a stand-in with the encoders that the user chose, with no gap in the recommendations."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import SMALLEST_POOL, answered_rows, plan_features
from labelog.server.fitting.project_encoder import label_phrases
from labelog.server.fitting.stored_examples import contents
from labelog.server.learning.encoders import Content, Encoder, encode_in_batches
from labelog.server.trainer import messages
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.store.vectors import to_bytes

RETRY_SECONDS = 120
_LOOK_SECONDS = 0.2
_MOST_ANSWERS = 20_000
"""Bounds the one message that carries the first vectors."""


def hand_over(
    path: Path, stand_in: int, load: Callable[[], Encoder], send: Callable[[object], None]
) -> None:
    """Runs on a thread of its own, for as long as the project's encoder is `stand_in`."""
    with closing(Reader(path)) as reader:
        state = reader.state()
        draws = Draws(state)
        while state.features.seq == stand_in:
            pause = _LOOK_SECONDS
            # Until the stand-in has enough vectors to recommend, it gets the whole machine.
            if plan_features(state, draws)[0]:
                try:
                    encoder = load()
                    reader.catch_up(state)
                    send(_switch(reader, state, stand_in, encoder))
                    break
                except LabelogError as error:
                    text = f"The model works on a smaller encoder for now. {error}"
                    send(messages.Problem("handover", text))
                    pause = RETRY_SECONDS
            time.sleep(pause)
            reader.catch_up(state)
            draws = draws.current(state)
    send(messages.Problem("handover", None))


def _switch(reader: Reader, state: State, stand_in: int, encoder: Encoder) -> messages.Switched:
    """With what a retrain needs: the label names, the answers and the start of the pool."""
    draws = Draws(state)
    wanted = draws.distinct.copy()
    wanted[list(state.redacted)] = False
    pool = draws.order[wanted[draws.order]][:SMALLEST_POOL]
    needed = np.union1d(answered_rows(state)[:_MOST_ANSWERS], pool).tolist()
    rows, phrases = [row for row in needed if row not in state.redacted], label_phrases(state)
    batch = contents(reader, rows) + [Content(phrase) for phrase in phrases]
    vectors = [to_bytes(vector) for vector in encode_in_batches(encoder, batch)]
    by_phrase = dict(zip(phrases, vectors[len(rows) :], strict=True))
    by_row = dict(zip(rows, vectors, strict=False))
    return messages.Switched(stand_in, encoder.spec, by_row, by_phrase)
