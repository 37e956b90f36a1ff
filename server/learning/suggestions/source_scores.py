"""How good each source is, by the test answers."""

from typing import NamedTuple

import numpy as np

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.metrics.scores import Confusion, Score, score, score_detail
from labelog.server.learning.suggestions.suggested_rows import suggestions_in


class SourceScore(NamedTuple):
    source: str
    score: Score
    """On the test items that it has a suggestion for."""
    confusions: list[Confusion]


def score_sources(dataset: Dataset) -> list[SourceScore]:
    tested, scores = dataset.get_test_indices(), []
    for each in suggestions_in(dataset.X):
        rows = tested[each[tested].covered]
        true, marks = dataset.targets(rows), each[rows].marks(len(dataset.classes))
        confusions = score_detail(true, marks, dataset.classes).confusions
        measured = score(true, marks.astype(np.float32), dataset.classes)
        scores.append(SourceScore(each.source, measured, confusions))
    return scores
