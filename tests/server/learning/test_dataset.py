import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.learning.dataset import POOL_SIZE, SKIPPED, UNLABELED, Dataset, sample_pool
from labelog.server.learning.examples import Examples

X = np.arange(40.0).reshape(20, 2)


def make(labels=("a", "b", "a", "b"), kind=np.asarray, **options):
    return Dataset(kind(X[:4]), labels, kind(X[4:]), **{"test_size": 0} | options)


@pytest.mark.parametrize(
    "kind", [np.asarray, sparse.csr_matrix, sparse.csr_array, sparse.coo_array]
)
def test_rows_keep_their_numbers_whatever_the_order_of_tagging(kind):
    dataset = make(kind=kind)
    for row, label in [(np.int32(9), "b"), (5, "a"), (np.int64(7), "b")]:
        dataset.tag_elements([row], [label])
    rows = dataset.get_X()
    assert (rows.toarray() if sparse.issparse(rows) else rows)[4:, 0].tolist() == [10, 14, 18]
    assert dataset.get_y()[4:].tolist() == ["a", "b", "b"]


@given(st.lists(st.tuples(st.integers(0, 19), st.sampled_from(["a", "b", "new", -1, -2, None]))))
def test_the_mask_holds_each_rows_last_tag(tags):
    dataset, expected = make(), dict(enumerate("abab"))
    for row, tag in tags:
        dataset.tag_elements(row, tag)
        expected[row] = SKIPPED if tag is None else tag
    mask = [dataset.classes[code] if code >= 0 else code for code in dataset.y]
    assert mask == [expected.get(row, UNLABELED) for row in range(20)]
    assert dataset.get_unlabeled_indices().tolist() == [r for r in range(20) if mask[r] == -1]
    assert len(dataset.get_unlabeled()) == mask.count(-1)


@given(st.lists(st.integers(0, 24)))
def test_rows_come_in_the_order_asked_across_everything_added(rows):
    dataset = make()
    assert dataset.add(np.arange(40.0, 50).reshape(5, 2)).tolist() == [20, 21, 22, 23, 24]
    assert dataset.rows(rows)[:, 0].tolist() == [2 * row for row in rows]


def test_the_pool_is_not_copied():
    pool = np.zeros((5, 2))
    dataset = Dataset(X, [0, 1] * 10, pool)
    dataset.add(X)
    pool[3] = 7
    assert dataset.rows([23]).tolist() == [[7, 7]]


def test_added_examples_keep_their_texts_and_vectors():
    dataset = Dataset(X_unlabeled=Examples(["a", "b"], np.eye(2)))
    dataset.add(Examples(["c", "d"], 2 * np.eye(2)))
    taken = dataset.rows([3, 0])
    assert (taken.texts, taken.vectors.tolist()) == (["d", "a"], [[0, 2], [1, 0]])


def test_the_test_part_is_seeded_and_never_trained_on():
    first, again = (Dataset(X, [0, 1] * 10, None, 0.25, random_state=3) for _ in range(2))
    assert first.get_test_indices().tolist() == again.get_test_indices().tolist()
    assert len(first.get_test_indices()) == 5
    assert sorted([*first.get_train_indices(), *first.get_test_indices()]) == list(range(20))


def test_integer_labels_need_not_count_from_zero():
    dataset = make([7, 30, 7, 30])
    dataset.tag_elements([4, 5], [30, 1])
    assert dataset.get_y().tolist() == [7, 30, 7, 30, 30, 1]


def test_labels_that_look_like_numbers_or_nothing_stay_distinct():
    dataset = make(["007", "7", "NA", "None"])
    dataset.tag_elements([4, 5], ["-1", "1.0"])
    assert dataset.get_y().tolist() == ["007", "7", "NA", "None", "-1", "1.0"]


def test_minus_one_is_a_label_only_when_named():
    with pytest.raises(LabelogError, match="classes="):
        make([-1, 1, -1, 1])
    assert make([-1, 1, -1, 1], classes=[-1, 1]).get_y().tolist() == [-1, 1, -1, 1]


def test_none_of_these_is_an_answer_and_differs_from_a_skip():
    dataset = make([["a"], {"a", "b"}, [], ["b"]])
    dataset.tag_elements([4, 5, 1], [["c"], SKIPPED, ["b"]])
    assert dataset.get_y().tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert dataset.y[5] == SKIPPED


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_a_matrix_of_zeros_and_ones_is_multi_label_and_a_column_is_not(kind):
    marks = [[1, 0, 0], [1, 0, 1], [0, 0, 0], [0, 0, 1]]
    assert make(kind(marks)).get_y().tolist() == marks
    assert make(kind([[3], [0], [3], [1]])).get_y().tolist() == [3, 0, 3, 1]


def test_masks_say_what_is_trained_on_scored_and_offered():
    y, flag = np.array([0, 1, 0, -1, -1, -1, -2]), np.eye(7, dtype=bool)
    dataset = Dataset.from_mask(
        X[:7], y, classes="ab", test=flag[0] | flag[3], withheld=flag[1], askable=~flag[4]
    )
    assert dataset.y is y
    assert (dataset.get_train_indices().tolist(), dataset.get_test_indices().tolist()) == ([2], [0])
    assert np.flatnonzero(dataset.open_rows()).tolist() == [5]
    assert np.flatnonzero(dataset.open_rows(reserved_too=True)).tolist() == [3, 5]


def test_the_reference_pool_is_bounded_and_barely_changes_as_rows_arrive():
    before, after = (sample_pool(np.arange(size), seed=1) for size in (50_000, 51_000))
    assert len(before) == len(after) == POOL_SIZE
    assert np.isin(before, after).mean() > 0.97


@pytest.mark.parametrize(
    ("rows", "tags"),
    [([20], ["a"]), ([-1], ["a"]), ([1.5], ["a"]), ([4, 5], ["a"]), ([4, 5], ["c", 9])],
)
def test_a_bad_tag_changes_nothing(rows, tags):
    dataset = make()
    with pytest.raises(LabelogError):
        dataset.tag_elements(rows, tags)
    assert (dataset.classes, len(dataset.get_train_indices())) == (["a", "b"], 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], [], "one text"), "cannot be a str"),
        ((X[:2], X[:2], X), "only 0 and 1"),
        ((X, [0, 1], X), "one label a row"),
        ((X[:2], [0, 1], X[:, :1]), "different shapes"),
        ((X[:2], [0, 1], X, 3), "test_size"),
        ((X[:2], [0, float("nan")], X), "not a label"),
        ((X[:2], [0, {}], X), "not a label"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(LabelogError, match=cause):
        Dataset(*arguments)


def test_data_frames_are_taken_by_position():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(X, index=range(100, 120), columns=["p", "q"])
    dataset = Dataset(frame[:4], pandas.Series(list("abab")), frame[4:], 0)
    assert dataset.rows([6, 1])["p"].tolist() == [12, 2]
    assert dataset.get_unlabeled_readable(6)["q"] == 13


def test_a_string_is_one_label_and_not_its_letters():
    dataset = make()
    dataset.tag_elements([5], "no")
    with pytest.raises(LabelogError, match="2 rows and 1 labels"):
        dataset.tag_elements([6, 7], "no")
    assert dataset.classes == ["a", "b", "no"]
