"""What the other answers say about each answer, to find the ones that are likely mistakes.

It is the mean of two opinions that both leave the answer itself out: ridge regression, whose
leave-one-out has a closed form, and a vote of the nearest neighbors. Both are smoother than the
default model, which follows single answers too closely to doubt them.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, special
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Floats, Indices

PENALTY = 3.0
NEIGHBORS, SHARPNESS = 30, 10.0
MOST_VOTERS = 20_000
WORD_DIMENSIONS = 256
_BLOCK = 1000


class Doubt(NamedTuple):
    rows: Indices
    """The training rows that the others contradict, the least supported first."""
    label: Indices
    """For each, the class that the others favor or, if multi-label, disagree about most."""


def doubted(dataset: Dataset) -> Doubt:
    rows = dataset.get_train_indices()
    if len(rows) < 3:
        return Doubt(rows[:0], rows[:0])
    given = dataset.targets(rows)
    marks = given if dataset.multi_label else given[:, None] == np.arange(len(dataset.classes))
    features, marks = _features(dataset.rows(rows), dataset.seed), marks.astype(np.float32)
    support = (_ridge(features, marks) + _neighbors(features, marks, dataset.seed)) / 2
    if dataset.multi_label:
        gaps = np.abs(support - marks)
        label, doubt, contradicted = gaps.argmax(1), gaps.max(1), gaps.max(1) > 0.5
    else:
        label, doubt = support.argmax(1), -support[marks > 0]
        contradicted = label != given
    order = np.argsort(-doubt, kind="stable")
    order = order[contradicted[order]]
    return Doubt(rows[order], label[order])


def _features(items: Examples, seed: int) -> Floats:
    features = np.asarray(items.vectors, np.float32)
    if not features.shape[1]:
        # Letters, and not words, so that it suits scripts without spaces too.
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), max_features=50_000)
        counts = letters.fit_transform(f"{text[:2000]} ." for text in items.texts)
        width = min(WORD_DIMENSIONS, *counts.shape)
        features = TruncatedSVD(width, random_state=seed).fit_transform(counts)
    return np.asarray(normalize(features - features.mean(axis=0)), np.float32)


def _ridge(features: Floats, marks: Floats) -> Floats:
    shares = marks.mean(axis=0)
    gram = features.T @ features + PENALTY * np.eye(features.shape[1], dtype=np.float32)
    white = linalg.solve_triangular(linalg.cholesky(gram, lower=True), features.T, lower=True).T
    leverage, centered = np.einsum("ij,ij->i", white, white)[:, None], marks - shares
    return np.asarray(
        shares + (white @ (white.T @ centered) - leverage * centered) / (1 - leverage)
    )


def _neighbors(features: Floats, marks: Floats, seed: int) -> Floats:
    voters = np.random.default_rng(seed).permutation(len(features))[:MOST_VOTERS]
    count, theirs, votes = min(NEIGHBORS, len(voters) - 1), features[voters], np.empty_like(marks)
    for start in range(0, len(features), _BLOCK):
        cosines = features[start : start + _BLOCK] @ theirs.T
        own = np.flatnonzero((voters >= start) & (voters < start + _BLOCK))
        cosines[voters[own] - start, own] = -np.inf
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        weights = special.softmax(SHARPNESS * np.take_along_axis(cosines, nearest, 1), axis=1)
        votes[start : start + _BLOCK] = (weights[:, None] @ marks[voters[nearest]])[:, 0]
    return votes
