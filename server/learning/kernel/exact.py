"""Kernel ridge regression, for up to a few thousand answers."""

from collections import Counter

import numpy as np
from scipy import linalg

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.kernel import points as settings
from labelog.server.learning.kernel.points import Points, closeness, kernel
from labelog.server.learning.kernel.prior import NamePrior
from labelog.server.learning.kernel.space import Space, fingerprints

TRUST = 1.0
TRUST_WEIGHT = 1.0
"""How firmly the names are trusted before any answer speaks for or against them."""


class ExactRidge:
    """Fits what the name prior leaves unexplained. A refit pays only for the new answers."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._slots: dict[tuple[int, int], int] = {}
        self._inverse: Floats = np.empty((0, 0))

    def fit(self, items: Examples, targets: Floats, prior: NamePrior) -> None:
        kept, order = self._arrival_order(items)
        self._train, self._prior = self.space.smoothed(items[order]), prior
        self._inverse = _extended(self._inverse[:kept, :kept], self._train)
        guesses = prior(self._train)
        weights = self._inverse @ targets[order]
        self.trust = 0.0
        if not prior.silent:
            # The names' weight is the one that makes the answers likeliest, so that names which
            # mislead lose their say within a few answers.
            whitened = self._inverse @ guesses
            agreement = TRUST_WEIGHT * TRUST + np.vdot(whitened, targets[order])
            self.trust = max(float(agreement / (TRUST_WEIGHT + np.vdot(whitened, guesses))), 0.0)
            weights -= self.trust * whitened
        self._weights = weights.astype(np.float32)
        self._word_weights = self._train.words.T @ (settings.WORD_WEIGHT * self._weights)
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
        explained = across @ self._inverse.astype(np.float32) @ across.T
        return np.asarray(kernel(points, points) - explained)

    def _arrival_order(self, items: Examples) -> tuple[int, Indices]:
        """The rows with those of the last fit first, and how many of them can be built on."""
        copies: Counter[int] = Counter()
        rows = {}
        for row, mark in enumerate(fingerprints(items)):
            rows[mark, copies[mark]] = row
            copies[mark] += 1
        known = self._slots if self._slots.keys() <= rows.keys() else {}
        self._slots = known | rows
        return len(known), np.array(list(self._slots.values()), dtype=np.int64)


def _extended(inverse: Floats, train: Points) -> Floats:
    """The inverse of the kernel matrix plus noise, from that of its first rows."""
    old, new = len(inverse), len(train) - len(inverse)
    if not new:
        return inverse
    border = kernel(train[old:], train).astype(np.float64)
    border[np.arange(new), old + np.arange(new)] += settings.NOISE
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
