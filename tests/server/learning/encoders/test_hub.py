import json
import shutil
import threading
import time
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder
from labelog.server.learning.encoders.text import stand_in

SPEC = choose_encoder("text", "some/model", [])


class Handler(BaseHTTPRequestHandler):
    """As much of the hub as a download needs. The server's `cut` stops the graph halfway."""

    def do_GET(self):
        hub = self.server
        if "/resolve/" in self.path:
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        else:
            revision, name = self.path.partition("/revision/")[2].partition("?")[0], None
        revision = revision if revision in hub.commits else hub.main
        files = hub.commits[revision]
        listing = {"id": "some/model", "siblings": [{"rfilename": file} for file in files]}
        body = files[name] if name else json.dumps(listing).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", revision)
        self.end_headers()
        if self.command == "GET":
            cut = hub.cut and self.path.endswith(".onnx")
            self.wfile.write(body[: len(body) // 2] if cut else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.commits, self.cut = {}, False

    def publish(self, folder):
        self.main = sha1(bytes(len(self.commits))).hexdigest()
        paths = (path for path in folder.rglob("*") if path.is_file())
        self.commits[self.main] = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths}

    def stop(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def hub(folder, own_cache, monkeypatch):
    hub = Hub()
    hub.publish(folder)
    address = f"http://127.0.0.1:{hub.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # the client waits between retries
    threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
    yield hub
    hub.stop()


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


def test_the_first_encoder_stands_in_until_the_others_are_downloaded(hub, folder):
    spec = choose_encoder("text", f"{folder}+some/model", [])
    assert stand_in(spec) == spec["views"][0] | {"stands_in_for": spec}
    assert stand_in(SPEC) is None
    load_encoder(spec)
    assert stand_in(spec) is None
