"""Holds the labels that a check froze against the rebuilt model that they are said to come from."""

from typing import TYPE_CHECKING

import numpy as np

from labelog.server.audit.replay import TOLERANCE
from labelog.server.fitting.freezing import predicted
from labelog.store import events
from labelog.store.codec import unpack
from labelog.store.question import Question

if TYPE_CHECKING:
    from labelog.server.learning.loop import ActiveLearner

COMPARED_ROWS = 2000


def froze(check: events.CheckStarted, question: Question, learner: "ActiveLearner") -> bool:
    """`question` is as the model saw it. The rows compared are spread evenly over the check."""
    rows, frozen = unpack(check.rows).astype(np.int64), check.predictions[question.asked.question]
    places = np.flatnonzero(question.verdicts(rows) < 0)
    places = places[:: len(places) // COMPARED_ROWS + 1]
    said = [frozen.choices[pick] for pick in unpack(frozen.picks)[places].tolist()]
    marks = [[label.id in choice for label in question.labels.live] for choice in said]
    probabilities = learner.predict_proba(learner.dataset.rows(rows[places]))
    # A near tie may fall either way on another machine, so it goes to the frozen label.
    nudges = np.where(np.reshape(marks, probabilities.shape), TOLERANCE, -TOLERANCE)
    return predicted(question, probabilities + nudges, check.positive)[1] == said
