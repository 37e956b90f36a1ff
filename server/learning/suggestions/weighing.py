"""Any model's predictions, combined with the suggestions that its rows carry."""

from typing import Any

import numpy as np
from sklearn.base import clone

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Flags, Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.suggestions.spreading import Spread
from labelog.server.learning.suggestions.stacking import Opinion, Stack
from labelog.server.learning.suggestions.suggested_rows import Suggestions, suggestions_in

STACKED_ANSWERS = 1000
FOLDS = 3
ENOUGH_TO_DISMISS = 200
"""With fewer suggestions than this, a source that looks like chance may only be unlucky."""
BEYOND_CHANCE = 3.0
"""In standard errors."""
DISAGREEMENT = "the suggestion and the model disagree"


def make_predictor(
    model: Any, dataset: Dataset, trained_elsewhere: bool, last: Predictor | None = None
) -> Predictor:
    """A plain `Predictor` where there are no suggestions. `last` hands on its caches."""
    if not suggestions_in(dataset.X):
        return Predictor(model, dataset, trained_elsewhere)
    predictor = WeighingPredictor(model, dataset, trained_elsewhere)
    same_model = isinstance(last, WeighingPredictor) and last.estimator is model
    predictor.spreads = last.spreads if last and same_model else {}
    return predictor


def with_disputes(reasons: list[str], predictor: Predictor, X: Any, picked: Indices) -> list[str]:
    """The reasons for asking these rows of `X`, naming a disagreement where there is one."""
    if not isinstance(predictor, WeighingPredictor) or not predictor.heeded:
        return reasons
    pairs = zip(predictor.disputed(X[picked]), reasons, strict=False)
    return [DISAGREEMENT if disputed else reason for disputed, reason in pairs]


class WeighingPredictor(Predictor):
    """The estimator is trained on the answers alone, as ever; only its predictions are changed."""

    spreads: dict[str, Spread]
    """Of each source."""
    heeded: tuple[str, ...] = ()
    """The sources that are better than chance."""

    def train(self, dataset: Dataset, rows: Indices) -> "WeighingPredictor":
        super().train(dataset, rows)
        sources = [each for each in suggestions_in(dataset.X) if each.covered.any()]
        if not sources or len(self.classes_) < (1 if self.multi_label else 2):
            return self
        known = self.spreads
        self.spreads = {x.source: known.get(x.source) or Spread(self.estimator) for x in sources}
        for each in sources:
            self.spreads[each.source].update(dataset, each)
        sample = np.arange(0, len(rows), len(rows) // STACKED_ANSWERS + 1)
        targets = self._flags(dataset.targets(rows[sample]))
        self.heeded = tuple(
            each.source for each in sources if self._heeds(dataset, each, rows[sample], targets)
        )
        if self.heeded:
            opinions = self._opinions(dataset.rows(rows[sample]))
            held_out = self._held_out(dataset, rows, sample)
            self.stack = Stack(self.multi_label).fit(held_out, opinions, targets)
        return self

    def disputed(self, items: Examples) -> Flags:
        """Where a source that is heeded says other than the model does alone."""
        alone = self._flags(decide(super()._probabilities(items), self.multi_label))
        differ = [x.covered & (x.marks != alone).any(axis=1) for x in self._opinions(items)]
        return np.asarray(np.any(differ, axis=0))

    def _probabilities(self, X: Any) -> Floats:
        alone = super()._probabilities(X)
        if not self.heeded or not len(alone) or not isinstance(X, Examples):
            return alone
        return self.stack.predict_proba(alone, self._opinions(X))

    def _opinions(self, items: Examples) -> list[Opinion]:
        carried = {each.source: each for each in suggestions_in(items)}
        opinions = []
        for source in self.heeded:
            spread = self.spreads[source]
            said = carried.get(source) or Suggestions.of(source, np.full(len(items), -1))
            ranks = _ranks(said.confidence, among=spread.suggestions.confidence)
            marks = said.marks(len(self.classes_))
            opinions.append(Opinion(said.covered, marks, ranks, spread.predict_proba(items)))
        return opinions

    def _heeds(self, dataset: Dataset, source: Suggestions, rows: Indices, true: Flags) -> bool:
        """Not if both its other suggestions and the answers bear it out only by chance."""
        spread, classes = self.spreads[source.source], len(self.classes_)
        marks, answered = spread.suggestions.marks(classes), source.covered[rows]
        return (
            len(marks) < ENOUGH_TO_DISMISS
            # Each pair of neighbors counts twice here, once for each of the two.
            or _agreement(marks, spread.held_out) > BEYOND_CHANCE * np.sqrt(2)
            or _agreement(source[rows[answered]].marks(classes), true[answered]) > BEYOND_CHANCE
        )

    def _held_out(self, dataset: Dataset, rows: Indices, sample: Indices) -> Floats:
        """For these positions among the training rows, predictions without their own answers."""
        model = self.estimator
        if not len(rows):
            return np.empty((0, len(self.classes_)))
        if isinstance(model, DatasetModel) and (exact := model.held_out_proba(sample)) is not None:
            return exact
        probabilities, folds = np.empty((len(sample), len(self.classes_))), np.arange(len(sample))
        for fold in range(min(FOLDS, len(sample))):
            out = folds % FOLDS == fold
            twin = Predictor(clone(model, safe=False), dataset)
            twin.train(dataset, np.delete(rows, sample[out]))
            probabilities[out] = twin.predict_proba(dataset.rows(rows[sample[out]]))
        return probabilities

    def _flags(self, targets: Any) -> Flags:
        return np.asarray(targets > 0 if self.multi_label else targets[:, None] == self.classes_)


def _ranks(confidence: Floats, among: Floats) -> Floats:
    """Sources state confidence on scales of their own, so only its order counts."""
    known = np.sort(among[~np.isnan(among)])
    below = np.searchsorted(known, confidence, "left") + np.searchsorted(known, confidence, "right")
    ranks = (below - len(known)) / (2 * max(len(known), 1))
    return np.where(np.isnan(confidence), 0, ranks)


def _agreement(marks: Flags, others: Floats | Flags) -> float:
    """The z-score of their inner product, against shuffling the rows of one (Hoeffding, 1951)."""
    if len(marks) < 2:
        return 0.0
    left, right = (part - part.mean(axis=0) for part in (marks * 1.0, others * 1.0))
    variance = np.vdot(left.T @ left, right.T @ right) / (len(marks) - 1)
    return float(np.vdot(left, right) / np.sqrt(variance + 1e-12))
