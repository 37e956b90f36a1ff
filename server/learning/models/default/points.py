"""Items as points, and the products between them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.features import texts_and_vectors
from labelog.server.learning.rows import count_rows

COMMON_TERMS = 96
BLOCK = 500
SKETCH_WIDTH = 512


@dataclass(frozen=True, eq=False)
class Points:
    """Dense features, and sparse word features with the most frequent term first."""

    vectors: Floats
    words: Any

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Any) -> "Points":
        return Points(self.vectors[rows], self.words[rows])

    # Most of the work in a sparse product comes from a few terms, which are faster kept dense.
    @cached_property
    def common(self) -> Floats:
        return np.asarray(self.words[:, :COMMON_TERMS].toarray())

    @cached_property
    def _rare_by_term(self) -> Any:
        return self.words[:, COMMON_TERMS:].T.tocsr()

    def add_rare_overlap(self, others: "Points", weight: float, out: Floats) -> None:
        """Adds to `out[i, j]` what rare terms give to the cosine of `others[i]` and `self[j]`."""
        if self.words.shape[1] > COMMON_TERMS:
            shared = (others.words[:, COMMON_TERMS:] @ self._rare_by_term).tocoo()
            out[shared.row, shared.col] += weight * shared.data


def word_products(left: Points, right: Points) -> Floats:
    values = left.common @ right.common.T
    right.add_rare_overlap(left, 1, values)
    return values


def inner_products(left: Points, right: Points) -> Floats:
    values = left.vectors @ right.vectors.T
    # In blocks, since a sparse product takes several times the memory of its dense result.
    for start in range(0, len(left) if right.words.nnz else 0, BLOCK):
        values[start : start + BLOCK] += word_products(left[start : start + BLOCK], right)
    return values


def rbf(left: Floats, right: Floats, gamma: float) -> Floats:
    """The RBF kernel of unit vectors, exp(gamma (cosine - 1))."""
    values: Floats = left @ right.T
    values -= 1
    values *= gamma
    return np.exp(values, out=values)


def evenly_spaced(count: int, most: int) -> Indices:
    return np.linspace(0, count - 1, min(count, most), dtype=np.int64)


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-6)[:, None])


@dataclass(frozen=True)
class Scaler:
    """Standardizes vectors on the pool and puts them on the unit sphere."""

    mean: Floats
    scale: Floats

    @classmethod
    def learn(cls, vectors: Floats) -> Self:
        known = np.ma.masked_invalid(vectors[vectors.any(axis=1)].astype(np.float32))
        mean, spread = (np.ma.filled(part(axis=0), 0) for part in (known.mean, known.std))
        # No column of a table may drown the rest, and no dead pixel is blown up.
        varying = spread[spread > 1e-6 * np.abs(mean)]
        scale = np.maximum(spread, np.median(varying) if len(varying) else 1)
        scale *= np.sqrt(np.sum((spread / scale) ** 2)) or 1
        return cls(mean.astype(np.float32), scale.astype(np.float32))

    def place(self, vectors: Floats) -> Floats:
        width = len(self.mean)
        if not width or not vectors.shape[1]:
            return np.zeros((len(vectors), width + 1), np.float32)
        if vectors.shape[1] != width:
            raise LabelogError("These rows differ in width from the training rows; use the same.")
        # The extra coordinate keeps the distance from the mean, which narrow tables need.
        placed = np.full((len(vectors), width + 1), np.sqrt(2 / width), np.float32)
        placed[:, :-1] = (vectors.astype(np.float32) - self.mean) / self.scale
        placed[~np.isfinite(placed)] = 0
        placed[~vectors.any(axis=1)] = 0
        return unit(placed)


def as_examples(X: Any) -> Examples:
    """Texts, dense rows and sparse rows, in the form that the server uses."""
    if isinstance(X, Examples):
        return X
    vectors: Any
    texts, vectors = texts_and_vectors(X) if count_rows(X) else ([], np.zeros((0, 0)))
    if sparse.issparse(vectors):
        vectors = _sketch(vectors) if vectors.shape[1] > SKETCH_WIDTH else vectors.toarray()
    if vectors.shape[1]:  # Here a row of zeros is a row like any other, not one yet to be encoded.
        vectors = np.pad(vectors.astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
    return Examples(texts, vectors)


def _sketch(rows: Any) -> Floats:
    """A random projection, which keeps angles roughly as they were."""
    width, random = rows.shape[1], np.random.default_rng(0)
    signs, targets = random.choice([-1, 1], width), random.integers(SKETCH_WIDTH, size=width)
    fold = sparse.csr_array((signs, targets, np.arange(width + 1)), shape=(width, SKETCH_WIDTH))
    return np.asarray((rows @ fold).toarray())
