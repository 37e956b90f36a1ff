from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.model_selection import cross_val_score

from labelog.errors import LabelogError
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.models.default import space
from labelog.server.learning.models.default.basis import BasisRidge
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.default.settings import VERSIONS
from labelog.server.learning.models.default.terms import count_terms


def accuracy(model, world):
    return np.mean(model.predict(world.X) == world.y)


@pytest.fixture(params=["exact", "basis"])
def either_fit(request, monkeypatch):
    if request.param == "basis":
        monkeypatch.setitem(VERSIONS, 1, replace(VERSIONS[1], exact_limit=10))


def test_names_recommend_before_the_first_answer(kit):
    world = kit.world()
    assert accuracy(kit.fit(kit.dataset(world)), world) > 0.9


def test_without_names_or_answers_every_label_is_as_likely(kit):
    world = kit.world()
    model = kit.fit(kit.dataset(world, classes=["0", "1", "2", "A"], hints=None))
    assert model.predict_proba(world.X) == pytest.approx(0.25)


def test_a_description_stands_in_for_a_meaningless_name(kit):
    world = kit.world()
    hints = replace(world.hints, descriptions=dict(enumerate(world.names)))
    assert accuracy(kit.fit(kit.dataset(world, classes=list("ABCD"), hints=hints)), world) > 0.9


def test_misleading_names_lose_their_say(kit):
    world = kit.world()
    honest = kit.fit(kit.dataset(world, range(20)))
    misled = kit.fit(kit.dataset(world, range(20), classes=world.names[::-1]))
    assert honest.name_weight_ > 0.7 and misled.name_weight_ < 0.1
    assert accuracy(misled, world) > 0.9


def test_the_unlabeled_pool_makes_one_answer_a_class_go_further(kit):
    world = kit.world(800, spread=1.6)
    first = np.unique(world.y, return_index=True)[1]
    blind = Examples([""] * 800, world.X.vectors)
    pooled = kit.fit(kit.dataset(world, first, X=blind, hints=None))
    alone = DefaultModel().fit(blind[first], world.y[first])
    assert (
        np.mean(pooled.predict(blind) == world.y) > np.mean(alone.predict(blind) == world.y) + 0.1
    )


@pytest.mark.parametrize("width", [0, 24], ids=["no encoder", "nothing encoded yet"])
def test_words_serve_where_there_are_no_vectors(kit, either_fit, width):
    world = kit.world()
    world.X = Examples(world.X.texts, np.zeros((400, width), np.float16))
    assert accuracy(kit.fit(kit.dataset(world, range(150), hints=None)), world) > 0.9


def test_an_accepted_word_moves_the_model_at_once(kit, either_fit):
    world = kit.world()
    dataset = kit.dataset(world, range(60))
    item = Examples(["a Zebra, please", "zebras please"], np.zeros((2, 24)))
    model = kit.fit(dataset)
    before = model.predict_proba(item)[:, 2]
    dataset.hints = replace(world.hints, words={2: ("zebra",)})
    after = kit.fit(dataset, model).predict_proba(item)[:, 2]
    assert after[0] > before[0] + 0.1
    assert after[1] == pytest.approx(before[1], abs=0.02)


def test_accepted_words_reach_items_that_lack_them(kit):
    world = kit.world()
    hints = Hints(words={0: ("money",), 1: ("parcel",), 2: ("login",), 3: ("tax",)})
    assert accuracy(kit.fit(kit.dataset(world, classes=list("ABCD"), hints=hints)), world) > 0.9


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("aaaurcew"), st.integers(0, 119)), max_size=8))
def test_a_model_that_was_kept_agrees_with_a_fresh_one(kit, steps):
    """Through answers, undos, corrections, new classes, encoding and word labels."""
    world = kit.world(120)
    world.X = world.X[np.r_[0:110, 0:10]]  # some rows come twice
    vectors = np.where(np.arange(120)[:, None] < 70, world.X.vectors, 0)
    dataset = kit.dataset(world, X=Examples(world.X.texts, vectors))
    kept = kit.fit(dataset)
    for step, row in steps:
        rows = slice(row, row + 15)
        if step in "aur":
            dataset.y[rows] = {"a": world.y[rows], "u": -1, "r": row % 4}[step]
        elif step == "c":
            dataset.add_classes([f"label {row}"])
        elif step == "e":
            vectors[rows] = world.X.vectors[rows]
        else:
            dataset.hints = replace(world.hints, words={row % 4: ("late",)})
        ours, fresh = kit.fit(dataset, kept), kit.fit(dataset)
        assert np.abs(ours.predict_proba(dataset.X) - fresh.predict_proba(dataset.X)).max() < 1e-4


def test_a_kept_model_notices_another_dataset_of_the_same_size(kit):
    first, second = (kit.dataset(kit.world(seed=seed), range(20)) for seed in (1, 2))
    reused = kit.fit(second, kit.fit(first))
    assert reused.predict_proba(second.X) == pytest.approx(kit.fit(second).predict_proba(second.X))


def test_an_item_scores_the_same_alone_and_after_it_was_forgotten(kit, monkeypatch):
    dataset, new = kit.dataset(kit.world(), range(40)), kit.world(60, seed=1).X
    together = kit.fit(dataset).predict_proba(new)
    monkeypatch.setattr(space, "CACHED_ITEMS", 5)
    model = kit.fit(dataset)
    alone = np.vstack([model.predict_proba(new[[row]]) for row in range(60)])
    assert np.abs(alone - together).max() < 1e-4


def test_held_out_probabilities_are_those_of_a_fit_without_the_row(kit):
    world = kit.world(spread=2)
    dataset = kit.dataset(world, range(40), classes=list("ABCD"), hints=None)
    model = kit.fit(dataset)
    held_out = model.held_out_proba()
    for row in (0, 17, 39):
        dataset.y[row] = -1
        without = kit.fit(dataset)
        without.calibration_ = model.calibration_
        assert without.predict_proba(world.X[[row]])[0] == pytest.approx(held_out[row], abs=2e-3)
        dataset.y[row] = world.y[row]


def test_on_a_basis_too_held_out_scores_are_those_of_a_fit_without_the_row(kit):
    world = kit.world(80, spread=2)
    basis, targets = space.Space(world.X, VERSIONS[1]).basis, np.eye(4)[world.y]
    vectors, terms = world.X.vectors, count_terms(world.X.texts)
    whole = BasisRidge(basis, vectors, terms, targets.__getitem__, 0.2)
    without = BasisRidge(basis, vectors[1:], terms[1:], targets[1:].__getitem__, 0.2)
    expected = without.scores(without.place(world.X[:1]))
    assert whole.held_out(np.array([0])) == pytest.approx(expected, abs=1e-3)


def test_confidence_matches_accuracy_when_answers_are_noisy(kit):
    world = kit.world(1500)
    random = np.random.default_rng(0)
    world.y = np.where(random.random(1500) < 0.4, random.integers(4, size=1500), world.y)
    chances = kit.fit(kit.dataset(world, range(400))).predict_proba(world.X[400:])
    assert chances.max(1).mean() == pytest.approx(
        np.mean(chances.argmax(1) == world.y[400:]), abs=0.08
    )


def test_multi_label_answers_give_independent_probabilities(kit, either_fit):
    world = kit.world()
    marks = np.column_stack([np.eye(4)[world.y], world.y < 2, np.zeros(400)])
    model = DefaultModel().fit(world.X[:200], sparse.csr_array(marks[:200]))
    assert np.mean(model.predict(world.X[200:]) == marks[200:]) > 0.97


@pytest.mark.parametrize(
    ("X", "y"),
    [
        load_digits(return_X_y=True),
        load_wine(return_X_y=True),
        make_circles(300, noise=0.05, factor=0.4, random_state=0),
    ],
    ids=["pixels", "columns of unlike scales", "two columns"],
)
def test_it_is_a_plain_classifier_for_numeric_rows(X, y):
    assert cross_val_score(DefaultModel(), X[:600], y[:600], cv=3).mean() > 0.88


def test_it_takes_plain_texts_wide_sparse_rows_and_missing_values():
    texts = DefaultModel().fit(
        ["good day", "bad day", "很好", "很坏"], ["up", "down", "up", "down"]
    )
    assert texts.predict(["so good", "坏了", "bad \ud800"]).tolist() == ["up", "down", "down"]
    wide = sparse.csr_array(([1.0] * 4, ([0, 1, 2, 3], [7, 7, 9000, 9000])), shape=(4, 10_000))
    assert DefaultModel().fit(wide, [0, 0, 1, 1]).predict(wide).tolist() == [0, 0, 1, 1]
    holes = np.array([[0, 0], [0, np.nan], [5, 5], [np.nan, 5]])
    assert DefaultModel().fit(holes, [0, 0, 1, 1]).predict(holes).tolist() == [0, 0, 1, 1]


def test_rows_that_do_not_fit_are_refused():
    with pytest.raises(LabelogError, match="3 rows and 2 labels"):
        DefaultModel().fit(np.eye(3), [0, 1])
    with pytest.raises(LabelogError, match="width"):
        DefaultModel().fit(np.eye(3), [0, 1, 1]).predict(np.eye(4))


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_copy_predicts_like_the_model_without_its_pool(kit, either_fit, multi_label):
    model = kit.fit(kit.dataset(kit.world(), range(60), multi_label=multi_label))
    copy, new = DefaultModel.from_arrays(model.to_arrays()), kit.world(100, seed=1).X
    assert np.mean(copy.predict(new) == model.predict(new)) > 0.95
    assert np.abs(copy.predict_proba(new)[7] - copy.predict_proba(new[[7]])[0]).max() < 1e-9


def test_the_copy_is_as_good_and_as_sure_on_skewed_classes(kit, either_fit):
    shares = [0.85, 0.1, 0.04, 0.01]
    model = kit.fit(kit.dataset(kit.world(600, spread=3, shares=shares), range(300)))
    copy, new = DefaultModel.from_arrays(model.to_arrays()), kit.world(500, 3, shares, seed=1)
    assert accuracy(copy, new) == pytest.approx(accuracy(model, new), abs=0.03)
    saved, live = (each.predict_proba(new.X).max(axis=1).mean() for each in (copy, model))
    assert saved == pytest.approx(live, abs=0.03)


def test_the_copy_holds_no_word_of_a_single_item(kit):
    world = kit.world()
    world.X.texts[0] += " Rumpelstiltskin"
    copy = DefaultModel.from_arrays(kit.fit(kit.dataset(world, range(60))).to_arrays())
    texts = ["Rumpelstiltskin", "Zarathustra", "parcel"]
    secret, unseen, common = copy.predict_proba(Examples(texts, np.zeros((3, 24))))
    assert secret.tolist() == unseen.tolist() != common.tolist()


@pytest.mark.parametrize("part", ["mean", "centers", "weights", "term_hashes", "offsets"])
def test_arrays_that_do_not_fit_together_are_refused(kit, part):
    arrays = kit.fit(kit.dataset(kit.world(60), range(20))).to_arrays()
    with pytest.raises(ValueError):
        DefaultModel.from_arrays(arrays | {part: arrays[part][1:]})
