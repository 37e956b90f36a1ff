"""The default selector: greedy reduction of the posterior variance, weighted by uncertainty."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import linalg

from labelog.server.learning.adapters import estimator_of
from labelog.server.learning.dataset import SKIPPED
from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.default.points import as_examples
from labelog.server.learning.selectors.base import Selector, margins, top
from labelog.server.learning.text.junk import is_junk

SHORTLIST = 500
"""Candidates whose covariance is worked out; fewer as the answers, and so its cost, grow."""
MAX_GREEDY_PICKS = 100
OPENING = 4
"""Answers per class over which the aim moves from covering the pool to rare classes' borders."""
OWN_SHARE = 0.25
"""How much an item counts for its own sake, once the opening is over."""
SKIPS_READ = 120
LAST_RESORT = 1e-9

_is_junk = lru_cache(maxsize=10_000)(is_junk)


class DefaultSelector(Selector):
    """Reads the default model as a Gaussian process, to see how far each answer would reach."""

    reason = "torn between two labels"
    _stand_in: DefaultModel | None = None
    _ranked: tuple[Floats, Floats] | None = None

    def select(self, model: Any, data: Any, n: int) -> Indices:
        probabilities, items = np.asarray(model.predict_proba(data)), as_examples(data)
        guide, self.reasons = self._guide(model), None
        # Where there are no texts, every item is junk alike, which changes no rank.
        appeal = np.where([_is_junk(text[:400]) for text in items.texts], LAST_RESORT, 1.0)
        if guide is None or not n or not len(items):
            return top(appeal * (1.01 - margins(probabilities, self.multi_label)), n)
        appeal /= appeal.max()
        progress = min(guide.n_answers_ / max(OPENING * len(guide.classes_), 40), 1)
        weights = self.stands_for if len(self.stands_for) == len(items) else np.ones(len(items))
        uncertainty = _uncertainty(probabilities, weights, guide, progress)
        self._ranked = probabilities, appeal * uncertainty
        # Priority sampling (Duffield et al., 2007); `at_stake` is its estimator's weight.
        drawn = top(appeal * uncertainty / self.random.random(len(uncertainty)), len(uncertainty))
        size = max(min(SHORTLIST, 200_000 // max(guide.n_answers_, 1)), 2 * MAX_GREEDY_PICKS)
        short = drawn[:size]
        appeal = appeal[short] * self._answer_chance(guide, items[short]) ** 3
        at_stake = np.maximum(uncertainty[short], uncertainty.sum() / len(short))
        covariance = guide.covariance(items[short])
        unknown = covariance.diagonal().copy()
        own = OWN_SHARE * progress * uncertainty[short]
        gains = appeal * at_stake, own, appeal * np.sqrt(uncertainty[short])
        picks = _greedy(covariance, guide.noise_, *gains, n)
        torn = margins(probabilities[short[picks]], guide.multi_label_) < 0.25
        chosen = np.concatenate([short[picks], drawn[size:]])[:n]
        self.reasons = [
            _reason(guide.n_answers_, *state)
            for state in zip(appeal[picks], unknown[picks], torn, strict=True)
        ] + [self.reason] * (len(chosen) - len(picks))
        return chosen

    def priority(self, probabilities: Floats) -> Floats:
        """Which candidates are worth keeping for the next round."""
        if self._ranked is not None and self._ranked[0] is probabilities:
            return self._ranked[1]
        return super().priority(probabilities)

    def _guide(self, model: Any) -> DefaultModel | None:
        """The model itself, or beside any other model a default one, for its kernel."""
        estimator, dataset = estimator_of(model), self._dataset
        if isinstance(estimator, DefaultModel) and estimator.is_fitted:
            return estimator
        if dataset is None:
            return None
        rows = dataset.get_train_indices()
        self._stand_in = self._stand_in or DefaultModel()
        self._stand_in.prepare(dataset)
        return self._stand_in.fit(dataset.rows(rows), dataset.targets(rows))

    def _answer_chance(self, guide: DefaultModel, items: Examples) -> Floats:
        """How likely each item is to be answered, by a pessimistic ridge fit to the skips."""
        dataset = self._dataset
        if dataset is None or not len(skipped := np.flatnonzero(dataset.y == SKIPPED)):
            return np.ones(len(items))
        skipped, answered = (
            rows[:: len(rows) // SKIPS_READ + 1] for rows in (skipped, dataset.get_train_indices())
        )
        asked = dataset.rows(np.concatenate([skipped, answered]))
        was_skipped = np.repeat([1.0, 0.0], [len(skipped), len(answered)])
        among = guide.likeness(asked, asked) + 3 * guide.noise_ * np.eye(len(was_skipped))
        weights = linalg.solve(among, was_skipped, assume_a="pos")
        return np.asarray(np.clip(1 - 1.5 * guide.likeness(items, asked) @ weights, 0.01, 1))


def _uncertainty(
    probabilities: Floats, weights: Floats, guide: DefaultModel, progress: float
) -> Floats:
    """How much macro-F1 hangs on each item: more on a close call, or between small classes."""
    if guide.multi_label_:
        return np.asarray((probabilities * (1 - probabilities)).sum(axis=1) + 1e-6)
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities))
    rows, others = np.arange(len(probabilities)), probabilities.copy()
    first = probabilities.argmax(axis=1)
    others[rows, first] = -1
    second = others.argmax(axis=1)
    close = (probabilities[rows, second] / probabilities[rows, first]) ** 0.8
    # At first even a sure guess may be wrong, until the answers have borne the names out.
    evidence = guide.n_answers_ + probabilities.shape[1]  # among many labels, a few hits suffice
    floor = (1 - progress) * (0.6 - 0.5 * min(guide.name_weight_, evidence / 30, 1)) + 1e-6
    smallness = 1 / (np.bincount(first, weights, probabilities.shape[1]) + 1 + weights.max())
    return np.asarray((close + floor) * (smallness[first] + smallness[second]) ** progress)


def _greedy(
    covariance: Floats, noise: float, weights: Floats, own: Floats, appeal: Floats, n: int
) -> Indices:
    """Each pick most reduces the weighted variance of the items, given the picks before it."""
    picks: list[int] = []
    weights = weights.astype(np.float32)
    for _ in range(min(n, len(weights), MAX_GREEDY_PICKS)):
        variance = covariance.diagonal() + noise
        # The third power favors an item's close neighbors, whose labels it really decides.
        reach = covariance * covariance
        reach *= np.maximum(covariance, 0)
        itself = reach.diagonal() * own
        np.fill_diagonal(reach, 0)
        gain = (reach @ weights + itself + 1e-9) / variance**1.5 * appeal
        gain[picks] = -1
        picks.append(pick := int(gain.argmax()))
        covariance -= np.outer(covariance[pick], covariance[pick] / variance[pick])
    others = top(appeal, len(appeal))
    return np.concatenate([picks, others[~np.isin(others, picks)]])[:n]


def _reason(answers: int, appeal: float, unknown: float, torn: bool) -> str:
    if appeal <= LAST_RESORT:
        return "looks like junk, but little else is left"
    if not answers:
        return "typical of many items"
    if unknown > 1.1:
        return "unlike anything labeled so far"
    return "torn between two labels" if torn else "settles many similar items"
