from dataclasses import asdict

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from labelog.server.learning.metrics.scores import Score, score, score_detail


def from_confusions(matrix):
    true, predicted = np.nonzero(matrix)
    counts = np.array(matrix)[true, predicted]
    return np.repeat(true, counts), np.repeat(predicted, counts)


@pytest.mark.parametrize(
    ("matrix", "accuracy", "macro_f1"),
    [
        ([[700, 50, 5], [50, 40, 0], [20, 10, 5]], 0.8466, 0.5204),
        ([[560, 100, 95], [15, 70, 5], [5, 0, 30]], 0.7500, 0.5803),
    ],
)
def test_the_sentence_classifier_thesis_confusion_matrices(matrix, accuracy, macro_f1):
    true, predicted = from_confusions(matrix)
    result = score(true, np.eye(3)[predicted], "abc")
    assert (result.accuracy, result.macro_f1) == pytest.approx((accuracy, macro_f1), abs=5e-5)


@given(st.integers(1, 80), st.integers(2, 6), st.booleans(), st.integers(0, 99))
def test_scores_match_scikit_learn_and_lie_in_their_intervals(count, width, multi_label, seed):
    random = np.random.default_rng(seed)
    probabilities = random.random((count, width))
    true = (
        random.integers(2, size=(count, width)) if multi_label else random.integers(2, size=count)
    )
    predicted = probabilities >= 0.5 if multi_label else probabilities.argmax(axis=1)
    result = score(true, probabilities, range(width))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(true, predicted))
    for average in ("macro", "micro")[: 1 + multi_label]:
        expected = metrics.f1_score(true, predicted, average=average, zero_division=np.nan)
        assert getattr(result, f"{average}_f1") == pytest.approx(np.nan_to_num(expected))
    for name in ("accuracy", "macro_f1", "micro_f1"):
        if interval := getattr(result, f"{name}_interval"):
            assert 0 <= interval[0] <= getattr(result, name) <= interval[1] <= 1
    assert Score(**msgpack.unpackb(msgpack.packb(asdict(result)), use_list=False)) == result


@pytest.mark.parametrize("multi_label", [False, True])
def test_intervals_hold_the_true_score_in_most_samples_but_not_in_all(multi_label):
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, 13)
    true = random.choice(12, 20_000, p=shares / shares.sum())
    probabilities = 0.5 * np.eye(12)[true] + 0.7 * random.random((20_000, 12)) ** 4
    true = np.eye(12)[true] if multi_label else true
    whole = score(true, probabilities, range(12))
    samples = [
        score(true[r], probabilities[r], range(12)) for r in np.arange(20_000).reshape(-1, 80)
    ]
    for name in ("accuracy", "macro_f1", "micro_f1")[: 2 + multi_label]:
        intervals = filter(None, (getattr(each, f"{name}_interval") for each in samples))
        assert 0.9 <= np.mean([low <= getattr(whole, name) <= high for low, high in intervals]) < 1


def test_too_few_items_or_labels_give_no_interval():
    def perfect(count, width):
        true = np.arange(count) % 5
        return score(true, np.eye(width)[true], range(width))

    assert perfect(0, 5) == Score()
    assert perfect(29, 5).too_few
    assert not perfect(30, 50).too_few
    assert perfect(30, 50).macro_f1_interval is None
    assert perfect(30, 5).macro_f1_interval[0] < 0.95


def test_a_sibling_counts_as_right_in_the_coarse_score():
    classes = ["pet/cat", "pet/dog", "pet", "car"]
    result = score([0, 1, 2, 3], np.eye(4)[[1, 1, 0, 0]], classes)
    assert (result.accuracy, result.coarse_accuracy) == (0.25, 0.75)
    assert score([0], np.eye(2)[:1], "ab").coarse_accuracy is None


def test_detail_has_each_labels_figures_and_the_commonest_mistake_first():
    true, predicted = from_confusions([[8, 2, 0], [3, 1, 0], [0, 0, 0]])
    (a, b, c), confusions = score_detail(true, predicted, "abc")
    assert a[:4] == ("a", 10, 8 / 11, 0.8)
    assert a.recall_interval == pytest.approx((0.490, 0.943), abs=1e-3)
    assert (b.recall, b.recall_interval, c.precision, c.recall) == (0.25, None, None, None)
    assert confusions == [("b", "a", 3), ("a", "b", 2)]
