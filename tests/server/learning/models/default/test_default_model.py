from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_wine, make_circles
from sklearn.model_selection import cross_val_score

from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.rows import join
from labelog.server.learning.text.phrases import JUDGMENTS


def accuracy(model, world):
    return np.mean(model.predict(world.X) == world.y)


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


def test_an_item_scores_the_same_alone_and_among_items_of_the_pool(kit):
    world = kit.world()
    model, items = (
        kit.fit(kit.dataset(world, range(40))),
        join([kit.world(9, seed=1).X, world.X[:9]]),
    )
    alone = np.vstack([model.predict_proba(items[[row]]) for row in range(18)])
    assert np.abs(alone - model.predict_proba(items)).max() < 1e-4


@pytest.mark.parametrize("exact_limit", [10, 100])
def test_held_out_probabilities_are_those_of_a_fit_without_the_row(
    kit, change_settings, exact_limit
):
    change_settings(exact_limit=exact_limit, evidence_steps=0, self_training_weight=0)
    world = kit.world(spread=2)
    world.X = Examples([""] * 400, world.X.vectors)
    dataset = kit.dataset(world, range(40), classes=list("ABCD"), hints=None)
    model = kit.fit(dataset)
    for row in (0, 17, 39):
        dataset.y[row] = -1
        without = kit.fit(dataset)
        without.calibration_ = model.calibration_
        expected = model.held_out_proba(np.array([row]))
        assert without.predict_proba(world.X[[row]]) == pytest.approx(expected, abs=2e-3)
        dataset.y[row] = world.y[row]


def test_both_solvers_give_the_same_model(kit, change_settings):
    dataset, new = kit.dataset(kit.world(spread=2), range(150)), kit.world(50, 2, seed=1).X
    dual = kit.fit(dataset)
    change_settings(exact_limit=10)
    primal = kit.fit(dataset)
    assert primal.predict_proba(new) == pytest.approx(dual.predict_proba(new), abs=1e-3)
    assert primal.covariance(new) == pytest.approx(dual.covariance(new), abs=1e-3)


def test_the_answers_decide_how_much_each_encoder_counts(kit, change_settings):
    """One encoder's clusters have nothing to do with the labels."""
    world, other = kit.world(800, spread=1.5), kit.world(800, spread=0.3, seed=1)
    world.X = Examples([""] * 800, np.hstack([other.X.vectors, world.X.vectors]))
    dataset = kit.dataset(world, range(40), classes=list("ABCD"), hints=Hints(views=(24, 24)))
    weighed = accuracy(kit.fit(dataset), world)
    change_settings(evidence_steps=0)
    assert weighed > max(accuracy(kit.fit(dataset), world), 0.85)


def test_a_judgment_is_learned_through_the_topics_that_hide_it(kit):
    world, random = kit.world(800, spread=1), np.random.default_rng(1)
    axis, world.y = np.eye(24)[0], random.integers(2, size=800)
    world.X = Examples([""] * 800, world.X.vectors + np.outer(4 * world.y - 2, axis))
    signs = np.resize([-9, 9], len(JUDGMENTS))
    encoded = Hints(vectors={p: sign * axis for p, sign in zip(JUDGMENTS, signs, strict=True)})
    told, untold = (
        accuracy(kit.fit(kit.dataset(world, range(6), classes=["0", "1"], hints=hints)), world)
        for hints in (encoded, None)
    )
    assert told > untold + 0.15


def test_a_class_that_the_pool_lacks_is_learned_from_its_answers(kit):
    world = kit.world(900)
    rare = np.flatnonzero(world.y == 3)
    dataset = kit.dataset(world, [*range(60), *rare[-3:]], pool=np.flatnonzero(world.y != 3))
    assert np.mean(kit.fit(dataset).predict(world.X[rare]) == 3) > 0.85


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


def test_an_unknown_version_is_refused():
    with pytest.raises(LabelogError, match="no version 9"):
        DefaultModel(version=9).fit(np.eye(2), [0, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("pool", [np.arange(0), None], ids=["no pool", "a pool"])
def test_the_smallest_projects_give_probabilities(kit, count, pool):
    world = kit.world(count)
    model = kit.fit(kit.dataset(world, range(count), pool=pool))
    assert model.predict_proba(world.X).sum(axis=1) == pytest.approx(1)


def test_two_questions_on_one_pool_study_it_once(kit):
    world = kit.world()
    first = kit.fit(kit.dataset(world, range(9)))
    assert kit.fit(kit.dataset(world, classes=["yes", "no"]))._space is first._space


@pytest.mark.filterwarnings("error")
def test_many_answers_of_one_class_leave_the_fit_sound(messages):
    truth = messages(900)
    y = np.array([0 if label == "billing" else -1 for label in truth.values()])
    dataset = Dataset.from_mask(list(truth), y, classes=["billing", "shipping", "login"])
    probabilities = ActiveLearner(DefaultModel(), dataset, None).fit().predict_proba(list(truth))
    assert np.isfinite(probabilities).all() and not probabilities[y == 0].argmax(axis=1).any()
