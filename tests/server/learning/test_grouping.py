import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from labelog.server.learning import grouping
from labelog.server.learning.metrics.label_errors import random_stretches


@settings(max_examples=10)
@given(st.integers(2, 6), st.integers(0, 99))
def test_clear_clusters_are_counted_found_and_extended(count, seed):
    random, truth = np.random.default_rng(seed), np.arange(40 * count + 20) % count
    vectors = grouping.centered(np.eye(8)[truth] + random.normal(0, 0.08, (len(truth), 8)))
    groups = grouping.cluster(vectors[:-20], range(2, 9), seed)
    placed = grouping.place(vectors[-20:], vectors[:-20], groups)
    assert adjusted_rand_score(truth, [*groups, *placed]) == 1


def test_terms_are_telling_words_and_fixed_pairs():
    texts = ["my credit card broke", "my credit card is new", "my parcel is late", "my late parcel"]
    terms = grouping.telling_terms(texts, np.array([0, 0, 1, 1]), 2)
    assert terms == [["credit card"], ["late", "parcel"]]


@given(st.integers(0, 60), st.integers(10, 40), st.integers(10, 40))
def test_each_run_of_surprising_answers_is_found_apart(start, first, second):
    ratios = np.repeat([-1.0, 1, -1, 1, -1], [start, first, 50, second, 5])
    later = start + first + 50
    assert random_stretches(ratios) == [range(start, start + first), range(later, later + second)]
