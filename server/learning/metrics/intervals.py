"""95% intervals for scores on a random sample of test items.

The F1 intervals take a flag per item and label: `hits` where the label is true and predicted,
`misses` where it is only one of the two. benchmarks/honest_score.py measures how often they hold.
"""

import math

import numpy as np

from labelog.server.learning.examples import Flags, Floats

Interval = tuple[float, float]
Z = 1.959964
MAX_UNSEEN_LABELS = 0.3
DRAWS = 200
PRIOR_ITEMS = 1.5
PRIOR_OF_PRIOR = 0.7
BIAS_REMOVED = 0.75


def share_interval(share: float, count: float) -> Interval:
    """Wilson's interval for a share of `count` items."""
    spread = Z * Z / count
    center = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return _around(share, center - half, center + half)


def micro_f1_interval(f1: float, hits: Flags, misses: Flags) -> Interval:
    """Wilson's, at the number of independent decisions that would vary as much as these items."""
    right = 2 * hits.sum(axis=1)
    whole = right + misses.sum(axis=1)
    variance = np.sum((right - f1 * whole) ** 2) / max(whole.sum(), 1) ** 2
    count = f1 * (1 - f1) / variance if variance > 1e-12 else np.count_nonzero(whole)
    return share_interval(f1, max(float(count), 1))


def macro_f1_interval(f1: float, hits: Flags, misses: Flags) -> Interval | None:
    """None while over 30% of the labels are in no test item, as truth or as prediction.

    A bootstrap fails here: it cannot draw a label that the sample lacks, and trusts one that was
    right once. So each label's share of hits is drawn from a beta posterior, whose prior leans on
    the other rare labels.
    """
    right, wrong = hits.sum(axis=0), misses.sum(axis=0)
    seen = right + wrong
    if np.mean(seen == 0) > MAX_UNSEEN_LABELS:
        return None
    random, weights = np.random.default_rng(0), 1 / np.maximum(seen, 1) ** 2
    usual = random.beta(right @ weights + PRIOR_OF_PRIOR, wrong @ weights + PRIOR_OF_PRIOR, DRAWS)
    prior = PRIOR_ITEMS * usual[:, None].clip(1e-3, 1 - 1e-3)
    shares = random.beta(right + prior, wrong + PRIOR_ITEMS - prior)
    draws = _f1(shares).mean(axis=1)
    # F1 is concave in the share, so uncertainty alone pulls the draws' mean down.
    center = draws.mean() + BIAS_REMOVED * (_f1(shares.mean(axis=0)).mean() - draws.mean())
    widen = math.sqrt(1 + _covariance(hits, misses) / max(draws.var(), 1e-12))
    low, high = np.quantile(draws, [0.025, 0.975], method="weibull") - draws.mean()
    return _around(f1, center + widen * low, center + widen * high)


def _f1(share_of_hits: Floats) -> Floats:
    return 2 * share_of_hits / (1 + share_of_hits)


def _covariance(hits: Flags, misses: Flags) -> float:
    """One wrong answer hurts two labels at once, which independent draws leave out."""
    right, wrong = hits.sum(axis=0), misses.sum(axis=0)
    scale = 2 / np.maximum(2 * right + wrong, 1) ** 2 / hits.shape[1]
    influence = hits * (wrong * scale) - misses * (right * scale)
    return max(float(np.sum(influence.sum(axis=1) ** 2) - np.sum(influence**2)), 0.0)


def _around(value: float, low: float, high: float) -> Interval:
    return float(max(min(low, value), 0)), float(min(max(high, value), 1))
