"""What the live model makes of a bounded sample of the open items."""

import numpy as np

from labelog.server.dealing.deals import Ranking
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.learners import rankings
from labelog.server.learning.loop import ActiveLearner
from labelog.store.labels import Choice
from labelog.store.question import Question

CANDIDATES = 3000


def guesses_by_answer(
    question: Question, learner: ActiveLearner, draws: Draws
) -> dict[Choice, list[tuple[int, float, Ranking]]]:
    """Per answer, the rows that get it, each with the chance that it is right; surest first."""
    dataset, ids = learner.dataset, np.array([label.id for label in question.labels.live])
    flags = dataset.open_rows() & ~draws.reserved
    rows = draws.order[flags[draws.order]][:CANDIDATES]
    if not (len(rows) and len(ids)):
        return {}
    probabilities = learner.predict_proba(dataset.rows(rows))
    if dataset.multi_label:
        given = probabilities >= 0.5
        chances = np.where(given, probabilities, 1 - probabilities).prod(axis=1)
    else:
        given = probabilities.argmax(axis=1)[:, None] == np.arange(len(ids))
        chances = probabilities.max(axis=1)
    guessed: dict[Choice, list[tuple[int, float, Ranking]]] = {}
    ranked = rankings(question, probabilities)
    for at in np.argsort(-chances, kind="stable"):
        choice = tuple(ids[given[at]].tolist())
        guessed.setdefault(choice, []).append((int(rows[at]), float(chances[at]), ranked[at]))
    return guessed
