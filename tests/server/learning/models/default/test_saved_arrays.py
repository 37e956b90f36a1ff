from dataclasses import replace

import numpy as np
import pytest

from labelog.server.learning.examples import Examples
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.model_file import container

SKEWED = [0.85, 0.1, 0.04, 0.01]


def saved(model):
    return DefaultModel.from_arrays(container.unpack(container.pack(model.to_arrays())))


@pytest.mark.parametrize("kind", ["text", "words alone", "table", "two encoders", "multi-label"])
def test_the_saved_model_is_the_live_one(kit, either_fit, kind):
    def shaped(items):
        texts = [""] * len(items) if kind == "table" else items.texts
        return Examples(texts, items.vectors[:, : 0 if kind == "words alone" else 24])

    world, new = kit.world(300, 3, SKEWED), shaped(kit.world(50, 3, SKEWED, seed=1).X)
    hints = replace(world.hints, words={1: ("late",)}, views=(10, 14) * (kind == "two encoders"))
    parts = {"X": shaped(world.X), "hints": hints, "multi_label": kind == "multi-label"}
    model = kit.fit(kit.dataset(world, range(100), **parts))
    copy = saved(model)
    assert np.abs(copy.predict_proba(new) - model.predict_proba(new)).max() < 1e-4
    assert np.abs(copy.predict_proba(new)[7] - copy.predict_proba(new[[7]])[0]).max() < 1e-9


def test_it_holds_no_word_of_a_single_item(kit):
    world = kit.world()
    world.X.texts[0] += " Rumpelstiltskin"
    copy = saved(kit.fit(kit.dataset(world, range(60))))
    texts = ["a b c d Rumpelstiltskin", "a b c d Zarathustra", "a b c d parcel"]
    secret, unseen, common = copy.predict_proba(Examples(texts, np.zeros((3, 24))))
    assert secret.tolist() == unseen.tolist() != common.tolist()


def test_the_weights_do_not_single_out_the_words_of_one_answered_item(kit, either_fit):
    world = kit.world()
    for row in (0, 200, 300):
        world.X.texts[row] += " zebra"
    model = kit.fit(kit.dataset(world, range(60)))
    readout = saved(model)._loaded
    (term,) = readout.basis.vocabularies[0].rows(["zebra"]).indices
    assert term not in readout.regression.terms and len(readout.regression.terms) > 20


def test_version_1_is_saved_as_a_fit_of_the_newest(kit):
    world = kit.world()
    dataset = kit.dataset(world, range(60))
    copy = saved(kit.fit(dataset, DefaultModel(version=1)))
    expected = kit.fit(dataset).predict_proba(world.X)
    assert copy.predict_proba(world.X) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "path",
    [
        ("offsets",),
        *(("views", 0, part) for part in ("mean", "centers", "smoother", "axes")),
        ("vocabularies", 0, 0),
        *(("regression", part) for part in ("weights", "terms", "offsets")),
        ("heads", 0, "weights"),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(kit, path):
    holder = arrays = kit.fit(kit.dataset(kit.world(60), range(20))).to_arrays()
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = holder[path[-1]][1:]
    with pytest.raises(ValueError):
        DefaultModel.from_arrays(arrays)


def test_a_very_wide_table_takes_no_matrix_of_its_width_squared(kit):
    world = kit.world(80)
    world.X = Examples([""] * 80, np.tile(world.X.vectors, 500))
    model = kit.fit(kit.dataset(world, range(30), hints=None))
    assert len(container.pack(model.to_arrays())) < 4e6
    assert np.mean(saved(model).predict(world.X) == world.y) > 0.9
