"""The chance that each answer is a mistake, and stretches of answers that look random.

Each answer is scored by models that never saw it. The scores are calibrated on the answers
themselves, as a mixture of careful answers and mistakes, so an item that is merely hard is no
suspect: the other answers must speak clearly against it.
"""

from copy import copy
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, special

from labelog.server.learning import registry
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.grouping import centered, with_vectors
from labelog.server.learning.loop import ActiveLearner

FOLDS, MOST_CROSS_VALIDATED = 5, 1000
PENALTY = 3.0
NEIGHBORS, GAMMA = 30, 10.0
MOST_VOTERS = 20_000
MISTAKE_RATES = (0.05, 0.075, 0.1, 0.15, 0.2, 0.3)
LIKELY, POSSIBLE = 0.25, 0.1
SHORT_LIST = 0.07
"""Possible mistakes are listed only while the list is under this share of the answers, or
not much longer than the number of mistakes to expect."""
SHORTEST_STRETCH = 10
_SLOPES = np.geomspace(0.1, 8, 20)
_CALIBRATION_ROWS = 3000
_MARGIN = 0.02
_BLOCK = 1000


class Assessment(NamedTuple):
    rows: Indices
    """The training rows."""
    chance: Floats
    """That the row's answer is a mistake."""
    favored: Flags
    """Per row and class: the answer that the others speak for."""
    randomness: Floats
    """The log likelihood ratio of a careless answer to a careful one."""


def assess(dataset: Dataset, model: Any = None) -> Assessment:
    """A default `model` that has seen this pool saves reading it again. It is refitted."""
    rows, classes = dataset.get_train_indices(), len(dataset.classes)
    given = dataset.targets(rows)
    marks = given.astype(bool) if dataset.multi_label else given[:, None] == np.arange(classes)
    if len(rows) < FOLDS or classes < 2 - dataset.multi_label:
        return Assessment(rows, np.zeros(len(rows)), marks, np.zeros(len(rows)))
    if len(rows) <= MOST_CROSS_VALIDATED:
        model = registry.make_model("default", seed=dataset.seed) if model is None else model
        support = _cross_validated(dataset, rows, model).clip(1e-6, 1 - 1e-6)
    else:
        support = _left_out(dataset, rows, marks)
    logits = special.logit(support) if dataset.multi_label else np.log(support)
    some = slice(0, None, len(rows) // _CALIBRATION_ROWS + 1)
    fits = {x: _likelihoods(x * logits[some], marks[some], dataset.multi_label) for x in _SLOPES}
    slope, rate = max(
        product(fits, MISTAKE_RATES),
        key=lambda pair: np.log(np.dot([1 - pair[1], pair[1]], fits[pair[0]])).sum(),
    )
    careful, mistaken = _likelihoods(slope * logits, marks, dataset.multi_label)
    either = (1 - rate) * careful + rate * mistaken
    best = logits.argmax(axis=1)[:, None] == np.arange(classes)
    favored, careless = (logits > 0, mistaken) if dataset.multi_label else (best, 1 / classes)
    chance = rate * mistaken / either * (favored != marks).any(axis=1)
    return Assessment(rows, chance, favored, np.log(careless / either))


def doubted(assessment: Assessment) -> Indices:
    """The places in it that are worth a second look, the likeliest mistake first."""
    order = np.argsort(-assessment.chance, kind="stable")
    is_short = np.arange(len(order)) < max(SHORT_LIST * len(order), 1.75 * assessment.chance.sum())
    return order[assessment.chance[order] >= np.where(is_short, POSSIBLE, LIKELY)]


def random_stretches(randomness: Floats) -> list[range]:
    """Runs of one person's answers, in the order given, by Page's CUSUM test.

    The threshold grows with the log of their number, which keeps false alarms as rare.
    """
    ratios, found = randomness.copy(), list[range]()
    while len(ratios):
        sums = np.concatenate([[0], np.cumsum(ratios)])
        stop = int((sums - np.minimum.accumulate(sums)).argmax())
        start = int(sums[: stop + 1].argmin())
        if sums[stop] - sums[start] < np.log(len(ratios)) + 1:
            break
        found += [range(start, stop)] * (stop - start >= SHORTEST_STRETCH)
        ratios[start:stop] = -np.abs(randomness).sum()
    return sorted(found, key=lambda stretch: stretch.start)


def _likelihoods(logits: Floats, marks: Flags, multi_label: bool) -> tuple[Floats, Floats]:
    """Of each answer if it is right, and if it is another class or has one label flipped."""
    if multi_label:
        own = special.expit(np.where(marks, logits, -logits).astype(float)).clip(1e-6, 1 - 1e-6)
        whole = own.prod(axis=1).clip(min=1e-200)
        return whole, whole * ((1 - own) / own).mean(axis=1)
    own = special.softmax(logits.astype(float), axis=1)[marks].clip(1e-9, 1 - 1e-9)
    return own, (1 - own) / (marks.shape[1] - 1)


def _cross_validated(dataset: Dataset, rows: Indices, model: Any) -> Floats:
    """By the default model, which has the labels' names and the pool to go by as well."""
    fold = copy(dataset)
    order = np.random.default_rng(dataset.seed).permutation(len(rows))
    probabilities = np.empty((len(rows), len(dataset.classes)))
    for places in np.array_split(order, FOLDS):
        fold.withheld = ~np.isin(np.arange(len(dataset)), np.delete(rows, places))
        learner = ActiveLearner(model, fold, None, seed=dataset.seed).fit()
        probabilities[places] = learner.predict_proba(dataset.rows(rows[places]))
    return probabilities


def _left_out(dataset: Dataset, rows: Indices, marks: Flags) -> Floats:
    """Among many answers, ridge regression and a vote of neighbors are quicker and as good."""
    features = centered(with_vectors(dataset.rows(rows), dataset.seed).vectors)
    targets = marks.astype(np.float32)
    support = (_ridge(features, targets) + _neighbors(features, targets, dataset.seed)) / 2
    # Regression strays past 0 and 1, and how far still tells a hard item from a mistake.
    return np.asarray((support + _MARGIN).clip(_MARGIN / 10, 1) / (1 + _MARGIN))


def _ridge(features: Floats, marks: Floats) -> Floats:
    shares = marks.mean(axis=0)
    gram = features.T @ features + PENALTY * np.eye(features.shape[1], dtype=np.float32)
    white = linalg.solve_triangular(linalg.cholesky(gram, lower=True), features.T, lower=True).T
    leverage, centered = np.einsum("ij,ij->i", white, white)[:, None], marks - shares
    return np.asarray(
        shares + (white @ (white.T @ centered) - leverage * centered) / (1 - leverage)
    )


def _neighbors(features: Floats, marks: Floats, seed: int) -> Floats:
    voters = np.random.default_rng(seed).permutation(len(features))[:MOST_VOTERS]
    count, theirs, votes = min(NEIGHBORS, len(voters) - 1), features[voters], np.empty_like(marks)
    for start in range(0, len(features), _BLOCK):
        cosines = features[start : start + _BLOCK] @ theirs.T
        own = np.flatnonzero((voters >= start) & (voters < start + _BLOCK))
        cosines[voters[own] - start, own] = -np.inf
        nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
        weights = special.softmax(GAMMA * np.take_along_axis(cosines, nearest, 1), axis=1)
        votes[start : start + _BLOCK] = (weights[:, None] @ marks[voters[nearest]])[:, 0]
    return votes
