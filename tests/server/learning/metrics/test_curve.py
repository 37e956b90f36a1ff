import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.naive_bayes import MultinomialNB

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.metrics.curve import curve_due, learning_curve, outlook
from labelog.server.learning.metrics.plot import plot_scores
from labelog.server.learning.metrics.scores import Point, Score

SIZES = [100, 200, 400, 600, 800]


def point(labels, accuracy=0.8, count=400):
    interval = (accuracy - 0.05, accuracy + 0.05) if count >= 30 else None
    return Point(labels, Score(count, accuracy, interval))


def test_every_point_is_a_fit_on_the_first_answers_scored_on_the_same_items():
    X, y = load_digits(return_X_y=True)
    dataset = Dataset(X[:500], y[:500], test_size=100)
    train, test = dataset.get_train_indices(), dataset.get_test_indices()
    order = np.arange(500)[::-1]
    curve = dict(learning_curve(MultinomialNB(), dataset, order))
    for size in (100, 400):
        model = MultinomialNB().fit(X[train[-size:]], y[train[-size:]])
        assert curve[size].accuracy == model.score(X[test], y[test])
    assert {score.count for score in curve.values()} == {100}


def test_the_curve_is_drawn_again_once_labels_or_test_items_change_by_a_fifth():
    curve = [point(100), point(200)]
    assert not curve_due([], point(200, count=10))
    assert not curve_due(curve, point(230))
    due = [point(250), point(150), point(200, count=500)]
    assert curve_due([], point(200))
    assert all(curve_due(curve, latest) for latest in due)


def test_the_outlook_follows_a_rising_curve():
    said = outlook([point(size, 1 - 3 * size**-0.35) for size in SIZES])
    assert said.gain == pytest.approx(3 * (800**-0.35 - 900**-0.35), rel=0.15)
    assert not said.leveled_off


def test_a_flat_curve_has_leveled_off_unless_few_test_items_say_so():
    assert outlook([point(size, 0.7) for size in SIZES]).leveled_off
    assert not outlook([point(size // 2, 0.7, count=30) for size in SIZES]).leveled_off


def test_there_is_no_outlook_from_too_little():
    assert outlook([]) is None
    assert outlook([point(size, count=20) for size in SIZES]) is None
    assert outlook([point(size) for size in range(700, 800, 10)]) is None


def test_the_plot_shows_the_history(tmp_path):
    figure = plot_scores([Point(0, Score()), point(10, 0.5), point(20, 0.7)], tmp_path / "a.png")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[10, 0.5], [20, 0.7]]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(LabelogError, match="no score to plot"):
        plot_scores([Point(0, Score())])
