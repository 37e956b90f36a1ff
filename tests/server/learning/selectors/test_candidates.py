import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.selectors.candidates import STRANGERS, Candidates


def studied(X, pool, answers=()):
    mask = np.full(len(X), -1)
    mask[: len(answers)] = answers
    return Dataset.from_mask(X, mask, classes=[0, 1], pool=pool)


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 30), st.booleans())
def test_a_draw_is_as_many_distinct_open_rows_as_fit(flags, size, studies):
    is_open, candidates = np.array(flags), Candidates(size)
    dataset = studied(np.ones((len(flags), 2)), np.arange(0, len(flags), 3), [0])
    for _ in range(3):
        rows = candidates.draw(is_open, 0, dataset if studies else None)
        assert len(set(rows)) == len(rows) == min(size, is_open.sum())
        assert is_open[rows].all()
        candidates.keep(rows, rows * 1.0, np.ones((len(rows), 2)))
        is_open[rows[:2]] = False


def test_the_best_rows_and_a_rare_classs_rows_add_up_over_the_rounds():
    candidates, is_open = Candidates(400), np.ones(20_000, dtype=bool)
    for _ in range(150):
        rows = candidates.draw(is_open, 10)
        candidates.keep(
            rows, -rows * 1.0, np.column_stack([rows % 1000 != 999, rows % 1000 == 999]) * 1.0
        )
    assert np.isin(np.arange(50), rows).mean() > 0.7
    assert np.sum(rows % 1000 == 999) > 14


def test_few_rows_from_outside_a_models_sample_join_and_a_rare_classs_come_first():
    rare = np.arange(100_000) % 100 == 1
    X = np.random.default_rng(0).normal(size=(len(rare), 8)) + 8 * np.eye(8)[rare * 1]
    dataset, candidates = studied(X, np.arange(5000), [0, 1]), Candidates(1000)
    rows = candidates.draw(dataset.open_rows(), 10, dataset)
    assert STRANGERS / 2 < np.sum(rows >= 5000) <= STRANGERS
    assert rare[rows[rows >= 5000]].sum() >= 10
    assert round(candidates.stands_for.sum()) == len(rare) - 2
