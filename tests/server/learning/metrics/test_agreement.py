import csv
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from labelog.server.learning.metrics.agreement import (
    confused_labels,
    dawid_skene,
    krippendorff_alpha,
    pairwise_kappa,
)

# (item, person) -> label
ballots = st.dictionaries(
    st.tuples(st.integers(0, 7), st.integers(0, 3)), st.integers(0, 3), min_size=6
)


def arrays(votes):
    item, person = np.array(list(votes)).T
    return item * 1000, person + 50, np.array(list(votes.values()))


@given(ballots)
def test_alpha_agrees_with_the_krippendorff_package(votes):
    table = np.full((4, 8), np.nan)
    for (item, person), label in votes.items():
        table[person, item] = label
    pairable = table[:, (~np.isnan(table)).sum(axis=0) > 1]
    item, _, label = arrays(votes)
    if len(set(pairable[~np.isnan(pairable)])) < 2:
        assert krippendorff_alpha(item, label) is None
    else:
        expected = krippendorff.alpha(table, level_of_measurement="nominal")
        assert krippendorff_alpha(item, label) == pytest.approx(expected)


@given(ballots)
def test_kappa_agrees_with_scikit_learn(votes):
    found = {(pair.first - 50, pair.second - 50): pair for pair in pairwise_kappa(*arrays(votes))}
    for a, b in combinations(range(4), 2):
        both = [(votes[i, a], votes[i, b]) for i in range(8) if {(i, a), (i, b)} <= set(votes)]
        if not both:
            assert (a, b) not in found
        elif len(np.unique(both)) == 1:
            assert found[a, b][2:] == (len(both), 1.0, None)
        else:
            assert found[a, b].items == len(both)
            assert found[a, b].kappa == pytest.approx(cohen_kappa_score(*np.array(both).T))


def test_confused_labels_count_items_not_votes():
    item, label = [1, 1, 1, 2, 2, 3, 3, 4], [5, 5, 9, 9, 5, 0, 9, 0]
    assert confused_labels(item, label) == [(5, 9, 2), (0, 9, 1)]


def test_no_votes_give_no_figures():
    assert krippendorff_alpha([], []) is None
    assert pairwise_kappa([], [], []) == confused_labels([], []) == []
    assert len(dawid_skene([], [], []).labels) == 0


def test_careful_people_outvote_more_careless_ones():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    care = np.array([0.95, 0.9, 0.1, 0.1, 0.1])
    votes = np.where(rng.random((400, 5)) < care, truth[:, None], rng.integers(3, size=(400, 5)))
    item, person = np.indices(votes.shape).reshape(2, -1)
    consensus = dawid_skene(item, person, votes.ravel())
    assert np.mean(consensus.labels == truth) > 0.93
    assert consensus.reliability == pytest.approx(care + (1 - care) / 3, abs=0.07)


def test_unanimous_votes_stand_and_an_unused_label_is_never_chosen():
    consensus = dawid_skene([7, 7, 8, 8, 9], [0, 1, 0, 1, 2], [0, 0, 2, 2, 2])
    assert consensus.labels.tolist() == [0, 2, 2]
    assert not consensus.probabilities[:, 1].any()


@pytest.mark.parametrize(("name", "accuracy"), [("crowd_dog", 0.843), ("crowd_product", 0.940)])
def test_real_votes_reach_the_known_accuracy(public_data, name, accuracy):
    def read(file):
        return list(csv.DictReader((public_data / name / file).read_text("utf-8").splitlines()))

    votes = read("annotations.csv")
    gold = {int(row["item"]): row["label"] for row in read("gold.csv")}
    names, label = np.unique([row["label"] for row in votes], return_inverse=True)
    person = [int(row["annotator"][1:]) for row in votes]
    consensus = dawid_skene([int(row["item"]) for row in votes], person, label)
    right = names[consensus.labels] == [gold[item] for item in consensus.items]
    assert right.mean() >= accuracy - 0.005
