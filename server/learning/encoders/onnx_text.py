"""Sentence vectors through onnxruntime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from labelog.server.learning.encoders import Content
from labelog.server.learning.encoders.hub import failing_as, settings

WINDOW = 256
"""Tokens read at once, where the model's settings do not ask for fewer."""
MAX_TOKENS = 512
MAX_CHARACTERS = 10 * MAX_TOKENS


class OnnxEncoder:
    """Encodes one text per call of the graph, and uses its threads for several calls at once.

    An 8-bit graph scales its activations per call, so in a batch a text's vector would depend on
    its neighbors. Single calls also waste nothing on padding.
    """

    def __init__(self, graph: Path, threads: int | None = None) -> None:
        folder = graph.parents[1] if graph.parent.name == "onnx" else graph.parent
        self._threads = threads or os.cpu_count() or 1
        with failing_as(f"The encoder in {folder} could not be loaded"):
            length = settings(folder, "sentence_bert_config.json").get("max_seq_length")
            self._window = min(WINDOW, length or WINDOW)
            pooling = settings(folder, "1_Pooling/config.json")
            self._first_token = pooling.get("pooling_mode_cls_token") or (
                pooling.get("pooling_mode") == "cls"
            )
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(self._window)
            self._session = _open_session(graph)
            self._inputs = [entry.name for entry in self._session.get_inputs()]
            self._output = [self._session.get_outputs()[0].name]
            self._width = len(self._encode_text(""))

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        texts = [content.text for content in contents]
        with ThreadPoolExecutor(self._threads) as workers:
            apply = workers.map if self._threads > 1 else map
            rows = list(apply(self._encode_text, texts))
        return np.array(rows, dtype=np.float32).reshape(len(texts), self._width)

    def _encode_text(self, text: str) -> NDArray[np.float32]:
        """A long text is read in windows, which count by their length."""
        tokens = self._tokenizer.encode(text[:MAX_CHARACTERS].encode(errors="replace").decode())
        windows = [tokens, *tokens.overflowing][: MAX_TOKENS // self._window]
        parts = [window.ids or [0] for window in windows]  # a graph needs at least one token
        total = np.sum([len(ids) * self._encode_window(ids) for ids in parts], axis=0)
        return np.asarray(total / max(float(np.linalg.norm(total)), 1e-12), dtype=np.float32)

    def _encode_window(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(self._output, {name: inputs[name] for name in self._inputs})
        states = np.atleast_2d(output[0][0])  # a graph that pools by itself gives one row
        return np.asarray(states[0] if self._first_token else states.mean(axis=0))


def _open_session(graph: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
