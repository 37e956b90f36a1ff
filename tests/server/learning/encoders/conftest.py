import json
import threading
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from huggingface_hub import constants, hf_api
from huggingface_hub.utils import _cache_assets
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = ["?", "red", "green", "blue"]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache / "hub"))
    monkeypatch.setattr(_cache_assets, "HF_ASSETS_CACHE", str(cache / "assets"))
    return cache


@pytest.fixture
def bag_of_words(tmp_path):
    """Makes an encoder whose token vectors are one-hot, so a text's vector is its bag of words."""

    def make(name="encoder", order=(0, 1, 2, 3), **saving):
        folder = tmp_path / name
        (folder / "onnx").mkdir(parents=True, exist_ok=True)
        (folder / "1_Pooling").mkdir(exist_ok=True)
        (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode": "mean"}))
        tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.save(str(folder / "tokenizer.json"))
        model = onnx.parser.parse_model(
            """<ir_version: 9, opset_import: ["": 17]>
            bag (int64[1, n] input_ids) => (float[1, n, 4] states)
            { states = Gather(table, input_ids) }"""
        )
        table = np.eye(4, dtype=np.float32)[list(order)]
        model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
        onnx.save(model, folder / "onnx" / "model.onnx", **saving)
        return folder

    return make


@pytest.fixture
def folder(bag_of_words):
    return bag_of_words()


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
        hub.open.wait(60)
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
        self.open = threading.Event()
        self.open.set()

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
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", address)
    monkeypatch.setenv("HF_HOME", str(own_cache))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
    yield hub
    hub.stop()
