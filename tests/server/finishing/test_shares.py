import numpy as np
import pytest

from labelog.server.finishing.check import Check
from labelog.server.finishing.shares import Drawn, estimate_shares


def biased_pool():
    random = np.random.default_rng(0)
    chance = random.beta(0.4, 0.8, 2000)
    marks = random.random(2000) < chance**2
    return np.column_stack([marks, ~marks]), np.column_stack([chance, 1 - chance])


def shares_from(marks, chances, rows, odds=None, read=None):
    rest = np.delete(chances, rows, axis=0)
    drawn = Drawn(marks[rows], chances[rows], odds)
    return estimate_shares(marks[rows], rest[:read], len(rest), drawn)


@pytest.mark.parametrize("read", [None, 100])
def test_intervals_cover_although_the_model_is_biased(read):
    marks, chances = biased_pool()
    covered = []
    for order in np.random.default_rng(1).random((400, 2000)).argsort():
        shares = shares_from(marks[order], chances[order], np.arange(100), read=read)
        covered.append(shares.low[0] <= marks[:, 0].mean() <= shares.high[0])
    assert 0.93 <= np.mean(covered) <= 0.98


def test_weighted_draws_give_the_share_without_bias():
    marks, chances = biased_pool()
    estimates = []
    for seed in range(100):
        check = Check(np.arange(2000), (chances[:, 0] > 0.4).astype("u1"), (1.0, 6.0), seed, 1)
        sample = check.sample(dict.fromkeys(check.draws[:300].tolist(), 0))
        estimates.append(shares_from(marks, chances, sample.rows, sample.odds).share[0])
    assert np.mean(estimates) == pytest.approx(marks[:, 0].mean(), abs=0.005)


def test_a_pool_that_is_all_answered_is_counted():
    marks, chances = biased_pool()
    for each in shares_from(marks, chances, np.arange(2000)):
        assert each == pytest.approx(marks.mean(axis=0))


def test_with_no_draws_anything_is_possible():
    shares = shares_from(*biased_pool(), np.arange(0))
    assert (shares.low.tolist(), shares.high.tolist()) == ([0, 0], [1, 1])


def test_a_label_that_was_never_drawn_is_not_ruled_out():
    shares = shares_from(np.zeros((1000, 1)), np.zeros((1000, 1)), np.arange(20))
    assert shares.low == shares.share == 0
    assert shares.high > 0.03


def test_one_surprise_in_a_few_draws_barely_moves_a_share():
    predicted = np.tile([0.99, 0.01], (990, 1))
    answers = np.eye(2)[[0] * 9 + [1]]
    found = estimate_shares(answers, predicted, 990, Drawn(answers, predicted[:10]))
    assert found.share[1] < 0.03 and found.high[1] > 0.1
