"""The fixed features that the pool gives any item. No part of them stands for one item."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from labelog.errors import LabelogError
from labelog.server.learning.examples import Examples, Floats
from labelog.server.learning.models.default.points import Scaler, evenly_spaced, rbf, unit
from labelog.server.learning.models.default.terms import Vocabulary

BLEND = 4
MAX_CENTERS = 1200
JITTER = 1e-3


@dataclass(frozen=True)
class Features:
    plain: Floats
    """The views' standardized vectors side by side, on which the prior mean is built."""
    dense: Floats
    words: Any
    """With `dense`, the kernel's features: block by block, their dot products are its terms."""

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, rows: Any) -> "Features":
        return Features(self.plain[rows], self.dense[rows], self.words[rows])


@dataclass(frozen=True)
class View:
    """One encoder's vectors as Nyström features of the RBF kernel, and on the judgment axes."""

    scaler: Scaler
    smoother: Floats | None
    """The linear map that comes closest to smoothing over the pool's graph."""
    centers: Floats
    axes: Floats
    gamma: float

    def features(self, plain: Floats) -> list[Floats]:
        near = rbf(smoothed(plain, self.smoother), self.centers, self.gamma)
        whitening = self._whitening.astype(near.dtype, copy=False)
        multiply = linalg.get_blas_funcs("trmm", [near])
        return [multiply(1, whitening, near.T, lower=True, overwrite_b=True).T, plain @ self.axes]

    def factor(self) -> Floats:
        """The Cholesky factor of the centers' kernel matrix."""
        centers = self.centers.astype(np.float64)
        gram = rbf(centers, centers, self.gamma) + JITTER * np.eye(len(centers))
        return np.asarray(linalg.cholesky(gram, lower=True))

    @cached_property
    def _whitening(self) -> Floats:
        return np.asfortranarray(linalg.lapack.dtrtri(self.factor(), lower=True)[0], np.float32)

    def to_arrays(self) -> dict[str, Any]:
        return {
            "mean": self.scaler.mean,
            "scale": self.scaler.scale,
            "smoother": self.smoother,
            "centers": self.centers.astype(np.float16),
            "axes": self.axes,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], gamma: float) -> Self:
        mean = np.asarray(arrays["mean"], np.float32).reshape(-1)
        scale = np.asarray(arrays["scale"], np.float32).reshape(len(mean))
        centers, width = np.asarray(arrays["centers"], np.float32), len(mean) + 1
        axes = np.asarray(arrays.get("axes", np.zeros((width, 0))), np.float32)
        if centers.shape[1:] != (width,) or axes.shape[:-1] != (width,):
            raise ValueError("the default model's arrays do not fit together")
        if len(centers) > MAX_CENTERS + 1:
            raise ValueError("the default model has too many centers")
        if (smoother := arrays.get("smoother")) is not None:
            smoother = np.asarray(smoother, np.float32).reshape(width, width)
        return cls(Scaler(mean, scale), smoother, centers, axes, gamma)


@dataclass(frozen=True)
class Basis:
    views: tuple[View, ...]
    vocabularies: tuple[Vocabulary, ...]

    @property
    def dense_widths(self) -> list[int]:
        """Of each block of `Features.dense`."""
        return [size for view in self.views for size in (len(view.centers), view.axes.shape[1])]

    @property
    def word_widths(self) -> list[int]:
        return [len(vocabulary) for vocabulary in self.vocabularies]

    def place(self, vectors: Floats) -> list[Floats]:
        """Each view's part of the vectors, standardized."""
        ends = np.cumsum([len(view.scaler.mean) for view in self.views])
        if ends[-1] and vectors.shape[1] not in (0, ends[-1]):
            raise LabelogError("These rows differ in width from the training rows; use the same.")
        parts = np.split(vectors, ends[:-1], axis=1)
        return [view.scaler.place(part) for view, part in zip(self.views, parts, strict=True)]

    def features(self, items: Examples, dtype: type = np.float32) -> Features:
        placed: list[Floats] = [
            part.astype(dtype, copy=False) for part in self.place(items.vectors)
        ]
        dense = [
            block
            for view, plain in zip(self.views, placed, strict=True)
            for block in view.features(plain)
        ]
        words = sparse.hstack([each.rows(items.texts) for each in self.vocabularies], format="csr")
        return Features(side_by_side(placed), np.ascontiguousarray(np.hstack(dense)), words)


def smoothed(plain: Floats, smoother: Floats | None) -> Floats:
    return plain if smoother is None else unit(plain @ smoother)


def side_by_side(views: list[Floats]) -> Floats:
    """Unit vectors as one, whose cosines are the means of theirs."""
    return np.asarray(np.hstack(views) / len(views) ** 0.5)


def blended_centers(pool: Floats, count: int, blend: int = BLEND) -> Floats:
    """Evenly spaced items, each averaged with its nearest, and zero for a constant feature."""
    seeds = pool[evenly_spaced(len(pool), min(count, MAX_CENTERS))]
    blend = min(blend, len(pool))
    centers = [
        pool[nearest].sum(axis=0)
        for part in np.array_split(seeds, 8)
        for nearest in np.argpartition(part @ pool.T, -blend, axis=1)[:, -blend:]
    ]
    stored = unit(np.array([*centers, np.zeros(pool.shape[1])])).astype(np.float16)
    return stored.astype(np.float32)
