"""What is learned from the unlabeled pool alone: the basis, and the pool's features in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from scipy import linalg, sparse

from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.basis import (
    BLEND,
    Basis,
    Features,
    View,
    blended_centers,
    side_by_side,
    smoothed,
)
from labelog.server.learning.models.default.feature_cache import FeatureCache
from labelog.server.learning.models.default.graph import Graph
from labelog.server.learning.models.default.points import Points, Scaler, evenly_spaced, unit
from labelog.server.learning.models.default.pool import Pool
from labelog.server.learning.models.default.settings import VERSIONS, Settings
from labelog.server.learning.models.default.terms import Vocabulary, opening_terms
from labelog.server.learning.text.phrases import JUDGMENTS

SMOOTHER_RIDGE = 1.0
WIDEST_MAP = 2100
"""A wider view is neither smoothed nor whitened, as each takes a square matrix of its width."""


class Sample(NamedTuple):
    """The part of the pool on which the graph is built, and on which the model self-trains."""

    texts: Sequence[str]
    features: Features
    links: Any
    """Times a value for each row, this gives the mean over each row's neighbors."""
    precisions: Sequence[Any]
    """For each view, the regularized inverse of its vectors' covariance."""


class Space:
    """It never changes, so the models of a project's questions share one."""

    def __init__(
        self, pool: Pool, widths: Sequence[int], judgments: Floats, settings: Settings, min_df: int
    ) -> None:
        """`min_df` is the least number of items that a term or a center may stand for."""
        self.settings, self.pool, self.min_df, self._pool = settings, pool.items, min_df, pool
        vocabulary, words = Vocabulary.learn(self.pool.texts, min_df)
        openings, _ = Vocabulary.learn(self.pool.texts, min_df, opening_terms)
        rows = pool.encoded if len(pool.encoded) else np.arange(len(self.pool))
        rows = self._sample_rows = rows[evenly_spaced(len(rows), settings.graph_rows)]
        cuts, centers = np.cumsum(widths)[:-1], settings.centers // len(widths)
        parts = (np.split(each, cuts, axis=1) for each in (self.pool.vectors, judgments))
        studied = [self._view(x, said, words, centers) for x, said in zip(*parts, strict=True)]
        views, links, precisions = zip(*studied, strict=True)
        self.basis = Basis(views, (vocabulary, openings))
        self.features = FeatureCache(self.basis, pool)
        features = self.features.of_pool
        features = features if len(rows) == len(features) else features[rows]
        self.sample = Sample(self.pool[rows].texts, features, sum(links) / len(links), precisions)

    def sample_rows_of(self, items: Examples) -> Indices:
        return np.flatnonzero(np.isin(self._sample_rows, self._pool.find(items)))

    def pool_points(self, rows: Indices | slice) -> Points:
        return Points(self.features.of_pool.plain[rows], self.features.of_pool.words[rows])

    def place_phrases(self, vectors: Floats) -> Floats:
        """Directions in which an item's plain vector measures what its smoothed one would."""
        share = self.settings.name_smoothing
        return side_by_side(
            [
                unit((1 - share) * placed + share * _through(view.smoother, placed.T).T)
                for view, placed in zip(self.basis.views, self.basis.place(vectors), strict=True)
            ]
        )

    def phrase_words(self, phrases: Sequence[str]) -> Any:
        return self.basis.vocabularies[0].rows(phrases)

    def _view(
        self, vectors: Floats, judgments: Floats, words: Any, centers: int
    ) -> tuple[View, Any, Any]:
        """With the view, its links and its precision matrix for `Sample`."""
        scaler, settings = Scaler.learn(vectors), self.settings
        rows = self._sample_rows if len(self._pool.encoded) else self._sample_rows[:0]
        plain = scaler.place(vectors[rows])
        graph, smoother = Graph(Points(plain, words[rows]), settings), None
        if plain.shape[1] <= WIDEST_MAP:
            smoother = _linear_smoother(plain, graph.smoothed, 1 - settings.smoothing)
        axes = scaler.place(judgments)
        axes = _through(smoother, (axes - axes.sum(axis=0) / max(len(axes), 1)).T)
        axes /= _root_mean_square(plain @ axes)
        blend = 1 if self.min_df == 1 else min(max(len(rows) // BLEND, 2), BLEND)
        blends = blended_centers(smoothed(plain, smoother), centers, blend)
        links = graph.links if len(rows) else sparse.eye_array(len(self._sample_rows), dtype="f4")
        precision = _precision(plain, settings.self_training_ridge)
        return View(scaler, smoother, blends, axes, settings.gamma), links, precision


_SPACES: WeakValueDictionary[Any, Space] = WeakValueDictionary()


def space_of(pool: Pool, hints: Hints, settings: Settings, min_df: int) -> Space:
    width = pool.items.vectors.shape[1]
    known = [hints.vectors[phrase] for phrase in JUDGMENTS if phrase in hints.vectors]
    usable = len(known) == len(JUDGMENTS) and len(known[0]) == width and settings.judgment_weight
    judgments = np.array(known, np.float32) if usable else np.zeros((0, width), np.float32)
    widths = _view_widths(hints.views, width)
    key = tuple(pool.positions), widths, judgments.tobytes(), settings, min_df
    if (space := _SPACES.get(key)) is None:
        space = _SPACES[key] = Space(pool, widths, judgments, settings, min_df)
    return space


def smoothed_vectors(pool: Examples, views: tuple[int, ...] = ()) -> Floats:
    """A unit vector for each row, after smoothing over the rows' own graph."""
    words = Vocabulary.learn(pool.texts, 2)[1]
    cuts = np.cumsum(_view_widths(views, pool.vectors.shape[1]))[:-1]
    placed = (Scaler.learn(part).place(part) for part in np.split(pool.vectors, cuts, axis=1))
    settings = VERSIONS[max(VERSIONS)]
    return side_by_side([Graph(Points(plain, words), settings).smoothed for plain in placed])


def _view_widths(views: tuple[int, ...], width: int) -> tuple[int, ...]:
    return views if views and sum(views) == width else (width,)


def _linear_smoother(plain: Floats, wanted: Floats, kept: float) -> Floats:
    """Ridge regression from one to the other, shrunk toward `kept` times the identity."""
    identity, inputs = np.eye(plain.shape[1]), plain.astype(np.float64)
    gram, moments = inputs.T @ inputs, inputs.T @ (wanted - kept * inputs)
    smoother = linalg.solve(gram + SMOOTHER_RIDGE * identity, moments, assume_a="pos")
    smoother += kept * identity
    return np.asarray(smoother / _root_mean_square(inputs @ smoother), np.float32)


def _through(smoother: Floats | None, columns: Floats) -> Floats:
    return columns if smoother is None else smoother @ columns


def _precision(plain: Floats, ridge: float) -> Any:
    if (width := plain.shape[1]) > WIDEST_MAP:
        return sparse.eye_array(width, dtype=np.float32)
    covariance = (plain.T @ plain).astype(np.float64) * width / max(len(plain), 1)
    return np.asarray(linalg.inv(covariance + ridge * np.eye(width)), np.float32)


def _root_mean_square(rows: Floats) -> float:
    """Of the rows' lengths; 1 where they have none."""
    return float(np.sqrt(np.vdot(rows, rows) / max(len(rows), 1))) or 1.0
