"""Offsets: a number per class, added to the probabilities so that the argmax raises macro-F1.

With the other offsets fixed, macro-F1 is a step function of one offset, and one sort gives all of
its steps. So each move of the search is exact, where a random move mostly changes nothing.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import macro_f1
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.reserve import shuffle_keys

MOVES = 1500
FOLDS = 5


def search_offsets(probabilities: Floats, y: Any, *, moves: int = MOVES, seed: int = 0) -> Floats:
    """The offsets with the best macro-F1 found on these rows, whose true columns are `y`.

    It climbs from zero, then shakes the best offsets and climbs again until `moves` are spent.
    """
    rng = np.random.default_rng(seed)
    search = _Search(probabilities, np.asarray(y))
    best = np.zeros(probabilities.shape[1])
    if len(best) < 2 or not len(y):
        return best
    best_score = search.climb(best, rng)
    while search.moves < moves and best_score < 1:
        offsets = best.copy()
        shaken = rng.choice(len(best), rng.choice([2, len(best)]), replace=False)
        offsets[shaken] += rng.normal(size=len(shaken)) * rng.choice([0.05, 0.2, 0.5])
        if (score := search.climb(offsets, rng, first=shaken)) > best_score:
            best, best_score = offsets, score
    return np.asarray(best - best.mean())


def helpful_offsets(probabilities: Floats, y: Any, *, seed: int = 0) -> Floats:
    """Searched offsets if the search is shown to help on rows that it never saw; otherwise zeros.

    Shown means that it wins in 95% of the resamples of its cross-validated decisions.
    """
    y, classes = np.asarray(y), probabilities.shape[1]
    folds, plain = _folds(y, seed), probabilities.argmax(axis=1)
    shifted = plain.copy()
    for out in (folds == fold for fold in range(FOLDS)):
        offsets = search_offsets(probabilities[~out], y[~out], moves=0, seed=seed)
        shifted[out] = (probabilities[out] + offsets).argmax(axis=1)
    rng = np.random.default_rng(seed)
    wins = [
        macro_f1(y[rows], shifted[rows], classes) > macro_f1(y[rows], plain[rows], classes)
        for rows in (rng.choice(len(y), len(y)) for _ in range(200))
    ]
    shown = np.mean(wins) >= 0.95
    return search_offsets(probabilities, y, seed=seed) if shown else np.zeros(classes)


def cross_validated_offsets(learner: ActiveLearner, groups: Any = None) -> Floats | None:
    """`helpful_offsets` on the training rows, each predicted by a model that did not train on it.

    Rows with the same number in `groups` are held out together. None for a multi-label question.
    """
    data, rows = learner.dataset, learner.dataset.get_train_indices()
    if data.multi_label or len(data.classes) < 2 or len(rows) < FOLDS:
        return None
    model, probabilities = learner.predictor.estimator, None
    if groups is None and isinstance(model, DatasetModel):
        probabilities = model.held_out_proba()
    if probabilities is None:
        probabilities = _cross_validate(learner.model, data, groups)
    return helpful_offsets(probabilities, data.y[rows], seed=learner.seed)


class WithOffsets(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Any classifier, with `helpful_offsets` added in `predict`. Its probabilities are kept."""

    def __init__(self, estimator: Any, random_state: int = 0) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, indices = np.unique(y, return_inverse=True)
        data = Dataset.from_mask(X, indices, classes=list(self.classes_), seed=self.random_state)
        learner = ActiveLearner(clone(self.estimator), data, None, seed=self.random_state)
        self.estimator_ = learner.predictor
        self.offsets_ = cross_validated_offsets(learner)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> Any:
        offsets = 0 if self.offsets_ is None else self.offsets_
        return self.classes_[(self.predict_proba(X) + offsets).argmax(axis=1)]


def _cross_validate(model: Any, data: Dataset, groups: Any) -> Floats:
    rows = data.get_train_indices()
    if groups is None:
        folds = _folds(data.y[rows], data.seed)
    else:
        folds = (shuffle_keys(np.asarray(groups)[rows], data.seed, "fold") % FOLDS).astype(np.int64)
    probabilities = np.empty((len(rows), len(data.classes)))
    for fold in np.unique(folds):
        fitted = Predictor(clone(model), data).train(data, rows[folds != fold])
        probabilities[folds == fold] = fitted.predict_proba(data.rows(rows[folds == fold]))
    return probabilities


def _folds(y: Any, seed: int) -> Indices:
    """Deals the rows of each class to the folds in turn."""
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    return np.argsort(order) % FOLDS


class _Search:
    def __init__(self, probabilities: Floats, y: Indices) -> None:
        self.columns = np.ascontiguousarray(probabilities.T, dtype=np.float64)
        self.y = y
        self.true = np.bincount(y, minlength=len(self.columns))
        self.moves = 0

    def climb(self, offsets: Floats, rng: np.random.Generator, first: Any = ()) -> float:
        """Moves one offset at a time, in place, until none can gain; `first` were just moved."""
        classes = len(offsets)
        score = macro_f1(self.y, (self.columns + offsets[:, None]).argmax(axis=0), classes)
        order = sorted(rng.permutation(classes), key=lambda column: column in first)
        turn = settled = 0
        while settled < classes:
            column = order[turn % classes]
            offset, best = self._best_offset(offsets, column)
            turn, settled = turn + 1, settled + 1
            if best > score + 1e-12:
                offsets[column], score, settled = offset, best, 1
        self.moves += turn
        return score

    def _best_offset(self, offsets: Floats, column: int) -> tuple[float, float]:
        """As this offset rises, the rows leave their best other class for it one by one."""
        others = self.columns + offsets[:, None]
        others[column] = -np.inf
        steps = others.max(axis=0) - self.columns[column]
        order = np.argsort(steps)
        steps, y, rival = steps[order], self.y[order], others.argmax(axis=0)[order]

        # What the rival class holds just before each row leaves it: this row and the later ones.
        by_rival = np.argsort(rival.astype(np.uint16), kind="stable")
        said = np.bincount(rival, minlength=len(offsets))
        ends = np.cumsum(said)[rival[by_rival]]
        right = y == rival
        right_before = np.concatenate([[0], np.cumsum(right[by_rival])])
        hits, both = np.empty((2, len(y)))
        hits[by_rival] = right_before[ends] - right_before[:-1]
        both[by_rival] = self.true[rival[by_rival]] + ends - np.arange(len(y))

        at_start = self.true + said
        start = (np.bincount(y[right], minlength=len(offsets)) / at_start.clip(min=1)).sum()
        change = (hits - right) / np.maximum(both - 1, 1) - hits / both
        own = np.cumsum(y == column) / (self.true[column] + np.arange(1, len(y) + 1))
        present = np.count_nonzero(at_start)
        counted = present + (not self.true[column]) - np.cumsum(both == 1)
        scores = np.concatenate([[start / present], (start + np.cumsum(change) + own) / counted])

        edges = np.concatenate([[steps[0] - 0.01], steps, [steps[-1] + 0.01]])
        scores[np.diff(edges) < 1e-9] = -1  # Rows that tie cannot be parted.
        best = scores.argmax()
        return (edges[best] + edges[best + 1]) / 2, 2 * float(scores[best])
