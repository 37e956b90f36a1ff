import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.rows import join
from labelog.server.learning.selectors.default import DefaultSelector
from labelog.server.learning.text.junk import is_junk


def ask(dataset, answers, rounds, batch=10):
    learner, asked = ActiveLearner(DefaultModel(), dataset, DefaultSelector()), []
    for _ in range(rounds):
        rows = learner.fit().select(batch)
        learner.tag_elements(rows, answers[rows])
        asked.extend(rows)
    return np.array(asked)


def with_extra_rows(world, texts):
    """The extra rows form a cloud of their own, and the oracle skips them."""
    random = np.random.default_rng(1)
    vectors = (random.normal(size=24) + random.normal(size=(len(texts), 24))).astype(np.float16)
    world.X = join([world.X, Examples(texts, vectors)])
    world.y = np.append(world.y, np.full(len(texts), -2))
    return world


def test_the_first_picks_cover_every_topic_without_names(kit):
    world = kit.world(spread=0.6, shares=[0.55, 0.25, 0.1, 0.1])
    dataset = kit.dataset(world, classes=list("ABCD"), hints=None)
    assert set(world.y[ask(dataset, world.y, 1, batch=6)]) == {0, 1, 2, 3}


def test_a_rare_class_gets_more_than_its_share(kit):
    world = kit.world(1000, shares=[0.5, 0.29, 0.2, 0.01])
    assert (world.y[ask(kit.dataset(world), world.y, 5)] == 3).sum() >= 3


def test_copies_of_one_item_are_not_asked_together(kit):
    world = kit.world(100)
    rows = np.r_[0:100, np.zeros(30, int)]
    world.X, world.y = world.X[rows], world.y[rows]
    assert (rows[ask(kit.dataset(world), world.y, 1)] == 0).sum() <= 1


def test_junk_comes_last_but_it_comes(kit):
    world = with_extra_rows(kit.world(40), ["[deleted]", "12345", "N/A", ""] * 3)
    asked = world.y[ask(kit.dataset(world), world.y, 6)]
    assert (asked[:40] >= 0).all() and (asked[40:] == -2).sum() == 12


def test_what_keeps_being_skipped_is_offered_less(kit):
    world = with_extra_rows(kit.world(), [f"out of office until day {n}" for n in range(200)])
    assert (world.y[ask(kit.dataset(world), world.y, 8)][10:] == -2).mean() < 0.1


def test_the_reasons_follow_the_state_of_the_model(kit):
    world = kit.world(spread=2.5)
    reasons = []
    for answered in (0, 150):
        learner = ActiveLearner(
            DefaultModel(), kit.dataset(world, range(answered)), DefaultSelector()
        )
        learner.fit().select(20)
        reasons.append(set(learner.reasons.values()))
    assert reasons[0] == {"typical of many items"}
    assert "torn between two labels" in reasons[1] - reasons[0]


@pytest.mark.parametrize("n", [0, 1, 150, 700, 5000])
def test_it_gives_as_many_distinct_positions_as_there_is_room_for(kit, n):
    world, selector = kit.world(900), DefaultSelector()
    picks = selector.select(kit.fit(kit.dataset(world, range(10))), world.X, n)
    assert len(set(picks.tolist())) == len(picks) == min(n, 900)
    assert len(selector.reasons or []) == len(picks)


def test_with_another_model_and_no_dataset_it_asks_the_closest_call():
    model = LogisticRegression().fit([[-1.0], [1.0]], [0, 1])
    assert DefaultSelector().select(model, np.array([[-3], [0.1], [2]]), 1).tolist() == [1]


@pytest.mark.parametrize("text", ["", " ", "[removed]", "<empty>", "n/a", "42!", "http://x.org/a"])
def test_junk(text):
    assert is_junk(text)


@pytest.mark.parametrize("text", ["no", "好", "I deleted it", "[urgent] refund", "(not so good)"])
def test_not_junk(text):
    assert not is_junk(text)
