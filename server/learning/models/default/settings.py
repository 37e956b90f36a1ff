"""Each version of the default model, as a record of settings. docs/learner.md has the equations.

A released version never changes, so that the iterations that it recorded keep rebuilding.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    transductive: bool = False
    """Whether predictions smooth each item over the pool's graph, which no file can hold."""
    # The kernel. Where there are evidence steps, the weights and noise are their priors' modes.
    gamma: float = 2.0
    word_weight: float = 0.4
    opening_weight: float = 0.12
    judgment_weight: float = 0.25
    noise: float = 0.1
    evidence_steps: int = 4
    evidence_rows: int = 300
    evidence_shrinkage: float = 2.0
    # Smoothing over the k-nearest-neighbor graph of a sample of the pool
    graph_rows: int = 4000
    neighbors: int = 20
    graph_word_weight: float = 0.7
    hub_penalty: float = 0.0
    smoothing: float = 0.7
    hops: int = 3
    # The prior mean: from the labels' names, and by self-training on the pool
    prior_rows: int = 1000
    name_slope: float = 8.0
    name_smoothing: float = 0.55
    name_word_weight: float = 0.3
    name_shrinkage: float = 0.3
    accepted_word_lift: float = 0.3
    self_training_weight: float = 0.5
    self_training_slope: float = 12.0
    self_training_ridge: float = 2.0
    self_training_word_weight: float = 0.2
    pseudo_label_slope: float = 4.0
    pseudo_label_smoothing: float = 0.4
    # The basis. Past `exact_limit` answers the regression is solved in weight space.
    centers: int = 2000
    exact_limit: int = 4000
    basis_rows: int = 4000
    features: int = 6000
    basis_word_weight: float = 0.0
    basis_noise: float = 0.0
    """With the one above, what a transductive model uses there in place of the kernel's own."""
    # Calibration: the Gaussian prior on the softmax's slope, and the offsets for skewed classes
    slope: float = 1.7
    slope_precision: float = 10.0
    calibration_rows: int = 600
    balance: float = 0.3
    balance_onset: float = 3000.0


VERSIONS = {
    1: Settings(
        transductive=True,
        opening_weight=0.0,
        judgment_weight=0.0,
        evidence_steps=0,
        graph_rows=8000,
        neighbors=12,
        hub_penalty=0.5,
        name_slope=9.0,
        name_smoothing=0.35,
        name_shrinkage=0.15,
        self_training_weight=0.0,
        centers=1200,
        exact_limit=2500,
        features=3400,
        basis_word_weight=0.075,
        basis_noise=0.15,
        slope=2.1,
        slope_precision=20.0,
        balance=0.6,
        balance_onset=0.0,
    ),
    2: Settings(),
}
