import shutil
import time

import pytest

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder

SPEC = choose_encoder("text", "some/model", [])


@pytest.fixture(autouse=True)
def _no_pause_between_retries(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def red_column(spec):
    return load_encoder(spec).encode([Content("red")])[0].argmax()


def test_a_download_cut_short_fails_clearly_then_heals_then_needs_no_hub(hub, own_cache):
    hub.cut = True
    with pytest.raises(LabelogError, match="some/model could not be downloaded"):
        load_encoder(SPEC)
    hub.cut, size, seen = False, len(hub.commits[hub.main]["onnx/model.onnx"]), []
    pinned = load_encoder(SPEC, lambda *now: seen.append(now)).spec
    assert seen[-1] == (size, size)
    hub.stop()
    assert red_column(SPEC) == red_column(pinned) == 1
    shutil.rmtree(own_cache / "assets")
    assert red_column(SPEC) == red_column({"kind": "text", "name": "some/model"}) == 1
    shutil.rmtree(own_cache)
    with pytest.raises(LabelogError, match="some/model could not be downloaded"):
        load_encoder(pinned)


def test_a_pinned_spec_keeps_its_revision_when_main_moves(hub, own_cache, bag_of_words):
    pinned = load_encoder(SPEC).spec
    assert (pinned["revision"], pinned["width"]) == (hub.main, 4)
    hub.publish(bag_of_words("retrained", (3, 2, 1, 0)))
    shutil.rmtree(own_cache)
    assert (red_column(SPEC), red_column(pinned)) == (2, 1)
    with pytest.raises(LabelogError, match="some/model has changed"):
        load_encoder(pinned | {"revision": hub.main})


@pytest.mark.parametrize("file", ["onnx/model.onnx", "1_Pooling/config.json"])
def test_a_folder_that_has_changed_is_refused(folder, bag_of_words, file):
    pinned = load_encoder(choose_encoder("text", str(folder), [])).spec
    (folder / "notes.json").write_text("{}")
    assert load_encoder(pinned).spec == pinned
    other = bag_of_words("other", (3, 2, 1, 0))
    (other / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    shutil.copy(other / file, folder / file)
    with pytest.raises(LabelogError, match="has changed"):
        load_encoder(pinned)


def test_a_pooling_file_that_is_not_cached_is_fetched_or_missed(hub, own_cache):
    hub.commits[hub.main]["1_Pooling/config.json"] = b'{"pooling_mode": "cls"}'

    def forget_pooling():
        shutil.rmtree(own_cache / "assets")
        shutil.rmtree(next(own_cache.rglob("1_Pooling")))

    load_encoder(SPEC)
    forget_pooling()
    assert load_encoder(SPEC).encode([Content("blue red red")])[0].argmax() == 3
    forget_pooling()
    hub.stop()
    with pytest.raises(LabelogError, match="does not say how it pools"):
        load_encoder(SPEC)


def test_weights_beside_the_graph_are_fetched_and_pinned(hub, bag_of_words):
    saving = {"save_as_external_data": True, "location": "tables.bin", "size_threshold": 0}
    hub.publish(bag_of_words("large", **saving))
    assert "onnx/tables.bin" in load_encoder(SPEC).spec["files"]
    assert red_column(SPEC) == 1


@pytest.mark.parametrize("name", ["/models/gone", r"C:\models\gone", r"\\files\models\gone"])
def test_the_folder_of_any_system_is_missed_and_not_taken_for_a_hub_name(hub, name):
    with pytest.raises(LabelogError, match=r"folder .* is missing"):
        load_encoder(SPEC | {"name": name})
