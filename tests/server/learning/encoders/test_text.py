import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder
from labelog.server.learning.encoders.text import ENGLISH, MULTILINGUAL

WORDS = ["?", "red", "green", "blue"]


@pytest.fixture
def folder(tmp_path):
    """An encoder whose token vectors are one-hot, so a text's vector is its bag of words."""
    folder = tmp_path / "encoder"
    (folder / "onnx").mkdir(parents=True)
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["": 17]>
        bag (int64[1, n] input_ids) => (float[1, n, 4] states)
        <float[4, 4] table = {1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1}>
        { states = Gather(table, input_ids) }"""
    )
    onnx.save(graph, folder / "onnx" / "model.onnx")
    return folder


def encode(name, *texts, threads=1):
    encoder = load_encoder(choose_encoder("text", name and str(name), []), threads=threads)
    return encoder.encode([Content(text) for text in texts])


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["Where is my card?", "the café was closed", "lol", "refund"], ENGLISH),
        (["Pon una alarma para las siete", "Borrar alarmas por favor"], MULTILINGUAL),
        (["Ich habe die Karte nicht"], MULTILINGUAL),
        (["我的卡在哪里", "Где моя карта"], MULTILINGUAL),
        (["Where is my card?", "What is the fee?", "Où est ma carte ?"], MULTILINGUAL),
        ([], ENGLISH),
    ],
)
def test_the_language_decides_the_default(texts, name):
    assert choose_encoder("text", None, [*map(Content, texts)]) == {"kind": "text", "name": name}


def test_names_that_cannot_be_an_encoder_are_refused():
    assert choose_encoder("text", "none", []) is None
    with pytest.raises(LabelogError, match="neither a folder nor a hub name"):
        choose_encoder("text", "../no such folder", [])
    with pytest.raises(LabelogError, match="no encoder for 'os'"):
        load_encoder({"kind": "os"})


def test_a_folder_encodes_to_unit_vectors_in_order(folder):
    vectors = encode(folder, "red", "blue green", "\ud800", "", threads=2)
    expected = [[0, 1, 0, 0], [0, 0, 0.5**0.5, 0.5**0.5], [1, 0, 0, 0], [1, 0, 0, 0]]
    assert vectors == pytest.approx(np.array(expected))
    assert encode(folder).shape == (0, 4)


def test_a_long_text_is_read_past_its_first_window(folder):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 128}')
    vector = encode(folder, "red " * 256 + "green " * 256 + "blue " * 256)[0]
    assert vector == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])


def test_a_model_that_pools_its_first_token_is_read_that_way(folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    assert encode(folder, "green red red")[0] == pytest.approx([0, 0, 1, 0])


def test_a_damaged_or_missing_folder_gets_a_sentence(folder):
    (folder / "onnx" / "model.onnx").write_bytes(b"half a model")
    with pytest.raises(LabelogError, match="could not be loaded"):
        encode(folder, "red")
    with pytest.raises(LabelogError, match="is missing"):
        load_encoder({"kind": "text", "name": str(folder / "gone")})


def test_a_model_that_names_its_own_code_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Net"}]')
    with pytest.raises(LabelogError, match=r"code of its own|No usable ONNX"):
        encode(folder, "red")
    assert not (folder / "ran").exists()


def test_the_default_encoder_gives_a_text_one_vector_in_any_company():
    texts = ["I lost my card", "my card is gone", "what a fine day " * 40]
    try:
        together = encode(None, *texts, threads=2)
    except LabelogError as error:
        pytest.skip(str(error))
    assert np.array_equal(together[0], encode(None, texts[0])[0])
    assert together[0] @ together[1] > together[0] @ together[2] + 0.4


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as a download needs. The server's `cut` stops the graph halfway."""

    def do_GET(self):
        files, name = self.server.files, self.path.partition("/resolve/main/")[2]
        listing = {"id": "some/model", "siblings": [{"rfilename": file} for file in files]}
        body = files[name] if name else json.dumps(listing).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        if self.command == "GET":
            cut = self.server.cut and name.endswith(".onnx")
            self.wfile.write(body[: len(body) // 2] if cut else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


DOWNLOAD = """
import time
time.sleep = lambda seconds: None  # the hub's client waits between its retries
from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, load_encoder
seen = []
try:
    encoder = load_encoder({"kind": "text", "name": "some/model"}, lambda *now: seen.append(now))
    print("encoded", encoder.encode([Content("red")])[0].argmax(), *seen[-1:])
except LabelogError as error:
    print(error)
"""


def test_a_download_cut_short_fails_clearly_then_heals_then_needs_no_hub(folder, tmp_path):
    hub = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    hub.files = {
        name: (folder / name).read_bytes() for name in ("tokenizer.json", "onnx/model.onnx")
    }
    threading.Thread(target=hub.serve_forever, daemon=True).start()

    def load(cache):
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "127.0.0.1"}
        kept = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        environment = kept | settings | {"HF_HOME": str(tmp_path / cache)}
        command = [sys.executable, "-c", DOWNLOAD]
        return subprocess.check_output(command, env=environment, text=True, timeout=120).strip()

    with hub:
        hub.cut = True
        assert "some/model could not be downloaded" in load("cache")
        hub.cut, size = False, len(hub.files["onnx/model.onnx"])
        assert load("cache") == f"encoded 1 ({size}, {size})"
        hub.shutdown()
    assert load("cache") == "encoded 1"
    assert "some/model could not be downloaded" in load("empty cache")
