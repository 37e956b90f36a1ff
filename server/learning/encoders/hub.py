"""A model's files, from a folder, the local cache or the Hugging Face hub."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when the library is imported

from huggingface_hub import hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.utils.tqdm import tqdm

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Progress

# Best first: the 8-bit builds are a quarter of the size and about twice as fast.
GRAPHS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
)
SETTINGS = ("tokenizer.json", "modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
WEIGHTS = "model.safetensors"
PATIENCE = 10
"""Seconds to wait for the hub's first reply."""


def fetch_onnx(name: str, progress: Progress | None) -> Path | None:
    """The model's ONNX graph, or None if it has none or has layers that the graph leaves out."""

    def wanted(files: Collection[str]) -> list[str]:
        graphs = [graph for graph in GRAPHS if graph in files]
        return [file for file in SETTINGS if file in files] + graphs[:1] if graphs else []

    usable = (*GRAPHS, WEIGHTS) if find_spec("sentence_transformers") else GRAPHS
    folder = _fetch(name, usable, wanted, progress)
    if folder is None:
        return None
    layers = {str(kind).rpartition(".")[2] for kind in module_types(folder)}
    if layers - {"Transformer", "Pooling", "Normalize"}:
        return None
    return next((folder / graph for graph in GRAPHS if (folder / graph).is_file()), None)


def fetch_weights(name: str, progress: Progress | None) -> Path:
    """A folder with the model's settings and safetensors; never its code or its pickles."""

    def wanted(files: Collection[str]) -> list[str]:
        data = [file for file in files if file.endswith((".json", ".txt", ".model", "tensors"))]
        return sorted(data, key=lambda file: file == WEIGHTS)

    folder = _fetch(name, (WEIGHTS,), wanted, progress)
    if folder is None:
        raise LabelogError(f"{name} holds no encoder; name a sentence-transformers model.")
    return folder


def settings(folder: Path, file: str) -> Any:
    with failing_as(f"The encoder's {file} cannot be read"):
        return json.loads((folder / file).read_bytes()) if (folder / file).is_file() else {}


def module_types(folder: Path) -> list[str]:
    with failing_as("The encoder's modules.json cannot be read"):
        return [str(module["type"]) for module in settings(folder, "modules.json")]


@contextmanager
def failing_as(problem: str) -> Iterator[None]:
    # The hub, tokenizers and onnxruntime share no base error; the last two raise bare Exceptions.
    try:
        yield
    except LabelogError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(".")
        raise LabelogError(f"{problem} ({cause}); try again or choose another.") from error


def _fetch(
    name: str,
    last_files: Collection[str],
    wanted: Callable[[Collection[str]], list[str]],
    progress: Progress | None,
) -> Path | None:
    """One of `last_files` is downloaded last, so with it in the cache no network is needed."""
    if Path(name).is_absolute():
        if not Path(name).is_dir():
            raise LabelogError(f"The encoder's folder {name} is missing; put it back.")
        return Path(name)
    with failing_as(f"The encoder {name} could not be downloaded"):
        for file in last_files:
            path = try_to_load_from_cache(name, file)
            if isinstance(path, str) and (_root(path, file) / "tokenizer.json").is_file():
                return _root(path, file)
        folder, listed = None, model_info(name, timeout=PATIENCE).siblings or []
        for file in wanted([entry.rfilename for entry in listed]):
            folder = _root(hf_hub_download(name, file, tqdm_class=_reporter(progress)), file)
        return folder


def _root(path: str, file: str) -> Path:
    return Path(path).parents[file.count("/")]


def _reporter(progress: Progress | None) -> type[tqdm]:
    class Reporter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress:
                progress(self.n, self.total or 0)

    return Reporter
