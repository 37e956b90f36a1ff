import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labelog.server.experiments.comparison import SHARES, TEST, Comparison, split
from labelog.server.experiments.known_answers import known_answers
from labelog.server.learning.dataset import Dataset


@given(st.lists(st.integers(0, 60), min_size=1, max_size=300), st.integers(0, 99))
def test_groups_stay_whole_and_shares_are_as_near_as_they_allow(groups, seed):
    groups = np.array(groups)
    parts = split(groups, seed)
    assert all(len(set(parts[groups == group])) == 1 for group in groups)
    error = np.bincount(parts, minlength=3) - len(groups) * np.array(SHARES)
    assert np.abs(error).max() <= np.bincount(groups).max()


def test_the_seed_decides_the_split_and_a_test_file_stays_the_test_part():
    groups = np.arange(100)
    assert np.array_equal(split(groups, 1), split(groups, 1))
    assert not np.array_equal(split(groups, 1), split(groups, 2))
    parts = split(groups, 1, test=groups >= 80)
    assert np.bincount(parts).tolist() == [70, 10, 20]
    assert (parts[80:] == TEST).all()


def test_no_row_of_a_held_out_dialogue_is_seen_even_unlabeled():
    dialogues = np.arange(200) // 4
    y = np.tile([0, 1, -1, -2], 50)
    dataset = Dataset.from_mask([str(n) for n in dialogues], y, classes=["a", "b"])
    comparison = Comparison({"label": dataset}, dialogues)
    data = comparison.datasets["label"]
    train, validation, test = (set(data.rows(rows)) for rows in comparison.parts("label"))
    assert (len(train), len(validation), len(test)) == (35, 5, 10)
    assert set(data.rows(data.pool)) == train
    assert len(data.pool) == 4 * 35


def test_a_test_file_that_numbers_its_dialogues_alike_takes_nothing_from_the_pool(write_csv):
    train, test = (
        write_csv(
            [(f"{name} {n}", "ab"[n % 2], n // 2) for n in range(32)],
            name,
            ("text", "label", "dialogue"),
        )
        for name in ("train.csv", "test.csv")
    )
    with known_answers(train, test, encoder="none") as known:
        comparison = Comparison(known.datasets, known.draws.groups, test=known.test)
    assert len(comparison.datasets["label"].pool) == 28
