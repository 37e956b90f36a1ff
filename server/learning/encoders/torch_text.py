"""Any sentence-transformers model, on a GPU where there is one. Needs the `neural` extra."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError, how_to_add
from labelog.server.learning.encoders import Content
from labelog.server.learning.encoders.hub import ModelFiles
from labelog.server.learning.encoders.recipe import read_recipe, unknown_pooling

MAX_WORDS = 360
WORDS_PER_TOKEN = 0.7


class TorchEncoder:
    def __init__(self, files: ModelFiles, threads: int | None) -> None:
        name, spec = files.name, files.spec
        if not find_spec("sentence_transformers"):
            raise LabelogError(
                f"The encoder {name} runs only with torch; {how_to_add('neural')}, "
                "or choose another."
            )
        # The library imports the classes that modules.json names.
        kinds = [module["type"] for module in files.settings("modules.json")]
        if not all(kind.startswith("sentence_transformers.") for kind in kinds):
            raise LabelogError(f"The encoder {name} needs code of its own; choose another.")
        pools = not kinds or any(kind.endswith(".Pooling") for kind in kinds)
        if pools and read_recipe(files).pooling is None:
            raise unknown_pooling(name)
        folder = files.fetch_for_torch()
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        if threads:
            torch.set_num_threads(threads)
        self._model = SentenceTransformer(
            str(folder),
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs={"use_safetensors": True},
        )
        for layer in self._model:
            if "pooling" in spec and type(layer).__name__ == "Pooling":
                layer.pooling_mode = spec["pooling"]
        self._prefix = spec.get("prefix")
        self._width = len(self._model.encode(""))
        self.spec = files.pinned(self._width, "torch")
        self._window = min(MAX_WORDS, int(WORDS_PER_TOKEN * (self._model.max_seq_length or 512)))

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        """A long text is read in windows, which count by their length."""
        windows = [
            (row, words[start : start + self._window])
            for row, words in enumerate(_words(content.text) for content in contents)
            for start in range(0, max(len(words), 1), self._window)
        ]
        texts = [" ".join(words) for _, words in windows]
        vectors = self._model.encode(texts, prompt=self._prefix)
        totals = np.zeros((len(contents), self._width), dtype=np.float32)
        for (row, words), vector in zip(windows, np.asarray(vectors), strict=True):
            totals[row] += (len(words) + 1) * vector
        totals /= np.linalg.norm(totals, axis=1, keepdims=True).clip(1e-12)
        return totals


def _words(text: str) -> list[str]:
    return text.encode(errors="replace").decode().split(maxsplit=MAX_WORDS)[:MAX_WORDS]
