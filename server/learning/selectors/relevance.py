"""Screening: the aim is to find the positives, not to teach the model.

The last positives are the ones that cost, and they tend to be found either by meaning or by their
words. So the model's score is added to that of a classifier that sees only words.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.svm import LinearSVC

from labelog.errors import LabelogError
from labelog.server.learning.adapters import probabilities_of
from labelog.server.learning.dataset import Dataset, Label
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.models.default.terms import RecentRows
from labelog.server.learning.models.features import texts_and_vectors
from labelog.server.learning.selectors.base import Selector, top
from labelog.server.learning.text.tokens import KEYWORDS

POSITIVE_WEIGHT = 10.0
REGULARIZATION = 0.1
# Whole words, rare ones too: a single term often gives a positive away.
_COUNTER = HashingVectorizer(
    token_pattern=KEYWORDS.pattern,
    ngram_range=(1, 2),
    alternate_sign=False,
    norm=None,
)


class RelevanceSelector(Selector):
    """Likeliest to be of the class `positive`: by default, the rarest among the answers."""

    ranks_reserved = True

    def __init__(self, positive: Label | None = None, seed: int = 0) -> None:
        super().__init__(seed)
        self.positive = positive
        self.sought: Label | None = None
        self._pool: Indices = np.arange(0)

    def select(self, model: Any, data: Any, n: int) -> Indices:
        probabilities = probabilities_of(model, data)
        self._merit = np.zeros(len(probabilities))
        if probabilities.size:
            index = self._rarest(probabilities) if self.positive is None else self._named()
            self.sought = self.dataset.classes[index]
            self.reason = f"the best candidate left for {self.sought}"
            odds = logit(probabilities[:, index].astype(np.float64).clip(1e-6, 1 - 1e-6))
            for scores in (odds, self._word_scores(data, index)):
                self._merit += (scores - scores.mean()) / (scores.std() + 1e-6)
        return top(self._merit, n)

    def priority(self, probabilities: Floats) -> Floats:
        return self._merit

    def _named(self) -> int:
        names = [str(label) for label in self.dataset.classes]
        if str(self.positive) not in names:
            raise LabelogError(
                f"There is no label {self.positive!r} to look for: name one that exists."
            )
        return names.index(str(self.positive))

    def _rarest(self, probabilities: Floats) -> int:
        expected = probabilities.sum(axis=0)
        # Success makes the positives common among the answers, but not in the pool.
        if self.sought == self.dataset.classes[expected.argmin()]:
            return int(expected.argmin())
        counts = self._marks(np.flatnonzero(self.dataset.y >= 0)).sum(axis=0)
        return int(np.lexsort((expected, counts))[0])

    def _marks(self, rows: Indices) -> Flags:
        targets, classes = self.dataset.targets(rows), np.arange(len(self.dataset.classes))
        return np.asarray(targets > 0 if self.multi_label else targets[:, None] == classes)

    def _word_scores(self, data: Any, index: int) -> Floats:
        texts, rows = texts_and_vectors(data)[0], self.dataset.get_train_indices()
        positive = self._marks(rows)[:, index]
        if positive.all() or not positive.any() or not any(texts):
            return np.zeros(len(texts))
        if not np.array_equal(self._pool, self.dataset.pool):
            self._pool, self._words = self.dataset.pool.copy(), _tf_idf(self.dataset)
        features = self._words([*texts_and_vectors(self.dataset.rows(rows))[0], *texts])
        weights = np.where(positive, POSITIVE_WEIGHT / positive.sum(), 1 / (~positive).sum())
        model = LinearSVC(C=REGULARIZATION, random_state=self.seed)
        model.fit(features[: len(rows)], positive, weights / weights.mean())
        return np.asarray(model.decision_function(features[len(rows) :]))


def _tf_idf(dataset: Dataset) -> RecentRows:
    pool = texts_and_vectors(dataset.rows(dataset.pool))[0]
    weights = TfidfTransformer(sublinear_tf=True).fit(_counts(pool))
    return RecentRows(lambda texts: weights.transform(_counts(texts)))


def _counts(texts: Sequence[str]) -> Any:
    return _COUNTER.transform(
        text[: KEYWORDS.max_characters].encode(errors="replace") for text in texts
    )
