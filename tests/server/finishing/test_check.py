from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelog.server.finishing.check import RISK, Check, Outcome, Sample, risk_of


def check_of(levels, weights=(1.0, 4.0), seed=0, attempt=1):
    levels = np.asarray(levels, np.uint8)
    return Check(3 * np.arange(len(levels)), levels, weights, seed, attempt)


def right(rows):
    return dict.fromkeys(rows.tolist(), Outcome.RIGHT)


def test_the_draws_never_change():
    assert check_of([0, 1] * 500, seed=7).draws[:6].tolist() == [123, 231, 2766, 1437, 2373, 1539]


def test_each_attempt_draws_every_row_in_a_new_order():
    first, second = (check_of([0] * 50, attempt=attempt) for attempt in (1, 2))
    assert sorted(first.draws) == sorted(second.draws) == first.rows.tolist()
    assert first.draws.tolist() != second.draws.tolist()


def test_rows_are_drawn_in_proportion_to_their_weights():
    firsts = [check_of([0, 0, 1], seed=seed).draws[0] // 3 for seed in range(1500)]
    assert np.bincount(firsts) / 1500 == pytest.approx([1 / 6, 1 / 6, 4 / 6], abs=0.035)


def test_wealth_against_the_true_errors_has_mean_one_after_every_draw():
    weights, wrong = np.array([1, 1, 2.5, 4, 1]), np.array([True, False, True, False, True])
    mean = 0
    for order in map(list, permutations(range(5))):
        undrawn = weights[order][::-1].cumsum()[::-1]
        sample = Sample(np.array(order), wrong[order], weights[order], undrawn)
        mean += np.prod(weights[order] / undrawn) * np.exp(sample.log_wealth(3)).sum(axis=0)
    assert mean == pytest.approx(np.ones(6))


def test_the_bound_holds_at_every_look_with_errors_hidden_where_draws_are_rarest():
    failures = 0
    for seed in range(400):
        check = check_of([0] * 200 + [1] * 40, seed=seed)
        outcomes = {row: Outcome(row < 3 * 30) for row in check.draws[:150].tolist()}
        left = 30 - sum(outcomes.values())
        # It covers earlier looks too, since the bound on all errors only ever falls.
        failures += check.errors_left(outcomes) < left
    assert 0 < failures <= RISK * 400


def test_a_clean_sample_takes_little_more_than_the_rule_of_three():
    check = check_of([0] * 100_000)
    assert not check.leaves_at_most(5000, right(check.draws[:59]))
    assert check.leaves_at_most(5000, right(check.draws[:100]))


def test_later_attempts_need_more_and_all_share_the_risk():
    assert sum(map(risk_of, range(1, 10_000))) == pytest.approx(RISK, rel=1e-4)
    assert sum(map(risk_of, range(1, 10_000))) < RISK
    first, third = (check_of([0] * 2000, attempt=attempt) for attempt in (1, 3))
    assert first.errors_left(right(first.draws[:80])) < third.errors_left(right(third.draws[:80]))


def test_answers_after_an_open_draw_wait_for_it():
    check = check_of([0] * 2000)
    outcomes = right(check.draws[:200])
    del outcomes[check.draws[50]]
    assert check.errors_left(outcomes) == check.errors_left(right(check.draws[:50]))


def test_an_error_corrected_out_of_turn_is_one_fewer_left():
    check = check_of([0] * 2000)
    outcomes = right(check.draws[:100])
    before = check.errors_left(outcomes)
    assert check.errors_left(outcomes | {int(check.draws[-1]): Outcome.WRONG}) == before - 1


def test_a_skip_is_as_bad_as_an_error():
    check = check_of([0] * 2000)
    outcomes = right(check.draws[:100])
    bounds = [check.errors_left(outcomes | {int(check.draws[9]): each}) for each in Outcome]
    assert bounds[0] < bounds[1] == bounds[2]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0, 0, 1, 2, None])), max_size=60))
def test_the_bound_is_the_least_that_passes_the_quick_test(items):
    check = check_of([level for level, _ in items])
    outcomes = {3 * at: each for at, (_, each) in enumerate(items) if each is not None}
    bound = check.errors_left(outcomes)
    assert 0 <= bound <= len(items) - len(outcomes)
    assert check.leaves_at_most(bound, outcomes)
    assert not check.leaves_at_most(bound - 1, outcomes)
