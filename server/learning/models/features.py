"""Items of any kind as one matrix, for classifiers and selectors that need numbers."""

from collections import Counter
from collections.abc import Set
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples
from labelog.server.learning.text.tokens import WORDS

Use = Literal["both", "vectors", "counts"]
_BIN_EDGES = (-1.0, -0.3, 0.3, 1.0)


def texts_and_vectors(X: Any) -> tuple[list[str], Any]:
    """Rows that are not numbers count as their text."""
    if isinstance(X, Examples):
        return list(X.texts), X.vectors.astype(np.float32)
    if sparse.issparse(X):
        return [""] * X.shape[0], X
    rows = X if isinstance(X, list | tuple) else np.asarray(X)
    if len(rows) and not isinstance(rows[0], str) and np.asarray(rows).dtype.kind in "biuf":
        return [""] * len(rows), np.asarray(rows, dtype=np.float32).reshape(len(rows), -1)
    return [str(row) for row in rows], np.zeros((len(rows), 0), dtype=np.float32)


class ItemFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """TF-IDF of the words that are in at least `min_items` distinct texts, beside the vectors.

    With `use="vectors"`, words serve only while some item has no vector. With `use="counts"`,
    nothing is negative: words alone or, where there are none, each feature cut into five bins.
    """

    _pool: frozenset[str] = frozenset()

    def __init__(self, use: Use = "both", min_items: int = 1) -> None:
        self.use = use
        self.min_items = min_items

    def prepare(self, dataset: Dataset) -> None:
        """The pool's texts count too, so that few answers still have most of their words."""
        self._pool = frozenset(texts_and_vectors(dataset.rows(dataset.pool))[0])

    def fit(self, X: Any, y: Any = None) -> Self:
        texts, vectors = texts_and_vectors(X)
        self.words_ = self.edges_ = None
        if not (self.use == "vectors" and (abs(vectors).sum(axis=1) > 0).all()):
            in_pool, beyond = _pool_frequencies(self._pool), _frequencies(set(texts) - self._pool)
            seen = {word for text in texts for word in WORDS(text)}
            words = sorted(w for w in seen if in_pool[w] + beyond[w] >= self.min_items)
            if words:
                self.words_ = TfidfVectorizer(analyzer=WORDS, vocabulary=words, sublinear_tf=True)
                self.words_.fit(texts)
        if self.use == "counts" and not sparse.issparse(vectors):
            self.edges_ = vectors.mean(axis=0) + np.outer(_BIN_EDGES, vectors.std(axis=0))
        return self

    def transform(self, X: Any) -> Any:
        texts, vectors = texts_and_vectors(X)
        if self.words_ is not None:
            words = self.words_.transform(texts).astype(np.float32)
            if self.use == "counts":
                return words
            return sparse.hstack([sparse.csr_matrix(vectors), words], format="csr")
        if not vectors.shape[1]:
            return np.zeros((len(texts), 1), dtype=np.float32)
        if self.use != "counts":
            return vectors
        if sparse.issparse(vectors):
            return abs(vectors)
        bins = (vectors[:, None] > self.edges_).sum(axis=1)
        return np.hstack([bins == index for index in range(len(_BIN_EDGES) + 1)]).astype(np.float32)


def _frequencies(texts: Set[str]) -> Counter[str]:
    """Each word's document frequency."""
    return Counter(word for text in texts for word in set(WORDS(text)))


_pool_frequencies = lru_cache(maxsize=2)(_frequencies)
