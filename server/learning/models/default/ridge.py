"""One Bayesian linear regression on the basis, solved in function space or in weight space."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.default.basis import Basis, Features
from labelog.server.learning.models.default.gaussian_process import GaussianProcess
from labelog.server.learning.models.default.points import Points, inner_products
from labelog.server.learning.models.default.readout import Linear

BLOCK = 2000


class Kernel(NamedTuple):
    """The prior standard deviation of each feature's weight, and the noise's variance."""

    dense: Floats
    words: Floats
    noise: float

    @classmethod
    def of(cls, basis: Basis, weights: Any, noise: float) -> Self:
        """`weights` has one for each of the basis's blocks."""
        widths = basis.dense_widths + basis.word_widths
        deviations = np.repeat(np.sqrt(weights, dtype=np.float32), widths)
        dense, words = np.split(deviations, [sum(basis.dense_widths)])
        return cls(dense, words, noise)

    def scaled(self, features: Features) -> Points:
        """Features whose inner product is the kernel."""
        words = features.words.copy()
        words.data *= self.words[words.indices]
        return Points(features.dense * self.dense, words)

    def linear(self, dense: Floats, terms: Indices, of_terms: Floats) -> Linear:
        """From weights on the scaled features."""
        offsets = np.zeros(dense.shape[1], np.float32)
        return Linear(
            dense * self.dense[:, None], terms, of_terms * self.words[terms, None], offsets
        )


class DualRidge:
    """In function space: the cost is cubic in the answers."""

    def __init__(self, kernel: Kernel, features: Features) -> None:
        self._kernel, self._train = kernel, kernel.scaled(features)
        self.process = GaussianProcess(inner_products(self._train, self._train), kernel.noise)
        self.term_counts = np.bincount(features.words.indices, minlength=len(kernel.words))

    def fit(self, targets: Floats) -> Self:
        self._alpha, terms = self.process.solve(targets), np.flatnonzero(self.term_counts)
        of_terms = self._train.words[:, terms].T @ self._alpha
        self.linear = self._kernel.linear(self._train.vectors.T @ self._alpha, terms, of_terms)
        return self

    def held_out_errors(self, rows: Indices) -> Floats:
        return self.process.held_out_errors(self._alpha)[rows]

    def explained_covariance(self, points: Points) -> Floats:
        whitened = self.process.whiten(inner_products(points, self._train).T)
        return whitened.T @ whitened


class PrimalRidge:
    """In weight space, on some of the terms. It reads rows in blocks, so any number fits."""

    def __init__(
        self,
        kernel: Kernel,
        terms: Indices,
        read: Callable[[Indices], tuple[Features, Floats]],
        count: int,
    ) -> None:
        """`read` gives the features and targets of some of the `count` rows."""
        self._kernel, self._terms, self._read = kernel, terms, read
        self.term_counts = np.zeros(len(kernel.words), np.int64)
        split = len(kernel.dense)
        gram = np.zeros((split + len(terms),) * 2, np.float32, order="F")
        moments: Floats = np.zeros((), np.float32)
        for features, targets in map(read, _blocks(np.arange(count))):
            dense, words = self._design(kernel.scaled(features))
            by_term = words.T.tocsr()
            gram[:split, :split] += blas.ssyrk(1, dense.T, lower=True)
            gram[split:, :split] += by_term @ dense
            pairs = (by_term @ words).tocoo()
            gram[split + pairs.col, split + pairs.row] += pairs.data
            moments = moments + np.vstack([dense.T @ targets, by_term @ targets])
            self.term_counts[terms] += np.diff(by_term.indptr)
        gram[np.diag_indices(len(gram))] += kernel.noise
        self._factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve((self._factor, True), moments, check_finite=False)
        self.linear = kernel.linear(weights[:split], terms, weights[split:])

    def held_out_errors(self, rows: Indices) -> Floats:
        parts = []
        for features, targets in map(self._read, _blocks(rows)):
            leverage = (self._whitened(self._kernel.scaled(features)) ** 2).sum(axis=0)
            errors = targets - self.linear(features.dense, features.words)
            parts.append(errors / (1 - leverage[:, None]))
        return np.vstack(parts)

    def explained_covariance(self, points: Points) -> Floats:
        used, whitened = Points(*self._design(points)), self._whitened(points)
        return inner_products(used, used) - self._kernel.noise * whitened.T @ whitened

    def _design(self, points: Points) -> tuple[Floats, Any]:
        return points.vectors, points.words[:, self._terms]

    def _whitened(self, points: Points) -> Floats:
        dense, words = self._design(points)
        features = np.hstack([dense, words.toarray()]).T
        return np.asarray(blas.strsm(1, self._factor, features, lower=True, overwrite_b=True))


def _blocks(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + BLOCK] for start in range(0, max(len(rows), 1), BLOCK))
