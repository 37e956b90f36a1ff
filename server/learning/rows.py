"""Rows of any kind of container, taken by number, without copying the rest."""

from importlib import import_module
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.learning.examples import Examples, Indices


def indexable(X: Any) -> Any:
    """The same rows in a form that `take` accepts: only some sparse formats need converting."""
    if isinstance(X, str | dict | set) or not hasattr(X, "__len__"):
        raise LabelogError(f"Rows cannot be a {type(X).__name__}: give a list, array or matrix.")
    return X.tocsr() if sparse.issparse(X) else X


def count_rows(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take(X: Any, rows: Indices) -> Any:
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def join(parts: list[Any]) -> Any:
    first = parts[0]
    if sparse.issparse(first):
        return sparse.vstack(parts, format="csr")
    if isinstance(first, Examples):
        return Examples(list(chain(*parts)), np.concatenate([part.vectors for part in parts]))
    if hasattr(first, "iloc"):
        return import_module("pandas").concat(parts)
    return list(chain(*parts)) if isinstance(first, list) else np.concatenate(parts)


class Blocks:
    """Several containers that read as one, so that adding rows never moves the earlier ones."""

    def __init__(self, *blocks: Any) -> None:
        given = [indexable(block) for block in blocks]
        self.blocks = [block for block in given if count_rows(block)] or given[-1:]
        self.starts = np.cumsum([0, *map(count_rows, self.blocks)])
        shapes = {block.shape[1:] for block in self.blocks if hasattr(block, "shape")}
        if len(shapes) > 1:
            raise LabelogError(
                f"The rows have different shapes, {' and '.join(map(str, sorted(shapes)))}: "
                "give every row the same features."
            )

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, rows: Any) -> Any:
        rows = np.atleast_1d(np.asarray(rows, dtype=np.int64))
        owners = np.searchsorted(self.starts, rows, side="right") - 1
        parts = [
            take(self.blocks[owner], rows[owners == owner] - self.starts[owner])
            for owner in np.unique(owners).tolist() or [0]
        ]
        if len(parts) == 1:
            return parts[0]
        return take(join(parts), np.argsort(np.argsort(owners, kind="stable")))
