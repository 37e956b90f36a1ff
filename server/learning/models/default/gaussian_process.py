"""Exact Gaussian process regression. Equations are those of Rasmussen and Williams (2006)."""

import numpy as np
from scipy import linalg

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.points import Points, kernel, rbf
from labelog.server.learning.models.default.prior import NamePrior
from labelog.server.learning.models.default.space import Space


class GaussianProcess:
    """On the smoothed points, with the name prior as its mean function."""

    def __init__(self, space: Space, prior: NamePrior, items: Examples, targets: Floats) -> None:
        self.place, self._prior, self._settings = space.smoothed, prior, space.settings
        self._train = self.place(items)
        gram = kernel(self._train, self._train, self._settings).astype(np.float64)
        gram[np.diag_indices(len(gram))] += self._settings.noise
        self._precision = linalg.inv(gram.T, overwrite_a=True, assume_a="pos").astype(np.float32)
        self._alpha, self.name_weight = self._precision @ targets, 0.0
        if not prior.silent:
            # Generalized least squares (2.41), shrunk toward 1: misleading names soon weigh 0.
            mean = prior(self._train)
            solved = self._precision @ mean
            across, own = (
                self._settings.name_shrinkage + float((solved * part).sum(dtype=np.float64))
                for part in (targets, mean)
            )
            self.name_weight = min(max(across / own, 0.0), 1.5)
            self._alpha -= self.name_weight * solved
        self._term_weights = self._train.words.T @ (self._settings.word_weight * self._alpha)
        self._held_out = targets - self._alpha / self._precision.diagonal()[:, None]  # (5.12)

    def scores(self, points: Points) -> Floats:
        """The posterior mean (2.38)."""
        scores = rbf(points.vectors, self._train.vectors, self._settings.gamma) @ self._alpha
        scores += points.words @ self._term_weights
        return np.asarray(scores + self.name_weight * self._prior(points))

    def held_out(self, rows: Indices) -> Floats:
        """Leave-one-out scores of these training rows."""
        return np.asarray(self._held_out[rows])

    def covariance(self, points: Points) -> Floats:
        """The posterior covariance (2.24)."""
        across = kernel(points, self._train, self._settings)
        explained = across @ self._precision @ across.T
        return np.asarray(kernel(points, points, self._settings) - explained)
