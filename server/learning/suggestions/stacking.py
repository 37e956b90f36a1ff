"""Stacking (Wolpert, 1992): a logit over the model, the suggestions and their spread.

The weights are the MAP estimate under a Gaussian prior, from leave-one-out predictions of the
answers. It conditions on all that selection looks at, so picking hard items does not bias it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_softmax, logit, softmax

from labelog.server.learning.examples import Flags, Floats

_FLOOR = 1e-4


class Normal(NamedTuple):
    mean: float
    deviation: float


@dataclass(frozen=True)
class Priors:
    """Recorded iterations rebuild with these, so a change needs a new version of the model."""

    model: Normal = Normal(0.6, 0.2)
    model_where_suggested: Normal = Normal(-0.1, 0.15)
    spread: Normal = Normal(0.5, 0.2)
    spread_where_suggested: Normal = Normal(-0.15, 0.15)
    suggestion: Normal = Normal(2.0, 0.7)
    surprise: Normal = Normal(1.5, 0.5)
    """A suggestion that its spread foresaw adds less, or the source would be heard twice."""
    confidence: Normal = Normal(2.0, 1.0)
    omission: Normal = Normal(-1.5, 0.8)
    """With several labels an item: the source saw the item, and left this label out."""
    per_label: float = 0.7
    """The deviation, about 0, of each weight that belongs to a label or a pair of labels."""


class Opinion(NamedTuple):
    """One source's evidence on some rows."""

    covered: Flags
    marks: Flags
    confidence: Floats
    """Its rank among the source's confidences, from -0.5 to 0.5; 0 where there is none."""
    spread: Floats


class Stack:
    def __init__(self, multi_label: bool, priors: Priors = Priors()) -> None:
        self._multi_label, self._priors = multi_label, priors

    def fit(self, held_out: Floats, opinions: Sequence[Opinion], targets: Flags) -> "Stack":
        # A source has a weight for each pair of a label that it said and one that was true.
        own_label = sparse.eye_array(targets.shape[1])
        self._pairs = [
            (own_label if self._multi_label else own_label + _pairs(each.marks, targets)).tocoo()
            for each in opinions
        ]
        features, priors = self._features(held_out, opinions)
        by_label = self._by_label(opinions)
        mean, deviation = np.array(priors + [(0, self._priors.per_label)] * by_label.shape[1]).T

        def loss(standardized: Floats) -> tuple[float, Floats]:
            logits = _logits(features, by_label, mean + deviation * standardized)
            value, errors = self._log_loss(logits.reshape(targets.shape), targets)
            gradient = np.concatenate([features @ errors.ravel(), by_label.T @ errors.ravel()])
            penalty = float(standardized @ standardized) / 2
            return value + penalty, deviation * gradient + standardized

        options = {"ftol": 1e-12, "gtol": 1e-5}
        best = optimize.minimize(loss, 0 * mean, jac=True, method="L-BFGS-B", options=options)
        self.weights: Floats = mean + deviation * best.x
        return self

    def predict_proba(self, model: Floats, opinions: Sequence[Opinion]) -> Floats:
        features, _ = self._features(model, opinions)
        logits = _logits(features, self._by_label(opinions), self.weights).reshape(model.shape)
        return np.asarray(expit(logits) if self._multi_label else softmax(logits, axis=1))

    def _features(self, model: Floats, opinions: Sequence[Opinion]) -> tuple[Floats, list[Normal]]:
        """A row of values for each weight that the labels share, and its prior."""
        priors, count = self._priors, sum(each.covered[:, None] for each in opinions)
        # Sources tend to err together, so those that cover an item start with one voice in all.
        share, own = 1 / np.maximum(count, 1), self._log_odds(model)
        terms = [(own, priors.model), (own * (share * count), priors.model_where_suggested)]
        for each in opinions:
            spread, voice = self._log_odds(each.spread), share * each.covered[:, None]
            said = each.marks * voice
            terms += [
                (spread / len(opinions), priors.spread),
                (spread * voice, priors.spread_where_suggested),
                (said, priors.suggestion),
                (said * (0.5 - each.spread), priors.surprise),
                (said * each.confidence[:, None], priors.confidence),
            ]
            if self._multi_label:
                terms.append((~each.marks * voice, priors.omission))
        return np.array([values.ravel() for values, _ in terms]), [prior for _, prior in terms]

    def _by_label(self, opinions: Sequence[Opinion]) -> sparse.csr_array:
        """A column for each weight of a pair, and a row for each cell of the logits."""
        blocks = []
        for each, pairs in zip(opinions, self._pairs, strict=True):
            rows, classes = each.marks.shape
            said = sparse.csc_array(each.marks)[:, pairs.row].tocoo()
            cells = said.row * classes + pairs.col[said.col], said.col
            blocks.append(sparse.coo_array((np.ones(said.nnz), cells), (rows * classes, pairs.nnz)))
        return sparse.hstack(blocks, format="csr")

    def _log_odds(self, probabilities: Floats) -> Floats:
        clipped = np.clip(probabilities.astype(np.float64), _FLOOR, 1 - _FLOOR)
        return np.asarray(logit(clipped) if self._multi_label else np.log(clipped))

    def _log_loss(self, logits: Floats, targets: Flags) -> tuple[float, Floats]:
        """With its gradient."""
        if self._multi_label:
            return np.logaddexp(0, logits).sum() - logits[targets].sum(), expit(logits) - targets
        logs = log_softmax(logits, axis=1)
        return -logs[targets].sum(), np.exp(logs) - targets


def _pairs(said: Flags, true: Flags) -> sparse.csr_array:
    return sparse.csr_array(said.T, dtype=np.float32) @ sparse.csr_array(true, dtype=np.float32)


def _logits(features: Floats, by_label: sparse.csr_array, weights: Floats) -> Floats:
    return np.asarray(weights[: len(features)] @ features + by_label @ weights[len(features) :])
