import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelog.server.learning import reserve
from labelog.server.learning.reserve import is_reserved, shuffle_keys


@given(st.integers(0, 2**63), st.floats(0, 1))
def test_the_reserved_share_is_met_and_survives_added_rows(seed, share):
    flags = is_reserved(np.arange(20_000), share, seed)
    assert flags.mean() == pytest.approx(share, abs=0.02)
    assert np.array_equal(flags[:500], is_reserved(np.arange(500), share, seed))


def test_a_group_falls_on_one_side():
    flags = is_reserved(np.repeat(np.arange(100), 3), 0.5, seed=0).reshape(100, 3)
    assert (flags.all(axis=1) == flags.any(axis=1)).all()


def test_orders_are_unrelated_across_seeds_purposes_and_rows():
    rows = np.arange(10_000)
    keys = [shuffle_keys(rows, *salt) for salt in [(0, "a"), (0, "b"), (1, "a")]]
    assert len(set(keys[0].tolist())) == len(rows)
    assert np.abs(np.corrcoef([rows, *keys]) - np.eye(4)).max() < 0.04


def test_the_keys_never_change_since_saved_projects_depend_on_them():
    assert shuffle_keys([0, 1], 0, "reserve").tolist() == [8751968042309247318, 3820086142494904167]


def cards_that_test(share, cards):
    tests = []
    for card in range(cards):
        if reserve.test_card_due(card, len(tests), share):
            tests.append(card)
    return tests


def test_one_card_in_ten_is_a_test_card_until_500():
    assert cards_that_test(0.1, 6000) == list(range(4, 5000, 10))


def test_no_share_makes_the_first_card_a_test_card():
    assert cards_that_test(0, 100) == []
    assert cards_that_test(0.9, 100)[0] == 1
