"""Takes a synthetic project to its goal with the policy and the check, but with no dealer."""

from typing import NamedTuple

import numpy as np

from labelog.server.finishing.check import Check, Outcome
from labelog.server.finishing.doubts import Evidence, levels_of
from labelog.server.finishing.goal import Counts
from labelog.server.finishing.policy import plan, review


class Fit(NamedTuple):
    """A model after one more batch of cards. `doubts` and `wrong` cover the whole pool."""

    rows: np.ndarray
    test: np.ndarray
    doubts: np.ndarray
    wrong: np.ndarray


class Project:
    """The answers of a check that is given up stay in the file, but the run never learns them."""

    def __init__(self, goal, size, seed, skips=None):
        self.goal, self.seed = goal, seed
        self.skips = np.zeros(size, bool) if skips is None else skips
        self.seen, self.tested = np.zeros(size, bool), np.zeros(size, bool)
        self.checked = Evidence.of()
        self.attempts, self.fit, self.plans = 0, None, []
        self.taught_levels, self.taught_wrong = [], []

    def finish(self, fits):
        """Whether the goal was declared met."""
        for fit in fits:
            if self.fit is not None:
                self.taught_levels += levels_of(self.fit.doubts[fit.rows]).tolist()
                self.taught_wrong += self.fit.wrong[fit.rows].tolist()
            self.fit = fit
            self.seen[fit.rows], self.tested[fit.rows[fit.test]] = True, True
            if not self._plan().teach and self._check(may_give_up=True):
                return True
        self._plan()
        return self._check(may_give_up=False)

    def counts(self):
        answered = self.seen & ~self.skips
        found = (answered & self.fit.wrong).sum()
        return Counts(answered.sum(), (self.seen & self.skips).sum(), (~self.seen).sum(), found)

    def truth(self):
        """The accuracy or recall of the file as it stands."""
        return self.goal.guaranteed(self.counts(), (self.fit.wrong & ~self.seen).sum())

    def evidence(self):
        if self.goal.measure == "recall":  # Screening has no test cards.
            half = len(self.taught_levels) // 2
            return self.checked + Evidence.of(self.taught_levels[half:], self.taught_wrong[half:])
        levels, wrong = levels_of(self.fit.doubts[self.tested]), self.fit.wrong | self.skips
        return self.checked + Evidence.of(levels, wrong[self.tested])

    def _plan(self):
        levels = levels_of(self.fit.doubts[~self.seen])
        planned = plan(self.goal, self.counts(), levels, self.evidence(), self.attempts + 1)
        self.plans.append((self.seen.sum(), planned))
        return planned

    def _check(self, may_give_up):
        self.attempts += 1
        rows, weights = np.flatnonzero(~self.seen), self.plans[-1][1].weights
        check = Check(rows, levels_of(self.fit.doubts[rows]), weights, self.seed, self.attempts)
        results = np.where(self.skips, Outcome.SKIPPED, self.fit.wrong)
        outcomes, earlier = {}, self.evidence()
        while not check.leaves_at_most(self.goal.allowance(counts := self.counts()), outcomes):
            if not counts.open:
                return False
            left = review(self.goal, counts, check, outcomes, earlier)
            if left is None and may_give_up and outcomes:
                drawn = check.draws[: len(outcomes)]
                self.checked += Evidence.of(check.levels_at(drawn), results[drawn] > 0)
                return False
            drawn = check.draws[len(outcomes) :][
                : max(1, min((left or 999) // 5, 5 + len(outcomes) // 10))
            ]
            outcomes.update(zip(drawn.tolist(), results[drawn].tolist(), strict=True))
            self.seen[drawn] = True
        return True
