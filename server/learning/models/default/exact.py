"""Kernel ridge regression, for up to a few thousand answers."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.points import (
    NOISE,
    WORD_WEIGHT,
    Points,
    closeness,
    kernel,
)
from labelog.server.learning.models.default.prior import NamePrior
from labelog.server.learning.models.default.space import Space, fingerprints

BENEFIT_OF_DOUBT = 0.15
"""How firmly the names are trusted before any answer speaks for or against them."""


class ExactRidge:
    """Fits what the name prior leaves unexplained. A refit pays only for the new answers."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._slots: dict[int, int] = {}
        self._inverse: Floats = np.empty((0, 0))
        self._heard: object = None

    def listen(self, names: Sequence[object], hints: Hints, multi_label: bool) -> None:
        """Takes in what was said about the labels, for the next fit."""
        encoded = {phrase: vector.tobytes() for phrase, vector in hints.vectors.items()}
        said = (list(names), dict(hints.descriptions), dict(hints.words), encoded, multi_label)
        if said != self._heard:
            self._prior, self._heard = NamePrior(self.space, names, hints, multi_label), said

    def fit(self, items: Examples, targets: Floats) -> None:
        marks = fingerprints(items)
        slots, kept = self._arrival_order(marks)
        order = np.array(list(slots.values()), dtype=np.int64)
        self._train = self.space.smoothed(items[order], [marks[row] for row in slots.values()])
        self._inverse, self._slots = _extended(self._inverse[:kept, :kept], self._train), slots
        self._single = self._inverse.astype(np.float32)
        weights, self.trust = self._single @ targets[order], 0.0
        if not self._prior.silent:
            # The names' weight is the one that makes the answers likeliest, so that names which
            # mislead lose their say within a few answers.
            guesses = self._prior(self._train)
            whitened = self._single @ guesses
            borne_out, claimed = (
                BENEFIT_OF_DOUBT + float((whitened * part).sum(dtype=np.float64))
                for part in (targets[order], guesses)
            )
            self.trust = min(max(borne_out / claimed, 0.0), 1.5)
            weights -= self.trust * whitened
        self._weights = weights
        self._word_weights = self._train.words.T @ (WORD_WEIGHT * self._weights)
        self._held_out = targets.copy()
        self._held_out[order] -= weights / self._inverse.diagonal()[:, None]

    def place(self, items: Examples) -> Points:
        return self.space.smoothed(items)

    def scores(self, points: Points) -> Floats:
        scores = closeness(points.vectors, self._train.vectors) @ self._weights
        if points.words.nnz:
            scores += points.words @ self._word_weights
        return np.asarray(scores + self.trust * self._prior(points) if self.trust else scores)

    def held_out(self, rows: Indices) -> Floats:
        """The scores of these training rows, each by a fit that leaves it out."""
        return self._held_out[rows]

    def covariance(self, points: Points) -> Floats:
        """How the remaining doubts about these items move together."""
        across = kernel(points, self._train)
        explained = across @ self._single @ across.T
        return np.asarray(kernel(points, points) - explained)

    def _arrival_order(self, marks: list[int]) -> tuple[dict[int, int], int]:
        """Each item's row, with those of the last fit first, and how many can be built on."""
        rows: dict[int, int] = {}
        for row, mark in enumerate(marks):
            while mark in rows:  # an item may be there twice
                mark = hash((mark, 1))
            rows[mark] = row
        known = self._slots if self._slots.keys() <= rows.keys() else {}
        return known | rows, len(known)


def _extended(inverse: Floats, train: Points) -> Floats:
    """The inverse of the kernel matrix plus noise, from that of its first rows."""
    old, new = len(inverse), len(train) - len(inverse)
    if not new:
        return inverse
    border = kernel(train[old:], train).astype(np.float64)
    border[np.arange(new), old + np.arange(new)] += NOISE
    if not old:
        return _inverted(border)
    reach = border[:, :old] @ inverse
    corner = _inverted(border[:, old:] - reach @ border[:, :old].T)
    # By the Schur complement, the whole inverse is the old one plus a product of two thin parts.
    thin = np.hstack([-reach, np.eye(new)])
    whole: Floats = thin.T @ (corner @ thin)
    whole[:old, :old] += inverse
    return whole


def _inverted(matrix: Floats) -> Floats:
    return np.asarray(linalg.inv(matrix.T, overwrite_a=True, check_finite=False, assume_a="pos"))
