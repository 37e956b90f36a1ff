import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.offsets import (
    WithOffsets,
    cross_validated_offsets,
    helpful_offsets,
    macro_f1,
    search_offsets,
)


def f1(y, probabilities, offsets=0):
    return f1_score(y, (probabilities + offsets).argmax(axis=1), average="macro")


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ([[700, 50, 5], [50, 40, 0], [20, 10, 5]], 0.5204),
        ([[560, 100, 95], [15, 70, 5], [5, 0, 30]], 0.5803),
    ],
)
def test_macro_f1_is_the_mean_over_classes(matrix, expected):
    true, said = np.repeat(np.indices((3, 3)).reshape(2, -1), np.ravel(matrix), axis=1)
    assert macro_f1(true, said, 5) == pytest.approx(expected, abs=5e-5)


@given(st.integers(0, 10**6), st.integers(1, 25), st.integers(2, 5))
def test_no_single_offset_can_be_bettered_even_with_repeated_rows(seed, rows, classes):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.ones(classes), rows)[rng.integers(rows, size=rows)]
    y = rng.integers(classes, size=rows)
    offsets = search_offsets(probabilities, y, moves=0)
    found = f1(y, probabilities, offsets)
    assert found >= f1(y, probabilities) - 1e-9
    for move in np.kron(np.linspace(-1.5, 1.5, 60)[:, None], np.eye(classes)):
        assert macro_f1(y, (probabilities + offsets + move).argmax(axis=1), classes) <= found + 1e-9


def test_offsets_that_only_fit_noise_are_dropped():
    rng = np.random.default_rng(0)
    probabilities, y = rng.dirichlet(np.ones(4), 200), rng.integers(4, size=200)
    assert f1(y, probabilities, search_offsets(probabilities, y, moves=50)) > f1(y, probabilities)
    assert not helpful_offsets(probabilities, y).any()


@pytest.fixture(scope="module")
def imbalanced():
    return make_classification(
        4000, 6, n_informative=4, n_classes=3, weights=[0.9, 0.06], class_sep=0.5, random_state=0
    )


def test_offsets_rescue_rare_classes_on_new_rows(imbalanced):
    X, y = imbalanced
    names = np.array(["common", "rare", "rarer"])[y]
    plain = LogisticRegression().fit(X[:2000], names[:2000])
    shifted = WithOffsets(LogisticRegression()).fit(X[:2000], names[:2000])
    before, after = (
        f1_score(names[2000:], model.predict(X[2000:]), average="macro")
        for model in (plain, shifted)
    )
    assert after > before + 0.02
    assert shifted.predict_proba(X[:5]) == pytest.approx(plain.predict_proba(X[:5]))


def test_a_group_is_never_predicted_by_a_model_that_saw_it(imbalanced):
    class Watchful(LogisticRegression):
        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return super().fit(X[:, 1:], y)

        def predict_proba(self, X):
            assert not self.seen_ & set(X[:, 0])
            return super().predict_proba(X[:, 1:])

    X, y = imbalanced
    groups = np.arange(300) // 6
    dataset = Dataset(np.column_stack([groups, X[:300]]), y[:300], test_size=0)
    assert len(cross_validated_offsets(ActiveLearner(Watchful(), dataset, None), groups)) == 3
