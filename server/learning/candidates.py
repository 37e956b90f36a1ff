"""The bounded set of rows that a selector ranks, so that a round costs the same for any pool."""

import numpy as np

from labelog.server.learning.examples import Flags, Floats, Indices

CANDIDATES = 2000


class Candidates:
    """Each round's rows: the most promising of the last round, and a fresh draw from the pool."""

    def __init__(self, size: int | None = CANDIDATES, seed: int = 0) -> None:
        self.size = size
        self._random = np.random.default_rng(seed)
        self._kept: Indices = np.empty(0, dtype=np.int64)

    def draw(self, is_open: Flags, at_least: int) -> Indices:
        """Open rows in a random order, which is what breaks a selector's ties."""
        kept = self._kept[self._kept < len(is_open)]
        kept = kept[is_open[kept]]
        self.forget()
        others = is_open.copy()
        others[kept] = False
        rows = np.flatnonzero(others)
        room = len(rows) if self.size is None else max(self.size, 2 * at_least) - len(kept)
        fresh = self._random.choice(rows, min(room, len(rows)), replace=False, shuffle=False)
        return self._random.permutation(np.concatenate([kept, fresh]))

    def forget(self) -> None:
        self._kept = self._kept[:0]

    def keep(self, rows: Indices, priority: Floats, probabilities: Floats) -> None:
        """Carries over the rows that nearly made it, and the likeliest few of every class.

        The latter are how a rare class's members add up over the rounds, though each draw holds
        only one or two of them.
        """
        if self.size is None or len(rows) < self.size:
            return
        best = np.argpartition(-priority, self.size // 4)[: self.size // 4]
        each = max(self.size // (8 * max(probabilities.shape[1], 1)), 1)
        likeliest = np.argpartition(-probabilities.T, each, axis=1)[:, :each]
        self._kept = rows[np.union1d(best, likeliest.ravel()[: self.size // 4])]
