"""Items as the built-in models see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError

Indices = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Examples:
    """Texts with their vectors.

    `vectors` has no columns where there is no encoder, and a row of zeros for an item that is
    not encoded yet. The texts of images and table rows are empty.
    """

    texts: Sequence[str]
    vectors: Floats

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.vectors.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """What a classifier of numbers sees, so that any of scikit-learn's works as it is."""
        if not self.vectors.shape[1]:
            raise LabelogError(
                "The model needs numbers, and these items have no vectors: use an encoder, or "
                "a pipeline that starts with a text vectorizer."
            )
        return np.array(self.vectors, dtype or np.float32)

    def __getitem__(self, rows: Any) -> "Examples":
        if isinstance(rows, tuple) and rows[1:] == (...,):  # How scikit-learn takes a fold.
            rows = rows[0]
        rows = np.atleast_1d(np.arange(len(self))[rows] if isinstance(rows, slice) else rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return Examples([self.texts[row] for row in rows.tolist()], self.vectors[rows])


@dataclass(frozen=True)
class Hints:
    """What people have said about the labels themselves, by class index."""

    descriptions: dict[int, str] = field(default_factory=dict)
    words: dict[int, tuple[str, ...]] = field(default_factory=dict)
    rejected_words: dict[int, tuple[str, ...]] = field(default_factory=dict)
    vectors: dict[str, Floats] = field(default_factory=dict)
    """The encoder's vector for each of `phrases_to_encode(classes, hints)` that it has done."""
    views: tuple[int, ...] = ()
    """The width of each encoder's part of a vector, in order. Empty means that there is one."""
