"""A BERT-family model's safetensors as an 8-bit ONNX graph that reads one unpadded text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from labelog.server.learning.encoders.recipe import WINDOW, first_position

Config = Mapping[str, Any]
GRAPH_VERSION = 1
"""Part of a cached graph's name: raise it with any change to what is built."""
_ROWS_AT_ONCE = 8192
_GELU_DEPTH = np.array([0.2], np.float32)
"""GELU never goes below minus this."""


class Layout(NamedTuple):
    """What an architecture calls the weights of layer {}."""

    layer: str = "encoder.layer.{}."
    attention: tuple[str, ...] = tuple(f"attention.self.{x}" for x in ("query", "key", "value"))
    projection: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expansion: str = "intermediate.dense"
    contraction: str = "output.dense"
    output_norm: str = "output.LayerNorm"
    prefix: str = "bert."
    """Before every name, in a checkpoint that has a task's head."""


LAYOUTS = {
    "bert": Layout(),
    "roberta": Layout(prefix="roberta."),
    "xlm-roberta": Layout(prefix="roberta."),
    "camembert": Layout(prefix="roberta."),
    "mpnet": Layout(
        attention=tuple(f"attention.attn.{x}" for x in "qkv"),
        projection="attention.attn.o",
        attention_norm="attention.LayerNorm",
        prefix="mpnet.",
    ),
    "distilbert": Layout(
        layer="transformer.layer.{}.",
        attention=tuple(f"attention.{x}_lin" for x in "qkv"),
        projection="attention.out_lin",
        attention_norm="sa_layer_norm",
        expansion="ffn.lin1",
        contraction="ffn.lin2",
        output_norm="output_layer_norm",
        prefix="distilbert.",
    ),
}


def can_build(config: Config) -> bool:
    return (
        config.get("model_type") in LAYOUTS
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and not config.get("auto_map")
    )


def build_graph(weights: Path, config: Config) -> bytes:
    """From `input_ids` (1, tokens) to `last_hidden_state` (1, tokens, width)."""
    with safe_open(weights, framework="numpy") as tensors:
        return _Builder(tensors, config).build()


class _Builder:
    def __init__(self, tensors: Any, config: Config) -> None:
        self._tensors, self._config = tensors, config
        self._layout = LAYOUTS[config["model_type"]]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._names = {
            name.removeprefix(self._layout.prefix)
            .replace(".gamma", ".weight")
            .replace(".beta", ".bias"): name
            for name in tensors.keys()  # noqa: SIM118
        }
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )
        self._graph = self._model.graph

    def build(self) -> bytes:
        config = self._config
        length = self._op("Shape", "input_ids", start=1)
        states = self._embeddings(length)
        bias = self._relative_bias(length) if config["model_type"] == "mpnet" else ""
        for number in range(config.get("num_hidden_layers") or config["n_layers"]):
            states = self._layer(states, self._layout.layer.format(number), bias)
        self._graph.node[-1].output[0] = "last_hidden_state"
        describe = helper.make_tensor_value_info
        self._graph.input.append(describe("input_ids", TensorProto.INT64, [1, "tokens"]))
        self._graph.output.append(describe("last_hidden_state", TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _embeddings(self, length: str) -> str:
        table = self._tensors.get_slice(self._names["embeddings.word_embeddings.weight"])
        size = table.get_shape()[0]
        blocks = [
            _quantized(table[start : min(start + _ROWS_AT_ONCE, size)])
            for start in range(0, size, _ROWS_AT_ONCE)
        ]
        codes, scales = (
            self._op("Gather", np.concatenate(part), "input_ids")
            for part in zip(*blocks, strict=True)
        )
        words = self._op("Mul", self._op("Cast", codes, to=TensorProto.FLOAT), scales)
        first = first_position(self._config)
        positions = self._weight("embeddings.position_embeddings.weight")[first:]
        if "embeddings.token_type_embeddings.weight" in self._names:
            positions = positions + self._weight("embeddings.token_type_embeddings.weight")[0]
        places = self._op("Slice", positions[None], np.array([0]), length, np.array([1]))
        return self._add_and_norm(words, places, "embeddings.LayerNorm")

    def _relative_bias(self, length: str) -> str:
        """MPNet adds to each attention score a weight for the distance, in T5's buckets."""
        places = np.arange(WINDOW)
        offset = places[None] - places[:, None]
        distance = np.abs(offset)
        far = 8 + (2 * np.log2(distance.clip(8) / 8)).astype(int)
        buckets = 16 * (offset > 0) + np.where(distance < 8, distance, far.clip(max=15))
        table = self._weight("encoder.relative_attention_bias.weight").T[None, :, buckets]
        ends = self._op("Concat", length, length, axis=0)
        return self._op("Slice", table, np.array([0, 0]), ends, np.array([2, 3]))

    def _layer(self, states: str, layer: str, bias: str) -> str:
        layout = self._layout
        heads = self._config.get("num_attention_heads") or self._config["n_heads"]
        query, key, value = (self._linear(states, layer + name) for name in layout.attention)
        mixed = self._fused("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads)
        update = self._linear(mixed, layer + layout.projection)
        states = self._add_and_norm(update, states, layer + layout.attention_norm)
        hidden = self._fused("Gelu", self._linear(states, layer + layout.expansion))
        update = self._linear_per_token(hidden, layer + layout.contraction)
        return self._add_and_norm(update, states, layer + layout.output_norm)

    def _linear(self, states: str, name: str) -> str:
        codes, scales = _quantized(self._weight(f"{name}.weight"))
        bias = self._weight(f"{name}.bias")
        return self._fused("DynamicQuantizeMatMul", states, codes.T, scales.ravel(), "", bias)

    def _linear_per_token(self, states: str, name: str) -> str:
        """A few tokens have huge GELU outputs, and one scale for all would round the rest away."""
        codes, scales = _quantized(self._weight(f"{name}.weight"))
        peaks = self._op("Max", self._op("ReduceMax", states, axes=[-1]), _GELU_DEPTH)
        scaled = self._op("Div", states, peaks)
        product = self._fused("DynamicQuantizeMatMul", scaled, codes.T, scales.ravel())
        return self._op("Add", self._op("Mul", product, peaks), self._weight(f"{name}.bias"))

    def _add_and_norm(self, update: str, states: str, name: str) -> str:
        gain, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._fused(
            "SkipLayerNormalization", update, states, gain, shift, epsilon=self._epsilon
        )

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(self._names[name]), np.float32)

    def _fused(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        return self._op(kind, *inputs, domain="com.microsoft", **attributes)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Adds a node, whose inputs are constants or earlier outputs, and names its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def _quantized(rows: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Symmetric 8-bit codes, and a scale for each row."""
    rows = rows.astype(np.float32)
    scales = np.abs(rows).max(axis=1, keepdims=True).clip(1e-12) / 127
    return np.rint(rows / scales).astype(np.int8), scales
