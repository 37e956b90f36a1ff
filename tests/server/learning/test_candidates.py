import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labelog.server.learning.candidates import STRANGERS, Candidates


@given(st.lists(st.booleans(), min_size=1), st.integers(1, 30), st.booleans())
def test_a_draw_is_as_many_distinct_open_rows_as_fit(flags, size, studies):
    is_open, candidates = np.array(flags), Candidates(size)
    for _ in range(3):
        rows = candidates.draw(is_open, 0, np.arange(0, len(flags), 3) if studies else None)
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


def test_few_rows_from_outside_a_models_sample_join_but_some_always_do():
    rows = Candidates(1000).draw(np.ones(100_000, dtype=bool), 10, studied=np.arange(5000))
    assert STRANGERS / 2 < np.sum(rows >= 5000) <= STRANGERS
