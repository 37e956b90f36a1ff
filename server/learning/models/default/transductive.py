"""How version 1 puts the parts together: every item is smoothed over the pool's own graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.basis import Basis, Features, View, blended_centers
from labelog.server.learning.models.default.gaussian_process import GaussianProcess
from labelog.server.learning.models.default.graph import Graph
from labelog.server.learning.models.default.points import Points, Scaler, rbf, word_products
from labelog.server.learning.models.default.pool import Pool
from labelog.server.learning.models.default.posterior import Posterior
from labelog.server.learning.models.default.prior import MOST_NAME_WEIGHT, name_head
from labelog.server.learning.models.default.readout import Readout
from labelog.server.learning.models.default.ridge import Kernel, PrimalRidge
from labelog.server.learning.models.default.settings import Settings
from labelog.server.learning.models.default.terms import Vocabulary
from labelog.server.learning.models.default.training_rows import TrainingRows

SMALL_POOL = 1000
"""In a smaller one, a term counts even if only one item holds it."""


class GraphSpace:
    def __init__(self, pool: Pool, settings: Settings) -> None:
        self.settings, self.pool, self._pool = settings, pool.items, pool
        self._scaler, self._vocabulary, plain = _learn(pool)
        self._graph = Graph(plain[pool.encoded], settings)
        vectors, rest = plain.vectors.copy(), np.flatnonzero(~pool.items.vectors.any(axis=1))
        vectors[pool.encoded] = self._graph.smoothed
        vectors[rest] = self._graph.smooth(plain[rest], settings.smoothing)
        self._points = Points(vectors, plain.words)

    def place(self, items: Examples) -> Points:
        places = self._pool.find(items)
        known, new = np.flatnonzero(places >= 0), np.flatnonzero(places < 0)
        found, rest = self._points[places[known]], items[new]
        plain = Points(self._scaler.place(rest.vectors), self._vocabulary.rows(rest.texts))
        vectors = np.vstack([found.vectors, self._graph.smooth(plain, self.settings.smoothing)])
        return Points(vectors, sparse.vstack([found.words, plain.words]))[
            np.argsort([*known, *new])
        ]

    def pool_points(self, rows: Indices | slice) -> Points:
        return self._points[rows]

    def place_phrases(self, vectors: Floats) -> Floats:
        plain = Points(self._scaler.place(vectors), self.phrase_words([""] * len(vectors)))
        return self._graph.smooth(plain, self.settings.name_smoothing)

    def phrase_words(self, phrases: Sequence[str]) -> Any:
        return self._vocabulary.rows(phrases)


class TransductivePosterior:
    """Up to `exact_limit` answers."""

    def __init__(self, space: GraphSpace, answers: TrainingRows) -> None:
        self._place, self._settings, self.noise = space.place, space.settings, space.settings.noise
        self._train, targets = space.place(answers.items), answers.targets(slice(None))
        gram = self._kernel(self._train, self._train).astype(np.float64)
        self._process, self.name_weight = GaussianProcess(gram, self.noise), 0.0
        self._names = name_head(space, answers.names, answers.hints, answers.multi_label)
        if self._names:
            mean = self._names(self._train.vectors, self._train.words)
            limits = space.settings.name_shrinkage, MOST_NAME_WEIGHT
            self.name_weight = self._process.mean_weight(mean, targets, *limits)
            targets = targets - self.name_weight * mean
        self._alpha = self._process.solve(targets).astype(np.float32)

    def scores(self, items: Examples) -> Floats:
        points = self._place(items)
        guesses = self._names(points.vectors, points.words) if self._names else 0
        return self._kernel(points, self._train) @ self._alpha + self.name_weight * guesses

    def held_out_errors(self, rows: Indices) -> Floats:
        return self._process.held_out_errors(self._alpha)[rows]

    def kernel(self, left: Examples, right: Examples) -> Floats:
        return self._kernel(self._place(left), self._place(right))

    def covariance(self, items: Examples) -> Floats:
        points = self._place(items)
        whitened = self._process.whiten(self._kernel(points, self._train).T).astype(np.float32)
        return self._kernel(points, points) - whitened.T @ whitened

    def _kernel(self, left: Points, right: Points) -> Floats:
        near = rbf(left.vectors, right.vectors, self._settings.gamma)
        return near + self._settings.word_weight * word_products(left, right)


def fit_without_pool(answers: TrainingRows, settings: Settings) -> Posterior:
    """Past `exact_limit` answers: no smoothing and no names, on a basis drawn from the answers."""
    pool = Pool(answers.items[answers.sample(settings.basis_rows)])
    scaler, vocabulary, plain = _learn(pool)
    centers = blended_centers(plain.vectors[pool.encoded], settings.centers)
    view = View(scaler, None, centers, np.zeros((centers.shape[1], 0), np.float32), settings.gamma)
    repeated = int((np.bincount(plain.words.indices) > 1).sum())
    terms = np.arange(min(settings.features - len(centers) + 1, repeated))
    basis = Basis((view,), (Vocabulary(vocabulary.hashes[terms], vocabulary.idf[terms]),))
    kernel = Kernel.of(basis, [1, 0, settings.basis_word_weight], settings.basis_noise)

    def read(rows: Indices) -> tuple[Features, Floats]:
        return basis.features(answers.items[rows]), answers.targets(rows)

    ridge = PrimalRidge(kernel, terms, read, len(answers))
    return Posterior(Readout(basis, ridge.linear, []), basis.features, kernel, ridge)


def _learn(pool: Pool) -> tuple[Scaler, Vocabulary, Points]:
    items = pool.items
    scaler = Scaler.learn(items.vectors)
    vocabulary, words = Vocabulary.learn(items.texts, 1 if len(items) < SMALL_POOL else 2)
    return scaler, vocabulary, Points(scaler.place(items.vectors), words)
