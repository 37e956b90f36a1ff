"""Each version of the default model, as a record of settings. docs/learner.md has the equations.

A released version never changes, so that the iterations that it recorded keep rebuilding.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # The kernel
    gamma: float = 2.0
    word_weight: float = 0.4
    noise: float = 0.1
    # Smoothing over the pool's k-nearest-neighbor graph
    neighbors: int = 12
    graph_word_weight: float = 0.7
    hub_penalty: float = 0.5
    smoothing: float = 0.7
    hops: int = 3
    # The prior mean, from the labels' names
    name_slope: float = 9.0
    name_smoothing: float = 0.35
    name_word_weight: float = 0.3
    name_shrinkage: float = 0.15
    accepted_word_lift: float = 0.3
    # Ridge regression on a fixed basis, which takes over past `exact_limit` answers
    exact_limit: int = 2500
    basis_rows: int = 4000
    centers: int = 1200
    features: int = 3400
    basis_word_weight: float = 0.075
    basis_noise: float = 0.15
    balance: float = 0.6
    # Calibration: the Gaussian prior on the softmax's slope
    slope: float = 2.1
    slope_precision: float = 20.0
    calibration_rows: int = 600


VERSIONS = {1: Settings()}
