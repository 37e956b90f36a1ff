"""Sentence vectors through onnxruntime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby
from pathlib import Path, PurePosixPath
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content
from labelog.server.learning.encoders.bert_graph import GRAPH_VERSION, build_graph
from labelog.server.learning.encoders.hub import WEIGHTS, ModelFiles, cached
from labelog.server.learning.encoders.recipe import POOLINGS, WINDOW, Recipe, unknown_pooling

MAX_TOKENS = 512
MAX_CHARACTERS = 10 * MAX_TOKENS
_POOLED = "sentence_embedding"

Window = tuple[int, ...]
# By digest. A process may load one encoder for several jobs, and a large one takes 400 MB.
_in_use: WeakValueDictionary[str, Any] = WeakValueDictionary()


class OnnxEncoder:
    """Never pads, and uses its threads for several calls of the graph at once.

    A downloaded 8-bit graph scales its activations per call, so in a batch a text's vector would
    depend on its neighbors. Only a graph of our own is given several texts at a time.
    """

    def __init__(
        self, files: ModelFiles, weights: str, recipe: Recipe, threads: int | None
    ) -> None:
        self._name, self._recipe = files.name, recipe
        self._tokens_per_call = WINDOW if weights == WEIGHTS else 1
        self._threads = threads or os.cpu_count() or 1
        self._session = _open_session(files, weights)
        self._tokenizer = _open_tokenizer(files)
        self._opening, self._closing = self._tokenizer.special_tokens()
        self._prefix_length = len(self._tokens(recipe.prefix.rstrip()))
        self._room = recipe.window - len(self._opening + self._closing) - self._prefix_length
        if self._room < 1:
            raise LabelogError(f"The prefix leaves {files.name} no room for a text; shorten it.")
        leaves_out_prefix = self._prefix_length and not recipe.pools_prefix
        self._skipped = len(self._opening) + self._prefix_length if leaves_out_prefix else 0
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        outputs = [entry.name for entry in self._session.get_outputs()]
        self._output = _POOLED if recipe.pooling is None and _POOLED in outputs else outputs[0]
        if self._output == "logits" and "version" in files.spec:
            raise LabelogError(f"{files.name} gives scores, not vectors; choose another encoder.")
        self._width = len(self._encode_windows(self._windows(""))[0])
        self.spec = files.pinned(self._width, "onnx")

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        """A long text is read in windows, which count by their length."""
        texts = [self._windows(content.text) for content in contents]
        calls = self._calls([window for windows in texts for window in windows])
        with ThreadPoolExecutor(self._threads) as workers:
            apply = workers.map if self._threads > 1 else map
            results = chain.from_iterable(apply(self._encode_windows, calls))
            pooled = dict(zip(chain.from_iterable(calls), results, strict=True))
        vectors = np.empty((len(texts), self._width), np.float32)
        for row, windows in enumerate(texts):
            total = np.sum([len(window) * pooled[window] for window in windows], axis=0)
            vectors[row] = total / max(float(np.linalg.norm(total)), 1e-12)
        return vectors

    def _windows(self, text: str) -> list[Window]:
        tokens = self._tokens(self._recipe.prefix + text[:MAX_CHARACTERS])
        lead, body = self._opening + tokens[: self._prefix_length], tokens[self._prefix_length :]
        starts = range(0, max(len(body), 1), self._room)[: MAX_TOKENS // self._recipe.window]
        # A graph needs at least one token.
        return [(*lead, *body[at : at + self._room], *self._closing) or (0,) for at in starts]

    def _tokens(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()
        text = text.lower() if self._recipe.lowercase else text
        return self._tokenizer.tokens(text)

    def _calls(self, windows: list[Window]) -> list[list[Window]]:
        """Each distinct window once, with others of its length."""
        calls: list[list[Window]] = []
        for length, group in groupby(sorted(set(windows), key=len), key=len):
            alike, size = list(group), max(self._tokens_per_call // length, 1)
            calls += [alike[start : start + size] for start in range(0, len(alike), size)]
        return calls

    def _encode_windows(self, windows: list[Window]) -> list[NDArray[np.float32]]:
        ids = np.array(windows, dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1] + self._recipe.first_position,
        }
        (output,) = self._session.run([self._output], {name: inputs[name] for name in self._inputs})
        return [self._pool(states)[: self._recipe.width] for states in output.astype(np.float32)]

    def _pool(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        if states.ndim == 1:  # the graph pools by itself
            return states
        if self._recipe.pooling is None:
            raise unknown_pooling(self._name)
        skipped = min(self._skipped, len(states) - 1)
        pooled = [POOLINGS[mode](states[skipped:], skipped) for mode in self._recipe.pooling]
        return np.concatenate(pooled)


class _Tokenizer:
    """Unlike the library's own before its version 0.23, this can be referred to weakly."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def special_tokens(self) -> tuple[list[int], list[int]]:
        """Those that go before a text, and after it."""
        example = self._tokenizer.encode("a")
        own = [place for place, text in enumerate(example.sequence_ids) if text is not None]
        return example.ids[: own[0]], example.ids[own[-1] + 1 :]


def _open_tokenizer(files: ModelFiles) -> _Tokenizer:
    key = files.digest("tokenizer.json")
    tokenizer: _Tokenizer = _in_use.get(key) or _Tokenizer(files.fetch("tokenizer.json"))
    _in_use[key] = tokenizer
    return tokenizer


def _open_session(files: ModelFiles, weights: str) -> onnxruntime.InferenceSession:
    is_built = weights == WEIGHTS
    sources = ["config.json"] if is_built else _external_data(files, weights)
    digest = files.digest(weights, *sources)
    # The fused form of layer normalization is ten times slower, but rounds differently.
    disabled = ["SkipLayerNormFusion"] if is_built or "version" in files.spec else []
    if session := _in_use.get(key := f"{digest} {disabled}"):
        return session
    onnxruntime.disable_telemetry_events()  # Windows ignores ORT_DISABLE_TELEMETRY
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    path = files.fetch(weights)
    graph: Path | bytes = path
    if is_built:
        # Without this, products of full 8-bit weights overflow on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        config = files.settings("config.json")
        graph = cached(f"graph {GRAPH_VERSION} of {digest}", lambda: build_graph(path, config))
    session = onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=disabled
    )
    return _in_use.setdefault(key, session)


def _external_data(files: ModelFiles, weights: str) -> set[str]:
    """The files in which a graph keeps its tensors."""
    graph = onnx.load(files.fetch(weights), load_external_data=False).graph
    tensors = [*graph.initializer, *(value.t for node in graph.node for value in node.attribute)]
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    folder = PurePosixPath(weights).parent
    return {str(folder / entry.value) for entry in entries if entry.key == "location"}
