"""Labels as a script gives them, turned into class indices."""

from typing import Any

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError

UNLABELED = -1
SKIPPED = -2

Label = Any
"""A string or an integer. The server's are always strings."""


def as_tags(y: Any) -> list[Any]:
    """A label per row. A row of a 0/1 matrix becomes the list of its columns that hold a 1."""
    if getattr(y, "ndim", 1) != 2:
        return [plain(tag) for tag in y]
    matrix = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if matrix.shape[1] == 1:
        return as_tags(matrix[:, 0])
    if not np.isin(matrix, (0, 1)).all():
        raise LabelogError("A matrix of labels holds only 0 and 1: give lists of labels instead.")
    return [np.flatnonzero(row).tolist() for row in matrix]


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _checked_label(label: Any) -> Label:
    if not isinstance(label, str | int | float) or label != label:
        raise LabelogError(f"{label!r} is not a label: give one string or integer a row.")
    return label


def class_index(label: Label, known: dict[Label, int]) -> int:
    """Finds a label in `known`, or adds it there."""
    if _checked_label(label) in known or isinstance(label, str) == isinstance(
        next(iter(known), label), str
    ):
        return known.setdefault(label, len(known))
    if isinstance(label, int) and 0 <= label < len(known):
        return label
    raise LabelogError(f"{label!r} is not among the labels {list(known)}: use one of their kind.")


def classes_in(tags: list[Any], multi_label: bool) -> list[Label]:
    several = (tag if isinstance(tag, list | tuple | set) else [tag] for tag in tags)
    found = {_checked_label(plain(x)) for labels in several for x in labels if x is not None}
    if found == {-1, 1} and not multi_label:
        raise LabelogError("In y, -1 means unlabeled: pass classes=[-1, 1] if it is a label.")
    return sorted(found - {UNLABELED, SKIPPED}, key=lambda x: (isinstance(x, str), x))
