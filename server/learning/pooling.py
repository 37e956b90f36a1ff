"""The rows of a dialogue or a turn as one example."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from labelog.server.learning.examples import Examples, Floats


def pooled(examples: Examples, groups: Any, views: Sequence[int] = ()) -> Examples:
    """One example for each distinct value of `groups`, in the order of `np.unique(groups)`.

    Texts are joined in the order given. Vectors are averaged over the rows that have one, and
    each of the `views`, given by its width, is scaled back to the length that its rows had.
    """
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order, ends = np.argsort(places, kind="stable"), np.cumsum(sizes)
    texts = [
        "\n".join(filter(None, (examples.texts[row] for row in order[end - size : end])))
        for size, end in zip(sizes, ends, strict=True)
    ]
    shape = len(sizes), len(examples)
    members = sparse.csr_array((np.ones(len(order)), order, np.r_[0, ends]), shape=shape)
    parts = np.split(examples.vectors.astype(np.float64), np.cumsum(views)[:-1], axis=1)
    vectors = np.hstack([_mean_direction(members, part) for part in parts])
    return Examples(texts, vectors.astype(examples.vectors.dtype))


def _mean_direction(members: Any, vectors: Floats) -> Floats:
    lengths, sums = np.linalg.norm(vectors, axis=1), members @ vectors
    length = members @ lengths / np.maximum(members @ (lengths > 0), 1)
    return np.asarray(sums * (length / np.maximum(np.linalg.norm(sums, axis=1), 1e-12))[:, None])
