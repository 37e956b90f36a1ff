"""How many items are labeled, skipped and left, kept current at a cost that ignores the pool."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.store.question import ALL, DISPUTED, SKIPPED, UNLABELED, Question

_LABELED, _SKIPPED, _DISPUTED, _OPEN = range(4)
_RANK = np.zeros(4, np.int8)
_RANK[[SKIPPED, DISPUTED, UNLABELED]] = _SKIPPED, _DISPUTED, _OPEN


class Tally:
    """An item is as far along as the question that is furthest behind."""

    def __init__(self, questions: Sequence[Question], size: int) -> None:
        self._questions = questions
        self._ranks = self._rank(ALL) if questions else np.full(size, _OPEN, np.int8)
        self._counts = np.bincount(self._ranks, minlength=4)

    def update(self, rows: NDArray[np.int64]) -> None:
        ranks = self._rank(rows)
        self._counts += np.bincount(ranks, minlength=4)
        self._counts -= np.bincount(self._ranks[rows], minlength=4)
        self._ranks[rows] = ranks

    def counts(self) -> dict[str, int]:
        labeled, skipped, disputed, left = self._counts.tolist()
        return {
            "items": len(self._ranks),
            "labeled": labeled,
            "skipped": skipped,
            "unlabeled": left + disputed,
            "disputed": disputed,
        }

    def _rank(self, rows: Any) -> NDArray[np.int8]:
        ranks = [_RANK[np.minimum(question.verdicts(rows), 0)] for question in self._questions]
        furthest_behind: NDArray[np.int8] = np.maximum.reduce(ranks)
        return furthest_behind
