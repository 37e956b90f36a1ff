"""Each label's share of a pool, by prediction-powered inference for a finite population.

Every array has a row per item and a column per label. For a subgroup, pass only its items.
"""

from typing import NamedTuple

import numpy as np

from labelog.server.learning.examples import Floats
from labelog.server.learning.metrics.intervals import Z

MODEL_DRAWS = 20
"""The model's own idea of its variance counts as this many draws."""
UNSEEN_MISSES = 0.15
"""A sample with no surprise in it does not show that the pool has none."""
SLOPE_WEIGHT = 1.0


class Drawn(NamedTuple):
    """Randomly drawn answers, with the probabilities of a model that never saw them."""

    answers: Floats
    probabilities: Floats
    odds: Floats | None = None
    """Against each having been drawn, up to a common factor. None for a uniform sample."""


class Shares(NamedTuple):
    """An entry per label. `low` and `high` are the ends of a 95% interval."""

    share: Floats
    low: Floats
    high: Floats


def estimate_shares(answers: Floats, predicted: Floats, unanswered: int, drawn: Drawn) -> Shares:
    """`answers` holds 0 or 1 for every answered item, drawn or not.

    `predicted` holds the probabilities of the unanswered items, or of a uniform sample of them.
    With fewer than two draws, the interval is all that the answers leave possible.
    """
    items, known = max(len(answers) + unanswered, 1), answers.sum(axis=0)
    least, most = known / items, (known + unanswered) / items
    mean = predicted.sum(axis=0, dtype=np.float64) / max(len(predicted), 1)
    by_model = least + mean * unanswered / items
    if len(drawn.answers) < 2 or not len(predicted):
        return Shares(by_model, least, most)
    odds = np.ones(len(drawn.answers)) if drawn.odds is None else drawn.odds + 1e-12
    weights = odds / odds.sum()
    size = 1 / (weights @ weights)
    slope = _slope(drawn, weights * size)
    residuals = drawn.answers - slope * drawn.probabilities
    bias = weights @ residuals
    share = np.clip(least + (slope * mean + bias) * unanswered / items, least, most)

    # Horvitz and Thompson's variance of a total: a draw that stands for a others adds a (1 + a).
    leverage = unanswered * weights * (1 + unanswered * weights)
    observed = leverage @ (residuals - bias) ** 2
    expected = leverage.sum() * np.mean(predicted * (1 - predicted), axis=0)
    blended = (size * observed + MODEL_DRAWS * expected) / (size + MODEL_DRAWS)
    variance = np.maximum(observed, blended).clip(UNSEEN_MISSES * leverage.sum() / size)
    variance += unanswered * (unanswered / len(predicted) - 1) * slope**2 * predicted.var(axis=0)
    half = Z * np.sqrt(variance) / items
    low, high = np.maximum(share - half, least), np.minimum(share + half, most)
    # One surprise among a few draws moves `share` by many points. Positive-part James-Stein
    # shrinkage keeps only as much of the correction as chance does not explain.
    correction, noise = share - by_model, variance.sum() / items**2
    kept = 1 - noise / max(correction @ correction, noise, 1e-12)
    return Shares(np.clip(by_model + kept * correction, low, high), low, high)


def _slope(drawn: Drawn, weights: Floats) -> Floats:
    """How far to trust the probabilities: PPI++'s power tuning, shrunk toward 1."""
    centered = drawn.probabilities - weights @ drawn.probabilities / weights.sum()
    covariance, variance = weights @ (centered * drawn.answers), weights @ centered**2
    return np.asarray(np.maximum(covariance + SLOPE_WEIGHT, 0) / (variance + SLOPE_WEIGHT))
