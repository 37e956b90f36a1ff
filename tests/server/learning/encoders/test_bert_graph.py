import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from labelog.server.learning.encoders import Content, choose_encoder, load_encoder

pytestmark = pytest.mark.usefixtures("own_cache")
WORDS = ["<s>", "<pad>", "</s>", "?", *map(str, range(40))]
TEXTS = [" ".join(map(str, np.random.default_rng(n).integers(40, size=n))) for n in (1, 7, 30, 150)]


def save_tokenizer(folder):
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(folder / "tokenizer.json"))


def encode(name):
    return load_encoder(choose_encoder("text", name, [])).encode([*map(Content, TEXTS)])


@pytest.mark.parametrize(
    ("kind", "head", "precision"),
    [
        ("bert", "AutoModel", "float32"),
        ("bert", "AutoModelForMaskedLM", "bfloat16"),
        ("xlm-roberta", "AutoModelForMaskedLM", "float32"),
        ("distilbert", "AutoModel", "float16"),
        ("mpnet", "AutoModel", "float32"),
    ],
)
def test_each_architecture_gives_the_vectors_of_sentence_transformers(
    tmp_path, kind, head, precision
):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 64
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(WORDS), **sizes)
    torch.manual_seed(0)
    model = getattr(transformers, head).from_config(config)
    for name, weights in model.named_parameters():
        # Large enough that any weight that is left out or misplaced shows.
        weights.data += torch.randn_like(weights) * (2 if "relative" in name else 0.15)
    model.to(getattr(torch, precision)).save_pretrained(tmp_path)
    save_tokenizer(tmp_path)
    reading = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "<pad>"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(reading))
    name = f"{tmp_path},pooling=max,prefix=3 4 "
    assert (encode(name) * encode(f"torch:{name}")).sum(axis=1).min() > 0.999


def test_a_graph_is_built_once_for_each_set_of_weights_and_ignores_its_batch(tmp_path, own_cache):
    def save(seed):
        random = np.random.default_rng(seed)
        linear = ["self.query", "self.key", "self.value", "output.dense"]
        layer = [f"attention.{name}" for name in linear] + ["intermediate.dense", "output.dense"]
        shapes = {f"embeddings.{name}_embeddings.weight": (64, 8) for name in ("word", "position")}
        shapes |= {f"encoder.layer.0.{name}.weight": (8, 8) for name in layer}
        shapes |= {f"encoder.layer.0.{name}.bias": (8,) for name in layer}
        for norm in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
            shapes |= {f"{norm}.LayerNorm.{name}": (8,) for name in ("gamma", "beta")}
        weights = {name: random.normal(size=shape).astype("f4") for name, shape in shapes.items()}
        save_file(weights, tmp_path / "model.safetensors")

    def built():
        return {path: path.stat().st_ino for path in own_cache.rglob("*") if path.is_file()}

    config = {"model_type": "bert", "hidden_act": "gelu", "max_position_embeddings": 64}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    (tmp_path / "config.json").write_text(json.dumps(config))
    save_tokenizer(tmp_path)
    save(0)
    name = f"{tmp_path},pooling=mean"
    vectors, graphs = encode(name), built()
    assert np.array_equal(encode(name), vectors)
    assert built() == graphs
    encoder = load_encoder(choose_encoder("text", name, []))
    company = [Content(f"{number} 5 {number % 3}") for number in range(40)]
    assert np.array_equal(encoder.encode(company)[7:8], encoder.encode(company[7:8]))
    save(1)
    assert not np.allclose(encode(name), vectors, atol=0.1)
    assert len(built()) == len(graphs) + 1
