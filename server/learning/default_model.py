"""The default model: kernel ridge regression on smoothed sentence vectors and on words."""

from typing import Any, Self

import numpy as np
from scipy import linalg, sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import HashingVectorizer

from labelog.server.learning.examples import Examples, Floats, Hints
from labelog.server.learning.phrases import label_phrases

_WORDS = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, binary=True, n_features=2**16)


def as_examples(X: Any) -> Examples:
    if isinstance(X, Examples):
        return X
    if isinstance(X, list) and all(isinstance(text, str) for text in X):
        return Examples(X, np.zeros((len(X), 0), np.float32))
    return Examples([""] * len(X), np.asarray(X, np.float32))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9))


class DefaultModel(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    version = 1

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def prepare(self, dataset: Any) -> None:
        self._dataset = dataset

    def fit(self, X: Any, y: Any) -> Self:
        items, dataset = as_examples(X), getattr(self, "_dataset", None)
        y = y.toarray() if sparse.issparse(y) else np.asarray(y)
        self.multi_label_ = y.ndim == 2
        if self.multi_label_:
            self.classes_, targets = np.arange(y.shape[1]), y.astype(float)
        else:
            self.classes_ = np.arange(len(dataset.classes)) if dataset else np.unique(y)
            targets = (y[:, None] == self.classes_).astype(float)
        pool = as_examples(dataset.X[dataset.pool]) if dataset else items
        known = pool.vectors[pool.vectors.any(axis=1)].astype(np.float32)
        self.mean_ = known.sum(axis=0) / max(len(known), 1)
        self.names_ = np.zeros((len(self.classes_), len(self.mean_)), np.float32)
        hints = (dataset and dataset.hints) or Hints()
        for index, phrases in enumerate(label_phrases(dataset.classes if dataset else [], hints)):
            for phrase in filter(hints.vectors.__contains__, phrases):
                self.names_[index] += self._center(hints.vectors[phrase][None])[0]
        self.train_ = self._features(items)
        inverse = linalg.inv(self._kernel(self.train_) + 0.1 * np.eye(len(items)))
        self.weights_ = inverse @ (targets - self._prior(self.train_[0]))
        self.held_out_ = targets - self.weights_ / np.diag(inverse)[:, None]
        return self

    def predict_proba(self, X: Any) -> Floats:
        features = self._features(as_examples(X))
        return self._proba(self._prior(features[0]) + self._kernel(features) @ self.weights_)

    def predict(self, X: Any) -> Any:
        proba = self.predict_proba(X)
        return (proba > 0.5).astype(int) if self.multi_label_ else self.classes_[proba.argmax(1)]

    def held_out_proba(self) -> Floats:
        """For each training row, the probabilities that a fit without that row would give it."""
        return self._proba(self.held_out_)

    def _proba(self, scores: Floats) -> Floats:
        if self.multi_label_:
            return np.asarray(special.expit(10 * (scores - 0.4)))
        return np.asarray(special.softmax(8 * scores, axis=1)) if scores.size else scores

    def _center(self, vectors: Floats) -> Floats:
        return _unit((vectors.astype(np.float32) - self.mean_) * vectors.any(axis=1)[:, None])

    def _features(self, items: Examples) -> tuple[Floats, Any]:
        return self._center(items.vectors), _WORDS.transform([*items.texts, ""])[:-1]

    def _kernel(self, features: tuple[Floats, Any]) -> Floats:
        words = (features[1] @ self.train_[1].T).toarray()
        return np.asarray(np.exp(2 * (features[0] @ self.train_[0].T - 1)) + 0.3 * words)

    def _prior(self, vectors: Floats) -> Floats:
        logits = 10 * vectors @ _unit(self.names_).T
        return np.asarray(special.softmax(logits, axis=1)) if logits.size else logits
