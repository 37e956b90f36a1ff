from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.registry import make_selector
from labelog.server.learning.selectors.adaptive import AdaptiveSelector
from labelog.server.learning.selectors.committee import CommitteeSelector


class Given:
    """A model whose items are their own probabilities."""

    def predict_proba(self, X):
        return X


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("uncertainty", [1, 2, 3, 0]),
        ("certainty", [0, 3, 2, 1]),
        ("margin", [3, 1, 2, 0]),
        ("entropy", [2, 1, 3, 0]),
    ],
)
def test_the_thesis_selectors_rank_as_defined(name, order):
    rows = np.array([[90, 10, 0, 0], [40, 30, 30, 0], [46, 18, 18, 18], [50, 0, 0, 50]]) / 100
    assert make_selector(name).select(Given(), rows, 10).tolist() == order


@pytest.mark.parametrize("name", ["uncertainty", "margin", "entropy"])
def test_two_sure_labels_are_no_doubt_where_an_item_takes_several(name):
    selector = make_selector(name)
    selector.prepare(Dataset(X_unlabeled=np.eye(2), classes="ab", multi_label=True))
    assert selector.select(Given(), np.array([[0.99, 0.99], [0.5, 0.01]]), 1).tolist() == [1]


def test_coverage_visits_each_cluster_without_an_answer_and_not_the_outlier():
    random, clusters = np.random.default_rng(0), np.arange(200) % 5
    X = np.vstack([np.eye(5)[clusters] + random.normal(0, 0.03, (200, 5)), np.full((1, 5), 3)])
    dataset = Dataset(X[:1], [0], X[1:], test_size=0)
    rows = ActiveLearner(LogisticRegression(), dataset, make_selector("coverage")).select(4)
    assert sorted(clusters[rows]) == [1, 2, 3, 4]


def test_the_committee_asks_between_the_classes():
    known, pool = np.r_[-10:-2, 3:11][:, None], np.linspace(-10, 10, 101)[:, None]
    dataset = Dataset(known, known.ravel() > 0, pool, test_size=0)
    selector = CommitteeSelector([KNeighborsClassifier(1)] * 9)
    rows = ActiveLearner(LogisticRegression(), dataset, selector).select(3)
    assert np.abs(dataset.rows(rows)).max() < 2


def test_a_selector_that_needs_the_answers_says_so():
    with pytest.raises(LabelogError, match="prepare"):
        CommitteeSelector().select(LogisticRegression(), np.eye(2), 1)


def run(selector, X, y, start, rounds):
    dataset = Dataset(X[:start], y[:start], X[start:], test_size=0)
    learner = ActiveLearner(LogisticRegression(C=10, max_iter=500), dataset, selector).fit()
    for _ in range(rounds):
        rows = learner.select(10)
        learner.tag_elements(rows, y[rows])
        learner.fit()
    return learner


def test_the_adaptive_selector_learns_to_avoid_a_bad_one():
    X, y = load_digits(return_X_y=True)
    selector = AdaptiveSelector({name: make_selector(name) for name in ("certainty", "margin")})
    run(selector, X / 16, y, start=30, rounds=20)
    assert Counter(selector.choices)["margin"] >= 15
    assert selector.choice == selector.choices[-1]


@pytest.mark.parametrize("name", ["relevance", "relevance=eight or nine"])
def test_relevance_keeps_to_the_positives_once_they_fill_the_answers(name):
    X, digit = load_digits(return_X_y=True)
    y = np.where(digit >= 8, "eight or nine", "other")
    learner = run(make_selector(name), X / 16, y, start=20, rounds=15)
    assert Counter(learner.dataset.get_y())["eight or nine"] > 130


def test_relevance_names_a_label_that_does_not_exist():
    with pytest.raises(LabelogError, match="no label 'c'"):
        run(make_selector("relevance=c"), np.eye(4), np.array(list("abab")), start=2, rounds=1)
