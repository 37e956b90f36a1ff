"""The bounded set of rows that a selector ranks, so that a round costs the same for any pool."""

import numpy as np

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.models.default.points import as_examples, unit

CANDIDATES = 2000
WORK = 600
"""Past this many answers a row costs more to score, so rounds shrink, by up to `SHRINK`."""
SHRINK = 0.6
STRANGERS = 60
SCOUTED = 2000
SCOUTS_ANSWERS = 1000


class Candidates:
    """Each round's rows: the most promising of the last round, and a fresh draw from the pool."""

    def __init__(self, size: int | None = CANDIDATES, seed: int = 0) -> None:
        self.size = size
        self._random = np.random.default_rng(seed)
        self._kept: Indices = np.empty(0, dtype=np.int64)
        self.stands_for: Floats = np.empty(0)
        """Per row of the last draw: how many open rows it represents."""

    def draw(self, is_open: Flags, at_least: int, studied: Dataset | None = None) -> Indices:
        """Open rows in a random order, which is what breaks a selector's ties.

        A model that has `studied` a dataset's sample of the pool pays far more for any other row,
        so only a few of those join each round.
        """
        if self.size is None:
            self.stands_for = np.ones(np.count_nonzero(is_open))
            return self._random.permutation(np.flatnonzero(is_open))
        answered = np.arange(0) if studied is None else studied.get_train_indices()
        size = int(self.size * max(WORK / max(len(answered), WORK), SHRINK))
        size, left = max(size, 2 * at_least), is_open.copy()
        chosen: list[Indices] = []

        def choose(rows: Indices) -> None:
            rows = rows[left[rows]]
            count = min(len(rows), size - sum(map(len, chosen)))
            chosen.append(self._random.choice(rows, count, replace=False, shuffle=False))
            left[chosen[-1]] = False

        choose(self._kept[self._kept < len(left)])
        self.forget()
        if studied is not None and len(studied.pool) < len(left):
            choose(self._scout(studied, answered, left))
        favored, represented = sum(map(len, chosen)), np.count_nonzero(left)
        if studied is not None:
            choose(studied.pool)
        if sum(map(len, chosen)) < size:
            choose(np.flatnonzero(left))
        rows = np.concatenate(chosen)
        order = self._random.permutation(len(rows))
        self.stands_for = np.where(order < favored, 1.0, represented / max(len(rows) - favored, 1))
        return rows[order]

    def _scout(self, dataset: Dataset, answered: Indices, is_open: Flags) -> Indices:
        """Glances at many rows, and takes a few, mostly those near a small class's mean vector."""
        count = min(SCOUTED, max(len(is_open) // 50, STRANGERS))
        rows = np.unique(self._random.integers(len(is_open), size=count))
        rows = rows[is_open[rows]]
        lots = self._random.random(len(rows)) ** 0.3
        if len(rows) and len(answered):
            # Each class has its say, however few its answers.
            _, firsts = np.unique(dataset.y[answered], return_index=True)
            answered = np.union1d(
                answered[firsts], answered[:: len(answered) // SCOUTS_ANSWERS + 1]
            )
            nearest = _nearest_class(dataset, answered, rows)
            lots *= np.bincount(nearest)[nearest]
        return rows[np.argsort(lots)[:STRANGERS]]

    def forget(self) -> None:
        self._kept = self._kept[:0]

    def keep(self, rows: Indices, priority: Floats, probabilities: Floats) -> None:
        """Carries over the rows that nearly made it, and the likeliest few of every class.

        The latter are how a rare class's members add up over the rounds, though each draw holds
        only one or two of them.
        """
        if self.size is None or len(rows) < max(self.size * SHRINK, 2):
            return
        most = len(rows) // 4
        best = np.argpartition(-priority, most)[:most]
        each = max(most // (2 * max(probabilities.shape[1], 1)), 1)
        likeliest = np.argpartition(-probabilities.T, each, axis=1)[:, :each]
        self._kept = rows[np.union1d(best, likeliest.ravel()[:most])]


def _nearest_class(dataset: Dataset, answered: Indices, rows: Indices) -> Indices:
    """Without vectors, all rows get the same one."""
    known, new = (
        np.nan_to_num(as_examples(dataset.rows(part)).vectors.astype(np.float32), copy=False)
        for part in (answered, rows)
    )
    marks = dataset.targets(answered)
    if not dataset.multi_label:
        marks = marks[:, None] == np.unique(marks)
    return np.asarray((new @ unit(marks.T.astype(np.float32) @ known).T).argmax(axis=1))
