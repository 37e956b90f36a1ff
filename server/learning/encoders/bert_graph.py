"""A BERT-family model's safetensors as an 8-bit ONNX graph, for unpadded texts of one length.

Each token's activations get a scale of their own. That is closer to full precision than one scale
per call, and it leaves a text's vector the same in any batch.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from labelog.server.learning.encoders.recipe import WINDOW, first_position

Config = Mapping[str, Any]
GRAPH_VERSION = 2
"""Part of a cached graph's name: raise it with any change to what is built."""
_ROWS_AT_ONCE = 8192


class Layout(NamedTuple):
    """What an architecture calls the weights of layer {}."""

    layer: str = "encoder.layer.{}."
    attention: tuple[str, ...] = (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
    )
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


class _Activations(NamedTuple):
    """8-bit codes that stand for (codes - zero) * step * peaks, with a peak for each token."""

    codes: str
    zero: NDArray[np.uint8]
    step: NDArray[np.float32]
    peaks: str


def can_build(config: Config) -> bool:
    return (
        config.get("model_type") in LAYOUTS
        and config.get("hidden_act", config.get("activation")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and not config.get("auto_map")
    )


def build_graph(weights: Path, config: Config) -> bytes:
    """From `input_ids` (texts, tokens) to `last_hidden_state` (texts, tokens, width)."""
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
        self._graph.input.append(describe("input_ids", TensorProto.INT64, ["texts", "tokens"]))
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

    def _layer(self, states: str, layer: str, score_bias: str) -> str:
        layout = self._layout
        heads = self._config.get("num_attention_heads") or self._config["n_heads"]
        inputs = self._signed(states)
        parts = [self._product(inputs, layer + name) for name in layout.attention]
        biases = np.concatenate([self._weight(f"{layer}{name}.bias") for name in layout.attention])
        mixed = self._fused("MultiHeadAttention", *parts, biases, "", score_bias, num_heads=heads)
        update = self._linear(self._signed(mixed), layer + layout.projection)
        states = self._add_and_norm(update, states, layer + layout.attention_norm)
        wide = self._product(self._signed(states), layer + layout.expansion)
        hidden = self._fused("BiasGelu", wide, self._weight(f"{layer}{layout.expansion}.bias"))
        update = self._linear(self._after_gelu(hidden), layer + layout.contraction)
        return self._add_and_norm(update, states, layer + layout.output_norm)

    def _signed(self, values: str) -> _Activations:
        return self._coded(values, self._op("ReduceMax", self._op("Abs", values), axes=[-1]), 128)

    def _after_gelu(self, values: str) -> _Activations:
        """GELU stays above -0.17, which 32 codes cover whenever the other 223 cover 1.2."""
        peaks = self._op("ReduceMax", values, axes=[-1])
        return self._coded(values, self._op("Max", peaks, np.array(1.2, np.float32)), 32)

    def _coded(self, values: str, peaks: str, negatives: int) -> _Activations:
        zero, step = np.array(negatives, np.uint8), np.array(1 / (255 - negatives), np.float32)
        codes = self._op("QuantizeLinear", self._op("Div", values, peaks), step, zero)
        return _Activations(codes, zero, step, peaks)

    def _product(self, inputs: _Activations, name: str) -> str:
        weights, scales = _quantized(self._weight(f"{name}.weight"))
        operands = (inputs.codes, weights.T, inputs.step, scales.ravel(), inputs.zero)
        return self._op("Mul", self._fused("MatMulIntegerToFloat", *operands), inputs.peaks)

    def _linear(self, inputs: _Activations, name: str) -> str:
        return self._op("Add", self._product(inputs, name), self._weight(f"{name}.bias"))

    def _add_and_norm(self, update: str, states: str, name: str) -> str:
        gain, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        total = self._op("Add", update, states)
        return self._op("LayerNormalization", total, gain, shift, epsilon=self._epsilon)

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
