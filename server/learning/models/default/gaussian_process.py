"""Gaussian process regression. Equations are those of Rasmussen and Williams (2006)."""

import numpy as np
from scipy import linalg

from labelog.server.learning.examples import Floats

LEAST_NOISE = 1e-3
"""Answers that are all alike would take it to zero, and the matrix past single precision."""


class GaussianProcess:
    """The factorized kernel matrix of the training rows, with noise."""

    def __init__(self, gram: Floats, noise: float) -> None:
        """`gram` is overwritten, and only its upper triangle is read."""
        gram[np.diag_indices(len(gram))] += noise
        self._inverse_factor = gram.T
        if len(gram):
            factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
            invert = linalg.get_lapack_funcs("trtri", [factor])
            self._inverse_factor = invert(factor, lower=True, overwrite_c=True)[0]

    def whiten(self, columns: Floats) -> Floats:
        """`v` of algorithm 2.1: its inner products are the covariance that the rows explain."""
        return self._inverse_factor @ columns

    def solve(self, targets: Floats) -> Floats:
        """`alpha` of algorithm 2.1."""
        return self._inverse_factor.T @ self.whiten(targets)

    def held_out_errors(self, alpha: Floats) -> Floats:
        """Each target less its leave-one-out prediction (5.12)."""
        precisions = np.einsum("ij,ij->j", self._inverse_factor, self._inverse_factor)
        return np.asarray(alpha / precisions[:, None])

    def mean_weight(self, mean: Floats, targets: Floats, shrinkage: float, most: float) -> float:
        """A mean function's weight by generalized least squares (2.41), shrunk toward 1."""
        solved = self.solve(mean)
        across, own = (float((solved * part).sum(dtype=np.float64)) for part in (targets, mean))
        return min(max((shrinkage + across) / (shrinkage + own), 0.0), most)


def maximize_evidence(
    grams: Floats, targets: Floats, modes: Floats, shrinkage: float, steps: int
) -> Floats:
    """The weights of the kernel matrices `grams`, of which the last is the noise's identity.

    They maximize the marginal likelihood, with the overall scale profiled out, under priors that
    hold each near its mode. A step multiplies a weight by the ratio of the two terms of its
    gradient (5.9). The steps are few and fixed, so that the result is smooth in the data.
    """
    weights, outputs = modes.copy(), max(targets.shape[1] - 1, 1)
    flat = grams.reshape(len(grams), -1)
    for _ in range(steps if targets.any() else 0):
        gram = (weights.astype(np.float32) @ flat).reshape(grams.shape[1:])
        precision = linalg.inv(gram, overwrite_a=True, check_finite=False)
        alpha = precision @ targets
        scale = np.vdot(alpha, targets) / len(targets)
        fit, complexity = (flat @ part.ravel() for part in (alpha @ alpha.T / scale, precision))
        up = outputs * weights * fit + shrinkage * modes / weights
        down = outputs * weights * complexity + shrinkage * weights / modes
        weights *= (up / down) ** 0.7
        weights[-1] = max(weights[-1], LEAST_NOISE * weights[:-1].sum())
    return weights
