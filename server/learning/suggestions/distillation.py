"""A model that has learned from the suggestions, and needs none to predict."""

from copy import copy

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
    answers = copy(dataset)
    answers.X, answers.on_tag = with_suggestions(dataset.X, ()), None
    taught = _pseudo_labeled(answers, rows, teacher)
    student = ActiveLearner(clone(teacher.model, safe=False), taught, None, seed=teacher.seed).fit()
    student.dataset = answers
    return student


def _pseudo_labeled(answers: Dataset, rows: Indices, teacher: ActiveLearner) -> Dataset:
    dataset = copy(answers)
    dataset.y = answers.y.copy()
    for block in np.array_split(rows, len(rows) // _BLOCK + 1):
        decided = decide(teacher.predict_proba(teacher.dataset.rows(block)), dataset.multi_label)
        tags = [np.flatnonzero(x).tolist() for x in decided] if dataset.multi_label else decided
        dataset.tag_elements(block, tags)
    return dataset
