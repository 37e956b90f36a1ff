"""The default selector: it asks what will settle the most doubt about other items."""

from typing import Any

import numpy as np
from scipy import linalg

from labelog.server.learning.dataset import SKIPPED
from labelog.server.learning.default_model import DefaultModel
from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.junk import is_junk
from labelog.server.learning.kernel.points import NOISE, as_examples
from labelog.server.learning.selectors.base import Selector, margins, top

SHORTLIST = 500
MAX_GREEDY_PICKS = 100
SKIPS_READ = 120
LAST_RESORT = 1e-9
DOUBT = 0.8
OWN = 0.5
RARE = 0.0
SELF = 0.0
SEEK = 0
SEEK_FLOOR = 1.0


class DefaultSelector(Selector):
    """Reads the default model as a Gaussian process, to see how far each answer would reach."""

    reason = "torn between two labels"
    _stand_in: DefaultModel | None = None

    def select(self, model: Any, data: Any, n: int) -> Indices:
        probabilities, items = np.asarray(model.predict_proba(data)), as_examples(data)
        doubt, guide = self.priority(probabilities), self._guide(model)
        appeal = np.where([is_junk(text) for text in items.texts], LAST_RESORT, 1.0)
        if guide is None or not n or not len(items):
            self.reasons = None
            return top(appeal * doubt, n)
        # A sample that favors doubt, in which each item stands for those that were passed over.
        ranked = top(appeal * doubt / self.random.random(len(doubt)), len(doubt))
        size = max(min(SHORTLIST, 250_000 // max(guide.n_answers_, 1)), 2 * MAX_GREEDY_PICKS)
        short, rest = ranked[:size], ranked[size:]
        covariance = guide.covariance(items[short])
        unfamiliar = covariance.diagonal() > 0.7
        wanted = appeal[short] * self._not_skipped(guide, items[short]) ** 3
        weights = wanted * np.maximum(doubt[short], doubt.sum() / len(short))
        picks = _greedy(covariance, weights, wanted * doubt[short] ** OWN, n, wanted * doubt[short])
        torn = margins(probabilities[short], self.multi_label) < 0.2
        reasons = {
            short[pick]: _reason(guide.n_answers_, unfamiliar[pick], torn[pick]) for pick in picks
        }
        sought = self._first_examples(probabilities * appeal[:, None], n)
        chosen = list(dict.fromkeys([*sought, *short[picks].tolist(), *rest[:n].tolist()]))[:n]
        self.reasons = [(reasons | sought).get(row, self.reason) for row in chosen]
        return np.array(chosen, dtype=np.int64)

    def priority(self, probabilities: Floats) -> Floats:
        """How much each item's answer is in doubt."""
        if self.multi_label:
            return np.asarray((probabilities * (1 - probabilities)).sum(axis=1) + 1e-6)
        if probabilities.shape[1] < 2:
            return np.ones(len(probabilities))
        rows, others = np.arange(len(probabilities)), probabilities.copy()
        first = probabilities.argmax(axis=1)
        others[rows, first] = -1
        second = others.argmax(axis=1)
        odds = probabilities[rows, second] / probabilities[rows, first]
        sizes = np.bincount(first, minlength=probabilities.shape[1]) + 2.0
        return np.asarray((odds**DOUBT + 1e-6) * (1 / sizes[first] + 1 / sizes[second]) ** RARE)

    def _first_examples(self, probabilities: Floats, n: int) -> dict[int, str]:
        if self._dataset is None or not SEEK:
            return {}
        answers = self.dataset.targets(self.dataset.get_train_indices())
        count = probabilities.shape[1]
        seen = answers.sum(axis=0) if self.multi_label else np.bincount(answers, minlength=count)
        unseen = np.flatnonzero(seen == 0)
        chance = probabilities[:, unseen].max(axis=0)
        draw = chance / self.random.random(len(chance)) * SEEK_FLOOR
        labels = [unseen[i] for i in top(draw, SEEK) if draw[i] > 1]
        return {int(probabilities[:, label].argmax()): "x" for label in labels}

    def _guide(self, model: Any) -> DefaultModel | None:
        """The model itself, or beside any other model a default one, for its kernel."""
        estimator, dataset = getattr(model, "estimator", model), self._dataset
        if isinstance(estimator, DefaultModel):
            return estimator
        if dataset is None:
            return None
        rows = dataset.get_train_indices()
        self._stand_in = self._stand_in or DefaultModel()
        self._stand_in.prepare(dataset)
        return self._stand_in.fit(dataset.rows(rows), dataset.targets(rows))

    def _not_skipped(self, guide: DefaultModel, items: Examples) -> Floats:
        """The chance that each item would be answered, learned from the skips so far."""
        if self._dataset is None or not (self.dataset.y == SKIPPED).any():
            return np.ones(len(items))
        skipped, answered = (
            rows[:: len(rows) // SKIPS_READ + 1]
            for rows in (
                np.flatnonzero(self.dataset.y == SKIPPED),
                self.dataset.get_train_indices(),
            )
        )
        asked = self.dataset.rows(np.concatenate([skipped, answered]))
        was_skipped = np.arange(len(skipped) + len(answered)) < len(skipped)
        among = guide.likeness(asked, asked) + 3 * NOISE * np.eye(len(was_skipped))
        weights = linalg.solve(among, was_skipped.astype(float), assume_a="pos")
        return np.asarray(np.clip(1 - guide.likeness(items, asked) @ weights, 0.01, 1))


def _greedy(covariance: Floats, weights: Floats, appeal: Floats, n: int, own: Floats) -> Indices:
    """Each pick most reduces the weighted variance of the others, given the picks before it."""
    picks: list[int] = []
    weights = weights.astype(np.float32)
    for _ in range(min(n, len(weights), MAX_GREEDY_PICKS)):
        variance = covariance.diagonal() + NOISE
        # The third power favors an item's close neighbors, whose labels it really decides.
        reach = covariance * covariance
        reach *= np.maximum(covariance, 0)
        itself = reach.diagonal() * own * SELF
        np.fill_diagonal(reach, 0)
        gain = (reach @ weights + itself + 1e-12) / variance**1.5 * appeal
        gain[picks] = -1
        picks.append(pick := int(gain.argmax()))
        covariance -= np.outer(covariance[pick], covariance[pick] / variance[pick])
    others = top(appeal, len(appeal))
    return np.concatenate([picks, others[~np.isin(others, picks)]])[:n]


def _reason(answers: int, unfamiliar: bool, torn: bool) -> str:
    if not answers:
        return "typical of many items"
    if unfamiliar:
        return "unlike anything labeled so far"
    return "torn between two labels" if torn else "settles many similar items"
