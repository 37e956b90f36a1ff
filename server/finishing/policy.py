"""When to teach, when to check, and when to give a check up. The bound holds whatever it says."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from labelog.server.finishing.check import Check, Outcomes
from labelog.server.finishing.doubts import DOUBTS, Evidence, Levels, histogram
from labelog.server.finishing.forecast import Forecast
from labelog.server.finishing.goal import Counts, Goal
from labelog.server.learning.examples import Floats

LEARNING_EXPONENT = 0.25
"""Errors are taken to fall as this power of the answers, beyond those that teaching corrects."""
HEAD_START = 30
"""The answers that the model is worth before it has any."""
AIMED = 0.8
"""The share of teaching cards that go to the most doubtful items. The rest act as random ones."""
FEWEST_TAUGHT = 10
MOST_WEIGHT = 32
PIVOTS = np.geomspace(0.005, 1, 9)
"""Above one of these doubts, an item's weight grows in proportion to its doubt."""
TOLERANCE = 0.03
"""Of the plans this near the cheapest, the first to check wins: only a check can end early."""
MOST_EXCESS = 1.5
"""No check begins with more errors than this many allowances: a frozen model learns nothing."""
GIVE_UP_RATIO = 1.3
NEARLY_ALL = 0.75


@dataclass(frozen=True)
class Plan:
    teach: int
    """About how many more answers should teach. At 0, it is time to check."""
    check: int
    """About how many the check will then take."""
    weights: tuple[float, ...]
    """For a `Check` that begins now."""
    needs_nearly_all: bool

    @property
    def answers_left(self) -> int:
        return self.teach + self.check


def plan(goal: Goal, counts: Counts, levels: Levels, evidence: Evidence, attempt: int) -> Plan:
    """The cheapest way to the goal. `levels` is of the open items, or a uniform sample of them."""
    items = histogram(levels) * counts.open / max(len(levels), 1)
    return _cheapest(goal, counts, items, evidence.error_rates(), attempt)


def review(
    goal: Goal, counts: Counts, check: Check, outcomes: Outcomes, earlier: Evidence
) -> int | None:
    """About how many answers a check still needs, or None if it is cheaper to give it up."""
    sample = check.sample(outcomes)
    rates = (earlier + Evidence.of(check.levels_at(sample.rows), sample.wrong)).error_rates()
    items = histogram(check.levels) - histogram(check.levels_at(np.fromiter(outcomes, np.int64)))
    if _excess(items @ rates, goal.allowance(counts)) > 2 * MOST_EXCESS:
        return None
    wealth = sample.log_wealth(sum(map(bool, outcomes.values())) + 1)[:, -1]
    pool = items[:, None], (items * rates)[:, None], partial(goal.allowance, counts)
    forecast = Forecast(np.array([check.weights]))
    going_on = forecast.draws(*pool, check.attempt, wealth, sample.clock).item()
    afresh = _cheapest(goal, counts, items, rates, check.attempt + 1).answers_left
    return None if going_on > GIVE_UP_RATIO * afresh + FEWEST_TAUGHT else math.ceil(going_on)


def _cheapest(goal: Goal, counts: Counts, items: Floats, rates: Floats, attempt: int) -> Plan:
    most = max(counts.open, FEWEST_TAUGHT)
    taught = np.append(0, np.geomspace(FEWEST_TAUGHT, most, 24)).clip(max=counts.open)
    left = _after_teaching(items, taught)
    learned = (1 + taught / (counts.answered + HEAD_START)) ** -LEARNING_EXPONENT
    errors = left * rates[:, None] * (learned if goal.measure == "accuracy" else 1)
    found = items @ rates - errors.sum(axis=0)
    designs = _designs()
    draws = designs.draws(left, errors, lambda more: goal.allowance(counts, found + more), attempt)
    totals = counts.answered + taught + draws.min(axis=0)
    totals[_excess(errors.sum(axis=0), goal.allowance(counts, found)) > MOST_EXCESS] = np.inf
    best = np.argmax(totals <= (1 + TOLERANCE) * totals.min())
    teach, check = round(taught[best]), round(draws[:, best].min())
    weights = tuple(designs.weights[draws[:, 0].argmin()].tolist())
    asked = counts.items - counts.open + teach + check
    return Plan(teach, check, weights, asked > NEARLY_ALL * counts.items)


def _excess(errors: Any, allowance: Any) -> Any:
    return errors / (np.maximum(allowance, 0) + 1)


def _after_teaching(items: Floats, taught: Floats) -> Floats:
    """The items left at each level, with a column for each number of teaching cards."""
    at_or_above = items[::-1].cumsum()[::-1]
    left = np.clip(at_or_above[:, None] - AIMED * taught, 0, items[:, None])
    kept = np.maximum(items.sum() - taught, 0) / np.maximum(left.sum(axis=0), 1e-9)
    return np.asarray(left * kept)


@cache
def _designs() -> Forecast:
    weights = np.clip(DOUBTS / PIVOTS[:, None], 1, MOST_WEIGHT)
    # Sixteenths add up without rounding, in any order and on any machine.
    return Forecast(np.rint(16 * weights) / 16)
