"""Scores to probabilities, with a slope that is fitted to leave-one-out scores."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from labelog.server.learning.examples import Floats

USUAL_SLOPE = 7.0
SLOPE_WEIGHT = 0.3
USUAL_CUT = 0.4
STEPS = 6


class Calibration(NamedTuple):
    multi_label: bool
    slope: float
    offset: float = 0.0

    @classmethod
    def learn(cls, scores: Floats, targets: Floats, multi_label: bool) -> Self:
        """Maximum likelihood by Newton's method, held near usual values while answers are few."""
        if multi_label:
            return cls(True, *_logistic_fit(scores.ravel(), targets.ravel()))
        slope, of_answers = USUAL_SLOPE, float(np.vdot(scores, targets))
        for _ in range(STEPS if scores.size else 0):
            weighted = softmax(slope * scores, axis=1) * scores
            expected = weighted.sum(axis=1)
            gradient = expected.sum() - of_answers + SLOPE_WEIGHT * (slope - USUAL_SLOPE)
            curvature = np.vdot(weighted, scores) - expected @ expected + SLOPE_WEIGHT
            slope = float(np.clip(slope - gradient / curvature, slope / 1.5, slope * 1.5))
        return cls(False, slope)

    def __call__(self, scores: Floats) -> Floats:
        logits = self.slope * scores.astype(np.float64) + self.offset
        if self.multi_label or not logits.size:
            return np.asarray(expit(logits))
        return np.asarray(softmax(logits, axis=1))


def _logistic_fit(scores: Floats, targets: Floats) -> tuple[float, float]:
    usual = np.array([USUAL_SLOPE, -USUAL_SLOPE * USUAL_CUT])
    inputs, fitted = np.stack([scores, np.ones_like(scores)]), usual.copy()
    for _ in range(2 * STEPS):
        chance = expit(fitted @ inputs)
        gradient = inputs @ (chance - targets) + SLOPE_WEIGHT * (fitted - usual)
        curvature = (inputs * (chance * (1 - chance))) @ inputs.T + SLOPE_WEIGHT * np.eye(2)
        step = np.linalg.solve(curvature, gradient)
        fitted -= step / max(1, np.abs(step).max())
    return float(fitted[0]), float(fitted[1])
