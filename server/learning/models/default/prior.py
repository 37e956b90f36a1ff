"""What people said about the labels, as scores: names, descriptions and accepted words."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.points import Points, unit
from labelog.server.learning.models.default.readout import Head, Linear
from labelog.server.learning.models.default.settings import Settings
from labelog.server.learning.text.phrases import label_phrases
from labelog.server.learning.text.tokens import LETTER, STEMS

MOST_NAME_WEIGHT = 1.5
MULTI_LABEL_CUT, MULTI_LABEL_SLOPE = 2.0, 1.5
"""With several labels, one applies where the z-score of its similarity passes the cut."""


class FixedScores(NamedTuple):
    """The part of the scores that is not learned: an even share, and the accepted words."""

    classes: int
    multi_label: bool
    accepted_words: Mapping[int, Sequence[str]]
    lift: float

    def __call__(self, texts: Sequence[str]) -> Floats | float:
        share = 0.0 if self.multi_label else 1 / max(self.classes, 1)
        if not any(self.accepted_words.values()):
            return share
        return share + self.lift * word_matches(texts, self.accepted_words, self.classes)


class PhraseSpace(Protocol):
    """Where a label's phrases are compared with items."""

    settings: Settings
    pool: Examples

    def pool_points(self, rows: Indices | slice) -> Points: ...

    def place_phrases(self, vectors: Floats) -> Floats: ...

    def phrase_words(self, phrases: Sequence[str]) -> Any: ...


def name_head(
    space: PhraseSpace, names: Sequence[object], hints: Hints, multi_label: bool
) -> Head | None:
    """A classifier by similarity to each label's phrases; None where they say nothing."""
    described, settings = label_phrases(names, hints), space.settings
    vectors = _label_vectors(space, described, hints).T
    words = space.phrase_words([" ".join(group) for group in described])
    if not vectors.any() and not words.nnz:
        return None
    terms, offsets = np.unique(words.indices).astype(np.int64), np.zeros(len(names), np.float32)
    of_terms = words[:, terms].toarray().T * (1 if multi_label else settings.name_word_weight)
    slope: Any = settings.name_slope
    if multi_label:  # Labels do not compete, so each is judged against its own usual level.
        pool = space.pool_points(slice(None))
        usual = Linear(vectors, terms, of_terms, offsets)(pool.vectors, pool.words)
        mean = usual.sum(axis=0) / max(len(usual), 1)
        spread = np.sqrt(((usual - mean) ** 2).sum(axis=0) / max(len(usual), 1))
        slope = MULTI_LABEL_SLOPE / (spread + 0.02)
        offsets = -slope * mean - MULTI_LABEL_SLOPE * MULTI_LABEL_CUT
    return Head(Linear(slope * vectors, terms, slope * of_terms, offsets), multi_label)


def _label_vectors(space: PhraseSpace, described: list[list[str]], hints: Hints) -> Floats:
    width = space.pool_points(slice(0)).vectors.shape[1]
    vectors: Floats = np.zeros((len(described), width), np.float32)
    said = [
        (index, hints.vectors[phrase])
        for index, group in enumerate(described)
        for phrase in (*group, *hints.words.get(index, ()))
        if phrase in hints.vectors
    ]
    if said:
        labels, encoded = zip(*said, strict=True)
        np.add.at(vectors, list(labels), space.place_phrases(np.array(encoded)))
    if any(hints.words.values()):
        # The pool's items that hold a label's words say more about it than the bare words.
        held = word_matches(space.pool.texts, hints.words, len(vectors))
        rows = np.flatnonzero(held.any(axis=1))
        vectors = unit(vectors) + unit(held[rows].T @ space.pool_points(rows).vectors)
    return unit(vectors)


def word_matches(texts: Sequence[str], words: Mapping[int, Sequence[str]], classes: int) -> Floats:
    """1 where a text holds one of a label's accepted words."""
    held = np.zeros((len(texts), classes), np.float32)
    accepted = {index: phrases for index, phrases in words.items() if phrases and index < classes}
    lowered = [text[: STEMS.max_characters].lower() for text in texts] if accepted else []
    for index, phrases in accepted.items():
        for phrase in filter(None, (phrase.lower().strip() for phrase in phrases)):
            whole = re.compile(rf"(?<!{LETTER}){re.escape(phrase)}(?!{LETTER})")
            holders = [row for row, text in enumerate(lowered) if phrase in text]
            held[[row for row in holders if whole.search(lowered[row])], index] = 1
    return held
