import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelog.server.finishing.check import Check, Outcome
from labelog.server.finishing.doubts import Evidence, levels_of
from labelog.server.finishing.goal import Counts, Goal
from labelog.server.finishing.policy import plan, review

GOAL, COUNTS = Goal("accuracy", 0.95), Counts(500, 0, 5000)


def calibrated(mean):
    random = np.random.default_rng(0)
    doubts = random.beta(0.5, 0.5 / mean - 0.5, COUNTS.open)
    wrong = random.random(len(doubts)) < doubts
    return levels_of(doubts), wrong, Evidence.of(levels_of(doubts), wrong)


def begun(levels, evidence, seed=0):
    planned = plan(GOAL, COUNTS, levels, evidence, 1)
    return Check(np.arange(len(levels)), levels, planned.weights, seed, 1)


def test_a_good_model_is_checked_and_a_poor_one_taught():
    good, poor = (plan(GOAL, COUNTS, *calibrated(mean)[::2], 1) for mean in (0.015, 0.2))
    assert good.teach == 0 < poor.teach
    assert good.answers_left < poor.answers_left


def test_a_goal_that_needs_nearly_every_item_is_known_early():
    levels, counts = levels_of(np.full(500, 0.45)), Counts(50, 0, 1000)
    assert plan(Goal("accuracy", 0.99), counts, levels, Evidence.of(), 1).needs_nearly_all
    assert not plan(Goal("accuracy", 0.6), counts, levels, Evidence.of(), 1).needs_nearly_all


def test_the_forecast_is_near_what_checks_take():
    levels, wrong, evidence = calibrated(0.025)
    taken = []
    for seed in range(25):
        check, outcomes = begun(levels, evidence, seed), {}
        while not check.leaves_at_most(GOAL.allowance(COUNTS), outcomes):
            outcomes |= {row: wrong[row] for row in check.draws[len(outcomes) :][:10].tolist()}
        taken.append(len(outcomes))
    assert review(GOAL, COUNTS, check, {}, evidence) == pytest.approx(np.mean(taken), rel=0.25)


def test_a_check_of_an_overconfident_model_is_given_up():
    check, counts = begun(calibrated(0.015)[0], Evidence.of()), Counts(600, 0, 4900)
    drawn = list(enumerate(check.draws[:100].tolist()))
    failing = {row: Outcome(at % 4 == 0) for at, row in drawn}
    passing = {row: Outcome(at % 50 == 0) for at, row in drawn}
    assert review(GOAL, counts, check, failing, Evidence.of()) is None
    assert review(GOAL, counts, check, passing, Evidence.of()) < 200


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.builds(Goal, st.sampled_from(["accuracy", "recall"]), st.floats(0.01, 1)),
    st.lists(st.floats(0, 1), max_size=30),
    st.integers(0, 50),
    st.integers(0, 5),
    st.sampled_from([1, 40_000]),
)
def test_no_plan_asks_for_more_than_is_open(goal, doubts, answered, skipped, scale):
    counts = Counts(answered, skipped, len(doubts) * scale, answered // 2)
    planned = plan(goal, counts, levels_of(doubts), Evidence.of(), 1)
    assert min(planned.teach, planned.check) >= 0
    assert planned.answers_left <= counts.open + 1  # each part is rounded
    assert min(planned.weights) >= 1
