"""Self-training: a linear classifier that is fitted to the model's own labels for the pool."""

import numpy as np
from scipy.special import softmax

from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.default.calibration import soft_log
from labelog.server.learning.models.default.points import unit
from labelog.server.learning.models.default.readout import Head, Linear
from labelog.server.learning.models.default.space import Space

TERMS = 3000


def self_trained_head(space: Space, scores: Floats, answered: Indices, shares: Floats) -> Head:
    """`scores` are those of `space.sample`, and `shares` weigh the views.

    The `answered` rows stay out, so that the head's terms are no bag of their words.
    """
    settings, pool = space.settings, space.sample.features
    labels = softmax(settings.pseudo_label_slope * soft_log(scores), axis=1).astype(np.float32)
    labels[answered] = 0
    labels += settings.pseudo_label_smoothing * (space.sample.links @ labels - labels)
    labels[answered] = 0
    cuts = np.cumsum([each.shape[0] for each in space.sample.precisions])[:-1]
    sums = np.split(labels.T @ pool.plain, cuts, axis=1)
    weights = np.hstack(
        [
            unit(part @ precision) * float(share / shares.sum() * len(shares) ** 0.5)
            for part, precision, share in zip(sums, space.sample.precisions, shares, strict=True)
        ]
    )
    terms = np.arange(min(space.basis.word_widths[0], TERMS))
    words = pool.words[:, terms]
    usual = words.sum(axis=0) / max(len(pool), 1)
    of_terms = unit((words.T @ labels).T - np.outer(labels.sum(axis=0), usual))
    of_terms *= settings.self_training_word_weight if weights.any() else 1
    slope, offsets = settings.self_training_slope, np.zeros(len(weights), np.float32)
    return Head(Linear(slope * weights.T, terms, slope * of_terms.T, offsets))
