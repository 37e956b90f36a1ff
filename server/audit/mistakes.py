"""Ranks answers by how strongly the other answers contradict them."""

import numpy as np

from labelog.server.audit.search import matches
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.default_model import DefaultModel
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.predictor import Predictor
from labelog.server.protocol.replies import Matches
from labelog.server.training.whole import Progress, WholeProject
from labelog.store.answers import Source
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


def rank_mistakes(dataset: Dataset) -> tuple[Indices, Floats, Floats]:
    """The training rows, most doubtful first, with their doubt and leave-one-out probabilities.

    Doubt is above 0 where the other answers favor another label.
    """
    rows = dataset.get_train_indices()
    if not len(rows):
        return rows, np.zeros(0), np.zeros((0, len(dataset.classes)))
    model = DefaultModel()
    Predictor(model, dataset).train(dataset, rows)
    probabilities, given = model.held_out_proba(), dataset.targets(rows)
    if dataset.multi_label:
        doubt = 2 * np.abs(probabilities - given).max(axis=1) - 1
    else:
        is_given = np.arange(probabilities.shape[1]) == given[:, None]
        doubt = np.where(is_given, 0, probabilities).max(axis=1) - probabilities[is_given]
    order = np.argsort(-doubt, kind="stable")
    return rows[order], doubt[order], probabilities[order]


def likely_mistakes(
    reader: Reader, state: State, question: Question, limit: int, progress: Progress | None = None
) -> Matches:
    """Test answers are left out, or the model would be marking its own work."""
    dataset = WholeProject(reader, state, progress).dataset(question, scored=True)
    rows, doubt, probabilities = rank_mistakes(dataset)
    found = [
        (row, _detail(dataset, row, shares))
        for row, shares in zip(rows[doubt > 0].tolist(), probabilities, strict=False)
        if question.own[row] >= 0 and not _looked_at_twice(question, row)
    ]
    return Matches(len(found), matches(reader, question, found[: max(limit, 0)]))


def _looked_at_twice(question: Question, row: int) -> bool:
    standing = [answer for _, answer in question.answers.on(row) if not answer.withdrawn]
    people = [each.person for each in standing if each.source == Source.PERSON and each.choice >= 0]
    return len(people) > len(set(people)) or any(
        answer.source == Source.ADJUDICATION for answer in standing
    )


def _detail(dataset: Dataset, row: int, probabilities: Floats) -> str:
    if dataset.multi_label:
        given = dataset.targets(np.array([row]))[0]
        worst = int(np.abs(probabilities - given).argmax())
        return f"the other answers say {'not ' if given[worst] else ''}{dataset.classes[worst]}"
    best = int(probabilities.argmax())
    return f"the other answers say {dataset.classes[best]} ({probabilities[best]:.2f})"
