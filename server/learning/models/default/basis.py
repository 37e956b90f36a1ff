"""The same kernel on a fixed set of features: for many answers, and for the model to take away."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.linalg import blas

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.points import Points, Scaler, rbf, unit
from labelog.server.learning.models.default.settings import Settings
from labelog.server.learning.models.default.terms import Vocabulary

BLEND = 4
BLOCK = 5000


@dataclass(frozen=True)
class Basis:
    """RBF features at some centers, and the most frequent terms. No part stands for one item."""

    scaler: Scaler
    vocabulary: Vocabulary
    centers: Floats
    settings: Settings

    @classmethod
    def of(cls, scaler: Scaler, vocabulary: Vocabulary, pool: Floats, settings: Settings) -> Self:
        seeds = pool[np.linspace(0, len(pool) - 1, min(settings.centers, len(pool))).astype(int)]
        blend = min(BLEND, len(pool))
        centers = [
            pool[nearest].sum(axis=0)
            for part in np.array_split(seeds, 8)
            for nearest in np.argpartition(part @ pool.T, -blend, axis=1)[:, -blend:]
        ]
        # Rounded as the model file stores them. The zero vector serves as a constant feature.
        rounded = unit(np.array([*centers, np.zeros(pool.shape[1])])).astype(np.float16)
        vocabulary = vocabulary.head(settings.features - len(seeds))
        return cls(scaler, vocabulary, rounded.astype(np.float32), settings)

    def place(self, items: Examples) -> Points:
        return Points(self.scaler.place(items.vectors), self.vocabulary.rows(items.texts))

    def rbf(self, vectors: Floats) -> Floats:
        return rbf(vectors, self.centers, self.settings.gamma)

    @cached_property
    def whitening(self) -> Floats:
        """With this, plain ridge regression on the features is the kernel's (Nyström's method)."""
        among = self.rbf(self.centers) + 1e-3 * np.eye(len(self.centers))
        factor = linalg.cholesky(among, lower=True)
        return np.asfortranarray(linalg.lapack.dtrtri(factor, lower=True)[0], dtype=np.float32)

    def features(self, points: Points) -> tuple[Floats, Any]:
        near = self.rbf(points.vectors)
        dense = blas.strmm(1, self.whitening, near.T, lower=True, overwrite_b=True).T
        return dense, points.words * np.float32(np.sqrt(self.settings.basis_word_weight))


@dataclass(frozen=True)
class Readout:
    """Scores from a basis: all that the model to take away consists of."""

    basis: Basis
    weights: Floats

    def place(self, items: Examples) -> Points:
        return self.basis.place(items)

    def scores(self, points: Points) -> Floats:
        # In double precision, so that a row's scores are the same in any batch.
        near = self.basis.rbf(points.vectors.astype(np.float64))
        split = len(self.basis.centers)
        return np.asarray(near @ self.weights[:split] + points.words @ self.weights[split:])

    def to_arrays(self) -> dict[str, Any]:
        return {
            "mean": self.basis.scaler.mean,
            "scale": self.basis.scaler.scale,
            "centers": self.basis.centers.astype(np.float16),
            "term_hashes": self.basis.vocabulary.hashes,
            "term_rarity": self.basis.vocabulary.idf,
            "weights": self.weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], settings: Settings) -> Self:
        names = ("mean", "scale", "centers", "term_rarity", "weights")
        mean, scale, centers, idf, weights = (np.asarray(arrays[n], np.float32) for n in names)
        hashes = np.asarray(arrays["term_hashes"], np.int64)
        if not (
            mean.shape == scale.shape == (mean.size,)
            and hashes.shape == idf.shape == (hashes.size,)
            and centers.shape[1:] == (mean.size + 1,)
            and weights.shape[:-1] == (len(centers) + len(hashes),)
        ):
            raise ValueError("the default model's arrays do not fit together")
        vocabulary = Vocabulary(hashes, np.zeros_like(hashes), idf)
        return cls(Basis(Scaler(mean, scale), vocabulary, centers, settings), weights)


class BasisRidge:
    """Ridge regression on a basis. It reads the rows in blocks, so any number of them fits."""

    name_weight = 0.0

    def __init__(
        self,
        basis: Basis,
        vectors: Floats,
        terms: Any,
        targets: Callable[[Indices], Floats],
        penalty: float,
    ) -> None:
        """`terms` are the rows' counts from `count_terms`."""
        self._basis, self._targets, self._penalty = basis, targets, penalty
        self._vectors, self._terms = vectors, terms
        gram, moments = self._accumulate()
        self._factor = linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve((self._factor, True), moments, check_finite=False)
        split = len(basis.centers)
        of_terms = np.sqrt(basis.settings.basis_word_weight) * weights[split:]
        raw = np.vstack([basis.whitening.T @ weights[:split], of_terms])
        self.readout = Readout(basis, raw.astype(np.float32))
        self.place, self.scores = self.readout.place, self.readout.scores

    def held_out(self, rows: Indices) -> Floats:
        """Leave-one-out scores of these training rows."""
        parts = []
        for block in _blocks(rows):
            points, targets = self._placed(block), self._targets(block)
            leverage = (self._whitened(points) ** 2).sum(axis=0)
            parts.append(targets - (targets - self.scores(points)) / (1 - leverage[:, None]))
        return np.vstack(parts)

    def covariance(self, points: Points) -> Floats:
        """The posterior covariance, with the penalty read as the noise variance."""
        whitened = self._whitened(points)
        return np.asarray(self._penalty * whitened.T @ whitened)

    def _placed(self, rows: Indices) -> Points:
        scaler, vocabulary = self._basis.scaler, self._basis.vocabulary
        return Points(scaler.place(self._vectors[rows]), vocabulary.weigh(self._terms[rows]))

    def _whitened(self, points: Points) -> Floats:
        dense, words = self._basis.features(points)
        features = np.hstack([dense, words.toarray()]).T
        return np.asarray(blas.strsm(1, self._factor, features, lower=True, overwrite_b=True))

    def _accumulate(self) -> tuple[Floats, Floats]:
        """The lower triangle of the normal equations, and their right side."""
        split = len(self._basis.centers)
        size = split + len(self._basis.vocabulary)
        gram = np.zeros((size, size), np.float32, order="F")
        moments: Floats = np.zeros((), np.float32)
        for block in _blocks(np.arange(len(self._vectors))):
            dense, words = self._basis.features(self._placed(block))
            by_term, targets = words.T.tocsr(), self._targets(block).astype(np.float32)
            gram[:split, :split] += blas.ssyrk(1, dense.T, lower=True)
            gram[split:, :split] += by_term @ dense
            pairs = (by_term @ words).tocoo()
            gram[split + pairs.col, split + pairs.row] += pairs.data
            moments = moments + np.vstack([dense.T @ targets, by_term @ targets])
        gram[np.diag_indices(size)] += self._penalty
        return gram, moments


def _blocks(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + BLOCK] for start in range(0, max(len(rows), 1), BLOCK))
