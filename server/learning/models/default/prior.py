"""The prior mean, from what people said about the labels: names, descriptions and words."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from labelog.server.learning.examples import Floats, Hints
from labelog.server.learning.models.default.points import Points, unit
from labelog.server.learning.models.default.space import Space
from labelog.server.learning.text.phrases import label_phrases
from labelog.server.learning.text.tokens import LETTER, STEMS

MULTI_LABEL_CUT, MULTI_LABEL_SLOPE = 2.0, 1.5
"""With several labels, one applies where the z-score of its similarity passes the cut."""


class NamePrior:
    """How like each label's name, description and accepted words an item is."""

    def __init__(
        self, space: Space, classes: Sequence[object], hints: Hints, multi_label: bool
    ) -> None:
        self._multi_label, self._settings = multi_label, space.settings
        described = label_phrases(classes, hints)
        self._words = space.vocabulary.rows([" ".join(group) for group in described]).T.tocsr()
        width = space.plain_pool.vectors.shape[1]
        self._vectors: Floats = np.zeros((len(classes), width), np.float32)
        self._add_phrases(space, described, hints)
        self._add_word_centroids(space, hints)
        self._vectors = unit(self._vectors)
        self.silent = not self._vectors.any() and not self._words.nnz
        if multi_label:  # Labels do not compete, so each is judged against its own usual level.
            usual = self._similarity(space.smoothed(space.pool))
            self._mean = usual.sum(axis=0) / max(len(usual), 1)
            self._spread = np.sqrt(((usual - self._mean) ** 2).sum(axis=0) / max(len(usual), 1))

    def __call__(self, points: Points) -> Floats:
        """A score per class; zero throughout where the labels' names say nothing."""
        if self.silent:
            return np.zeros((len(points), len(self._vectors)), np.float32)
        similarity = self._similarity(points)
        if self._multi_label:
            z_scores = (similarity - self._mean) / (self._spread + 0.02)
            return np.asarray(expit(MULTI_LABEL_SLOPE * (z_scores - MULTI_LABEL_CUT)))
        shares = softmax(self._settings.name_slope * similarity, axis=1)
        return np.asarray(shares - 1 / len(self._vectors))

    def _similarity(self, points: Points) -> Floats:
        weight = 1.0 if self._multi_label else self._settings.name_word_weight
        shared = (points.words @ self._words).toarray()
        return np.asarray(points.vectors @ self._vectors.T + weight * shared)

    def _add_phrases(self, space: Space, described: list[list[str]], hints: Hints) -> None:
        said = [
            (index, phrase)
            for index, group in enumerate(described)
            for phrase in (*group, *hints.words.get(index, ()))
            if phrase in hints.vectors
        ]
        if said:
            vectors = space.scaler.place(np.array([hints.vectors[phrase] for _, phrase in said]))
            no_words = sparse.csr_array((len(said), len(space.vocabulary)), dtype=np.float32)
            pulled = space.graph.smooth(Points(vectors, no_words), self._settings.name_smoothing)
            np.add.at(self._vectors, [index for index, _ in said], pulled)

    def _add_word_centroids(self, space: Space, hints: Hints) -> None:
        """The pool's items that hold a label's words say more about it than the bare words."""
        if any(hints.words.values()):
            held = word_matches(space.pool.texts, hints, len(self._vectors))
            holding = np.flatnonzero(held.any(axis=1))
            centers = held[holding].T @ space.smoothed(space.pool[holding]).vectors
            self._vectors = unit(self._vectors) + unit(centers)


def word_matches(texts: Sequence[str], hints: Hints, classes: int) -> Floats:
    """1 where a text holds one of a label's accepted words."""
    held = np.zeros((len(texts), classes), np.float32)
    accepted = {index: words for index, words in hints.words.items() if words and index < classes}
    lowered = [text[: STEMS.max_characters].lower() for text in texts] if accepted else []
    for index, phrases in accepted.items():
        for phrase in filter(None, (phrase.lower().strip() for phrase in phrases)):
            whole = re.compile(rf"(?<!{LETTER}){re.escape(phrase)}(?!{LETTER})")
            holders = [row for row, text in enumerate(lowered) if phrase in text]
            held[[row for row in holders if whole.search(lowered[row])], index] = 1
    return held
