"""The bounded set of rows that a selector ranks, so that a round costs the same for any pool."""

import numpy as np

from labelog.server.learning.examples import Flags, Floats, Indices

CANDIDATES = 2000
STRANGERS = 100


class Candidates:
    """Each round's rows: the most promising of the last round, and a fresh draw from the pool."""

    def __init__(self, size: int | None = CANDIDATES, seed: int = 0) -> None:
        self.size = size
        self._random = np.random.default_rng(seed)
        self._kept: Indices = np.empty(0, dtype=np.int64)

    def draw(self, is_open: Flags, at_least: int, studied: Indices | None = None) -> Indices:
        """Open rows in a random order, which is what breaks a selector's ties.

        A model that has `studied` a sample of the pool pays far more for any other row, so only
        a few of those join each round.
        """
        if self.size is None:
            return self._random.permutation(np.flatnonzero(is_open))
        size, left = max(self.size, 2 * at_least), is_open.copy()
        chosen: list[Indices] = []

        def choose(rows: Indices, most: int) -> None:
            rows = rows[left[rows]]
            count = min(len(rows), most, size - sum(map(len, chosen)))
            chosen.append(self._random.choice(rows, count, replace=False, shuffle=False))
            left[chosen[-1]] = False

        choose(self._kept[self._kept < len(left)], size)
        self.forget()
        if studied is not None:
            choose(np.unique(self._random.integers(len(left), size=STRANGERS)), size)
            choose(studied, size)
        if sum(map(len, chosen)) < size:
            choose(np.flatnonzero(left), size)
        return self._random.permutation(np.concatenate(chosen))

    def forget(self) -> None:
        self._kept = self._kept[:0]

    def keep(self, rows: Indices, priority: Floats, probabilities: Floats) -> None:
        """Carries over the rows that nearly made it, and the likeliest few of every class.

        The latter are how a rare class's members add up over the rounds, though each draw holds
        only one or two of them.
        """
        if self.size is None or len(rows) < max(self.size, 2):
            return
        best = np.argpartition(-priority, self.size // 4)[: self.size // 4]
        each = max(self.size // (8 * max(probabilities.shape[1], 1)), 1)
        likeliest = np.argpartition(-probabilities.T, each, axis=1)[:, :each]
        self._kept = rows[np.union1d(best, likeliest.ravel()[: self.size // 4])]
