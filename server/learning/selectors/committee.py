"""Query by committee: ask where models that saw different samples of the answers disagree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn.base import clone

from labelog.errors import LabelogError
from labelog.server.learning.adapters import estimator_of, parameters_of
from labelog.server.learning.examples import Indices
from labelog.server.learning.models.classic import logistic
from labelog.server.learning.models.interface import DatasetModel
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.selectors.base import Selector, top

SAMPLE_SHARE = 0.7
MAX_ROWS = 2000


class CommitteeSelector(Selector):
    """Highest Jensen-Shannon divergence among `members`, each fitted on a sample of the answers.

    By default the members are `size` copies of the learner's model. Logistic regression stands
    in for a model that studies the whole pool, since every copy would have to do so again.
    """

    reason = "the committee disagrees"

    def __init__(self, members: Sequence[Any] = (), size: int = 5, seed: int = 0) -> None:
        super().__init__(seed)
        if not isinstance(size, int) or size < 2:
            raise LabelogError(f"A committee's size is {size!r}: give a whole number above 1.")
        self.members, self.size = members, size

    def select(self, model: Any, data: Any, n: int) -> Indices:
        estimator = estimator_of(model)
        stand_in = isinstance(estimator, DatasetModel) or parameters_of(estimator) is None
        members = self.members or [logistic() if stand_in else estimator] * self.size
        votes = np.stack([self._fit(member).predict_proba(data) for member in members])
        if self.multi_label:
            votes = np.concatenate([votes, 1 - votes], axis=2)
        return top((entr(votes.mean(axis=0)) - entr(votes).mean(axis=0)).sum(axis=1), n)

    def _fit(self, member: Any) -> Predictor:
        rows = self.random.permutation(self.dataset.get_train_indices())
        sample = rows[: min(int(np.ceil(SAMPLE_SHARE * len(rows))), MAX_ROWS)]
        return Predictor(clone(member), self.dataset).train(self.dataset, sample)
