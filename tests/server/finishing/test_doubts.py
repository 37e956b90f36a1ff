import numpy as np
import pytest

from labelog.server.finishing.doubts import Evidence, doubts_of, estimate_accuracy, levels_of


def test_a_set_of_labels_is_right_only_as_a_whole():
    assert doubts_of(np.array([[0.9, 0.2]]), multi_label=True) == pytest.approx([1 - 0.9 * 0.8])
    assert doubts_of(np.array([[0.7, 0.3]])) == pytest.approx([0.3])


def test_with_no_answers_the_estimate_is_near_the_mean_confidence():
    doubts = np.random.default_rng(0).beta(1, 5, 1000)
    estimate = estimate_accuracy(levels_of(doubts), Evidence.of())
    assert estimate == pytest.approx(1 - doubts.mean(), abs=0.04)


@pytest.mark.parametrize(("doubt", "rate"), [(0.0, 0.2), (0.02, 0.3), (0.4, 0.05), (1.0, 0.9)])
def test_answers_overrule_a_model_that_misjudges_itself(doubt, rate):
    levels = levels_of(np.full(100, doubt))
    half = Evidence.of(levels, np.arange(100) < 100 * rate)
    assert estimate_accuracy(levels, half + half) == pytest.approx(1 - rate, abs=0.09)
