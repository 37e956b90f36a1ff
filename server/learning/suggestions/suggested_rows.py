"""Rows that carry their suggestions, so that a prediction finds them wherever the rows go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelog.server.learning.examples import Examples, Flags, Floats
from labelog.server.learning.rows import count_rows, take

NO_SUGGESTION = -1


@dataclass(frozen=True, eq=False)
class Suggestions:
    """What one source said of each row."""

    source: str
    choices: NDArray[np.integer[Any]]
    """Per row: a position in `classes_of`, or `NO_SUGGESTION`."""
    classes_of: Sequence[Sequence[int]]
    """The class indices that each choice stands for."""
    confidence: Floats
    """Per row; NaN where the source gave none."""

    @classmethod
    def of(cls, source: str, classes: Any, confidence: Any = None) -> Self:
        """From a class index per row, or a 0/1 matrix where the question is multi-label."""
        classes = np.asarray(classes)
        if classes.ndim == 2:
            distinct, choices = np.unique(classes, axis=0, return_inverse=True)
            classes_of = [np.flatnonzero(row).tolist() for row in distinct]
        else:
            choices, classes_of = classes, [[index] for index in range(classes.max() + 1)]
        given = np.full(len(choices), np.nan) if confidence is None else np.asarray(confidence)
        return cls(source, choices, classes_of, given)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, choices=self.choices[rows], confidence=self.confidence[rows])

    @property
    def covered(self) -> Flags:
        return self.choices > NO_SUGGESTION

    def marks(self, classes: int) -> Flags:
        """A flag per row and class."""
        used, positions = np.unique(self.choices, return_inverse=True)
        table = np.zeros((len(used), classes), bool)
        for flags, choice in zip(table, used.tolist(), strict=True):
            if choice != NO_SUGGESTION:
                flags[list(self.classes_of[choice])] = True
        return table[positions]

    def without(self, rows: Flags) -> Self:
        return replace(self, choices=np.where(rows, NO_SUGGESTION, self.choices))


@dataclass(frozen=True, eq=False)
class SuggestedExamples(Examples):
    suggestions: Sequence[Suggestions] = ()

    def __getitem__(self, rows: Any) -> "SuggestedExamples":
        return SuggestedRows(Examples(self.texts, self.vectors), self.suggestions)[rows]


@dataclass(frozen=True, eq=False)
class SuggestedRows:
    """`items` is any container that gives `Examples`. Only the rows that are taken are read."""

    items: Any
    suggestions: Sequence[Suggestions]
    carried: Sequence[Suggestions] = ()
    """What the rows carry into a prediction, where that is less than all."""

    def __len__(self) -> int:
        return count_rows(self.items)

    def __getitem__(self, rows: Any) -> SuggestedExamples:
        rows = rows[0] if isinstance(rows, tuple) else rows  # How scikit-learn takes a fold.
        rows = np.atleast_1d(np.arange(len(self))[rows] if isinstance(rows, slice) else rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        items = take(self.items, rows)
        said = [each[rows] for each in self.carried or self.suggestions]
        return SuggestedExamples(items.texts, items.vectors, said)


def suggestions_in(X: Any) -> Sequence[Suggestions]:
    return X.suggestions if isinstance(X, SuggestedRows | SuggestedExamples) else ()


def with_suggestions(X: Any, suggestions: Sequence[Suggestions]) -> Any:
    """The same rows, with these suggestions in place of any that they had."""
    if isinstance(X, SuggestedRows):
        X = X.items
    elif isinstance(X, SuggestedExamples):
        X = Examples(X.texts, X.vectors)
    return SuggestedRows(X, suggestions) if suggestions else X
