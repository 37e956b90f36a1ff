"""Scores to probabilities, with a slope that is fitted to leave-one-out scores."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from labelog.server.learning.examples import Floats
from labelog.server.learning.models.default.settings import Settings

LOG_FLOOR = 0.08
PLATT_PRIOR = (7.0, -2.8)
"""The prior mean of the slope and offset for a multi-label question."""
PLATT_PRECISION = 0.3
NEWTON_STEPS = 4


class Calibration(NamedTuple):
    multi_label: bool
    slope: float
    offsets: Floats

    @classmethod
    def learn(cls, scores: Floats, targets: Floats, multi_label: bool, settings: Settings) -> Self:
        """Temperature scaling, or Platt's for several labels: the MAP by Newton's method."""
        if multi_label:
            slope, offset = _logistic_fit(scores.ravel(), targets.ravel())
            return cls(True, slope, np.full(scores.shape[1], offset))
        scores = soft_log(scores)
        slope, of_answers = settings.slope, float(np.vdot(scores, targets))
        precision = settings.slope_precision
        for _ in range(NEWTON_STEPS if scores.size else 0):
            weighted = softmax(slope * scores, axis=1) * scores
            expected = weighted.sum(axis=1)
            gradient = expected.sum() - of_answers + precision * (slope - settings.slope)
            curvature = np.vdot(weighted, scores) - expected @ expected + precision
            slope = float(np.clip(slope - gradient / curvature, slope / 1.5, slope * 1.5))
        return cls(False, slope, np.zeros(scores.shape[1]))

    def __call__(self, scores: Floats) -> Floats:
        if self.multi_label or not scores.size:
            return np.asarray(expit(self.slope * scores + self.offsets))
        logits = self.slope * soft_log(scores) + self.offsets
        return np.asarray(softmax(logits, axis=1))


def soft_log(scores: Floats) -> Floats:
    """Ridge scores are rough probabilities, so this is a logarithm that also takes negatives."""
    return np.asarray(np.arcsinh(scores / LOG_FLOOR))


def _logistic_fit(scores: Floats, targets: Floats) -> tuple[float, float]:
    prior = np.array(PLATT_PRIOR)
    inputs, fitted = np.stack([scores, np.ones_like(scores)]), prior.copy()
    for _ in range(3 * NEWTON_STEPS):
        chance = expit(fitted @ inputs)
        gradient = inputs @ (chance - targets) + PLATT_PRECISION * (fitted - prior)
        curvature = (inputs * (chance * (1 - chance))) @ inputs.T + PLATT_PRECISION * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        fitted -= step / max(1, np.abs(step).max())
    return float(fitted[0]), float(fitted[1])
