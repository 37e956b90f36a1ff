"""A doubt is the model's probability that its prediction is wrong. Answers recalibrate it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.server.learning.examples import Floats

Levels = NDArray[np.uint8]
LEVELS = 48
LOWEST_LOGIT, LOGIT_STEP = -9.0, 0.3
LOGITS = LOWEST_LOGIT + LOGIT_STEP * np.arange(LEVELS)
DOUBTS = 1 / (1 + np.exp(-LOGITS))

SHIFT_SD, LOG_SLOPE_SD = 0.6, 0.2
FLOORS = {0.0: 0.7, 0.005: 0.15, 0.02: 0.08, 0.05: 0.04, 0.12: 0.02, 0.3: 0.01}
"""The share of errors that the model is blind to, such as an unseen class, with its prior."""


def doubts_of(probabilities: Floats, multi_label: bool = False) -> Floats:
    """For multi-label, a prediction is right only if its whole set of labels is."""
    if multi_label:
        return np.asarray(1 - np.maximum(probabilities, 1 - probabilities).prod(axis=1))
    return np.asarray(1 - probabilities.max(axis=1, initial=0))


def levels_of(doubts: Any) -> Levels:
    """Doubts rounded on the logit scale, to a byte each."""
    doubts = np.clip(np.asarray(doubts, np.float64), 1e-9, 1 - 1e-9)
    steps = (np.log(doubts / (1 - doubts)) - LOWEST_LOGIT) / LOGIT_STEP
    return np.asarray(np.rint(steps).clip(0, LEVELS - 1), np.uint8)


def histogram(levels: Any, weights: Any = None) -> Floats:
    return np.bincount(np.asarray(levels, np.intp), weights, LEVELS).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Evidence:
    """How many predictions at each level turned out right, and how many wrong."""

    right: Floats
    wrong: Floats

    @classmethod
    def of(cls, levels: Any = (), wrong: Any = ()) -> "Evidence":
        """The predictions must have been made without these answers."""
        errors = histogram(levels, np.asarray(wrong, np.float64))
        return cls(histogram(levels) - errors, errors)

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.right + other.right, self.wrong + other.wrong)

    def error_rates(self) -> Floats:
        """For each level: the posterior mean of Platt scaling with a floor."""
        log_posterior = _LOG_PRIOR + _LOG_WRONG @ self.wrong + _LOG_RIGHT @ self.right
        posterior = np.exp(log_posterior - log_posterior.max())
        return np.asarray(posterior @ _CURVES / posterior.sum())


def estimate_accuracy(levels: Levels, evidence: Evidence) -> float:
    """The share of these predictions that is right. An estimate, never a guarantee."""
    return 1 - float(evidence.error_rates()[levels].sum()) / max(len(levels), 1)


def _calibration_curves() -> tuple[Floats, Floats]:
    grid = np.meshgrid(np.linspace(-4, 4, 41), np.linspace(-0.9, 0.9, 13), range(len(FLOORS)))
    shift, log_slope, which = (axis.reshape(-1, 1) for axis in grid)
    floor, floor_prior = np.array(list(FLOORS.items())).T[:, which]
    curves = floor + (1 - floor) / (1 + np.exp(-shift - np.exp(log_slope) * LOGITS))
    # Student's t with 4 degrees of freedom: most models are about right, and a few are far off.
    distance = (shift / SHIFT_SD) ** 2 + (log_slope / LOG_SLOPE_SD) ** 2
    return curves, np.ravel(np.log(floor_prior) - 3 * np.log1p(distance / 4))


_CURVES, _LOG_PRIOR = _calibration_curves()
_LOG_WRONG, _LOG_RIGHT = np.log(_CURVES), np.log1p(-_CURVES)
