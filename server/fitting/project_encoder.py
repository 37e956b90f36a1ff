"""A project's encoder, which must be the one that made the project's vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.server.fitting.datasets import hints
from labelog.server.fitting.stored_examples import contents
from labelog.server.learning.encoders import (
    Content,
    Encoder,
    Progress,
    Spec,
    changed_encoder,
    load_encoder,
    phrases_to_encode,
)
from labelog.store.reader import Reader
from labelog.store.state import State

_ROWS_CHECKED = 16
_LEAST_COSINE = 0.99
"""Processors round 8-bit arithmetic differently, so even the same weights fall short of 1."""


class Evidence(NamedTuple):
    """A few items, and the vectors that the project holds for them."""

    contents: list[Content]
    vectors: NDArray[np.float16]


def load_project_encoder(
    reader: Reader, state: State, progress: Progress | None = None, threads: int | None = None
) -> Encoder:
    spec = state.features.spec or {}
    encoder = load_encoder(spec, progress, threads)
    return check_encoder(encoder, spec, stored_evidence(reader, state))


def stored_evidence(reader: Reader, state: State) -> Evidence:
    seq, encoded = state.features.seq, state.features.encoded.copy()
    encoded[list(state.redacted)] = False
    rows = np.flatnonzero(encoded)[:_ROWS_CHECKED].tolist()
    vectors = reader.vectors.take(seq, rows, reader.vectors.width(seq))
    return Evidence(contents(reader, rows), vectors)


def check_encoder(encoder: Encoder, spec: Spec, evidence: Evidence) -> Encoder:
    """Refuses an encoder, loaded from a spec with no pin, that does not give the stored vectors."""
    if encoder.spec == spec or not evidence.contents:
        return encoder
    made, stored = encoder.encode(evidence.contents), evidence.vectors.astype(np.float32)
    if made.shape != stored.shape or np.vdot(made, stored) < _LEAST_COSINE * np.vdot(made, made):
        raise changed_encoder(spec)
    return encoder


def label_phrases(state: State) -> list[str]:
    """What is encoded beside the items, for the labels of every question."""
    phrases = (
        phrase
        for question in state.questions
        if state.project.kind == "text"
        for phrase in phrases_to_encode(
            [label.name for label in question.labels.live],
            hints(state, question, with_vectors=False),
        )
    )
    return list(dict.fromkeys(phrases))
