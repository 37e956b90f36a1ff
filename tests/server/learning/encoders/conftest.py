import json

import numpy as np
import onnx
import pytest
from huggingface_hub import constants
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
