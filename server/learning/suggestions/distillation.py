"""A model that has learned from the suggestions, and needs none to predict."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.examples import Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.suggestions.spreading import distinct_sample
from labelog.server.learning.suggestions.suggested_rows import suggestions_in, with_suggestions
from labelog.server.learning.suggestions.weighing import WeighingPredictor

PSEUDO_LABELS = 20_000
_BLOCK = 2000


def distilled(teacher: ActiveLearner) -> ActiveLearner:
    """Fits the same kind of model to the answers, and to the teacher's labels for suggested rows.

    The result's dataset holds the answers alone. A teacher that heeds no source is its own.
    """
    predictor, dataset = teacher.predictor, teacher.dataset
    if not isinstance(predictor, WeighingPredictor) or not predictor.heeded:
        return teacher
    heeded = [x.covered for x in suggestions_in(dataset.X) if x.source in predictor.heeded]
    unanswered = np.any(heeded, axis=0) & (dataset.y == UNLABELED) & ~dataset.test
    rows, _ = distinct_sample(dataset, np.flatnonzero(unanswered), PSEUDO_LABELS)
    blocks = np.array_split(rows, len(rows) // _BLOCK + 1)
    probabilities = np.vstack([teacher.predict_proba(dataset.rows(block)) for block in blocks])
    taught = pseudo_labeled(dataset, rows, probabilities)
    student = ActiveLearner(clone(teacher.model, safe=False), taught, None, seed=teacher.seed).fit()
    student.dataset = pseudo_labeled(dataset, rows[:0], probabilities[:0])
    return student


def pseudo_labeled(dataset: Dataset, rows: Indices, probabilities: Any) -> Dataset:
    """A copy without suggestions, in which these rows are answered with their likeliest labels."""
    taught = copy(dataset)
    taught.X, taught.y, taught.on_tag = with_suggestions(dataset.X, ()), dataset.y.copy(), None
    taught.indicator = copy(dataset.indicator)
    decided = decide(probabilities, dataset.multi_label)
    taught.tag_elements(rows, map(np.flatnonzero, decided) if dataset.multi_label else decided)
    return taught
