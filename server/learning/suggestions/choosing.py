"""Which items a source should label when calls are few, and which answers to show it."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.examples import Flags, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.features import ItemFeatures
from labelog.server.learning.selectors.default import DefaultSelector
from labelog.server.learning.suggestions.distillation import pseudo_labeled
from labelog.server.learning.suggestions.spreading import SPREAD_ROWS, distinct_sample
from labelog.server.learning.suggestions.suggested_rows import suggestions_in

TESTED_SHARE, ANSWERED_SHARE = 0.3, 0.2
"""Of the calls, at most."""
EXAMPLE_BANK = 5000


def most_instructive(
    model: DefaultModel, dataset: Dataset, source: str, open_rows: Indices, reserved: Flags, n: int
) -> Indices:
    """`n` of the `open_rows`, which are shuffled: active learning with the source as the oracle.

    Some have test answers, to score the source, and some other answers, to weigh it. Reserved
    rows that are yet to be answered get their share at random.
    """
    tested, answered = (
        open_rows[np.isin(open_rows, rows)][: int(share * n)]
        for rows, share in [
            (dataset.get_test_indices(), TESTED_SHARE),
            (dataset.get_train_indices(), ANSWERED_SHARE),
        ]
    )
    unanswered = open_rows[dataset.y[open_rows] == UNLABELED]
    count = np.random.default_rng([dataset.seed, len(open_rows)]).binomial(n, reserved.mean())
    fixed = np.concatenate([tested, answered, unanswered[reserved[unanswered]][:count]])
    others = unanswered[~reserved[unanswered]]
    taught = _with_labels_of(source, dataset)
    taught.askable = taught.open_rows() & np.isin(np.arange(len(dataset)), others)
    learner = ActiveLearner(model, taught, DefaultSelector(dataset.seed), seed=dataset.seed).fit()
    chosen = np.concatenate([learner.select(max(n - len(fixed), 0)), fixed])
    return np.concatenate([chosen, open_rows[~np.isin(open_rows, chosen)][:n]])[:n]


def similar_answered(
    dataset: Dataset, rows: Indices, groups: Any, reserved: Flags, count: int
) -> list[Indices]:
    """Per row: the closest training rows from other `groups`, the closest last."""
    bank = dataset.get_train_indices()
    bank = bank[~reserved[bank]]
    bank = bank[:: len(bank) // EXAMPLE_BANK + 1]
    if not len(bank) or not len(rows):
        return [bank[:0]] * len(rows)
    features = ItemFeatures("vectors").fit_transform(dataset.rows(np.concatenate([rows, bank])))
    orders = np.argsort(cosine_similarity(features[: len(rows)], features[len(rows) :]), axis=1)
    return [
        ranked[groups[ranked] != groups[row]][-count:]
        for row, ranked in zip(rows, bank[orders], strict=True)
    ]


def _with_labels_of(source: str, dataset: Dataset) -> Dataset:
    said = next((each for each in suggestions_in(dataset.X) if each.source == source), None)
    if said is None:
        return pseudo_labeled(dataset, np.arange(0), np.zeros((0, len(dataset.classes))))
    unanswered = np.flatnonzero(said.covered & (dataset.y == UNLABELED) & ~dataset.test)
    rows, _ = distinct_sample(dataset, unanswered, SPREAD_ROWS)
    return pseudo_labeled(dataset, rows, said[rows].marks(len(dataset.classes)))
