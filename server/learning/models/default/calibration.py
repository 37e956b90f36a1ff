"""Scores to probabilities, with a slope that is fitted to leave-one-out scores."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from labelog.server.learning.examples import Floats

USUAL_SLOPE = 2.1
SLOPE_WEIGHT = 20.0
FLOOR = 0.08
USUAL_YES_OR_NO = (7.0, -2.8)
"""Slope and offset for a multi-label question."""
YES_OR_NO_WEIGHT = 0.3
STEPS = 4


class Calibration(NamedTuple):
    multi_label: bool
    slope: float
    offsets: Floats

    @classmethod
    def learn(cls, scores: Floats, targets: Floats, multi_label: bool) -> Self:
        """Maximum likelihood by Newton's method, held near usual values while answers are few."""
        if multi_label:
            slope, offset = _logistic_fit(scores.ravel(), targets.ravel())
            return cls(True, slope, np.full(scores.shape[1], offset))
        scores = _leveled(scores)
        slope, of_answers = USUAL_SLOPE, float(np.vdot(scores, targets))
        for _ in range(STEPS if scores.size else 0):
            weighted = softmax(slope * scores, axis=1) * scores
            expected = weighted.sum(axis=1)
            gradient = expected.sum() - of_answers + SLOPE_WEIGHT * (slope - USUAL_SLOPE)
            curvature = np.vdot(weighted, scores) - expected @ expected + SLOPE_WEIGHT
            slope = float(np.clip(slope - gradient / curvature, slope / 1.5, slope * 1.5))
        return cls(False, slope, np.zeros(scores.shape[1]))

    def __call__(self, scores: Floats) -> Floats:
        if self.multi_label or not scores.size:
            return np.asarray(expit(self.slope * scores + self.offsets))
        logits = self.slope * _leveled(scores) + self.offsets
        return np.asarray(softmax(logits, axis=1))


def _leveled(scores: Floats) -> Floats:
    """Ridge scores are rough probabilities, so this is a logarithm that also takes negatives."""
    return np.asarray(np.arcsinh(scores / FLOOR))


def _logistic_fit(scores: Floats, targets: Floats) -> tuple[float, float]:
    usual = np.array(USUAL_YES_OR_NO)
    inputs, fitted = np.stack([scores, np.ones_like(scores)]), usual.copy()
    for _ in range(3 * STEPS):
        chance = expit(fitted @ inputs)
        gradient = inputs @ (chance - targets) + YES_OR_NO_WEIGHT * (fitted - usual)
        curvature = (inputs * (chance * (1 - chance))) @ inputs.T + YES_OR_NO_WEIGHT * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        fitted -= step / max(1, np.abs(step).max())
    return float(fitted[0]), float(fitted[1])
