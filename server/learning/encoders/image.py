"""Images as vectors: their plain pixels, or what a pretrained network sees in them."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from labelog.errors import LabelogError, how_to_add
from labelog.server.learning.encoders import Content, Encoder, Progress, Spec

PIXELS = "pixels"
GRAY_SIDE, COLOR_SIDE, NETWORK_SIDE = 32, 16, 224
_BATCH = 16


def choose(name: str | None, sample: Sequence[Content]) -> Spec:
    if name not in (None, PIXELS):
        return {"name": str(Path(name).resolve()) if Path(name).is_dir() else name}
    images = [_open(content) for content in sample]
    is_gray = all(image.mode == "L" for image in images)
    side = max((max(image.size) for image in images), default=GRAY_SIDE)
    return {
        "name": PIXELS,
        "gray": is_gray,
        "side": min(side, GRAY_SIDE if is_gray else COLOR_SIDE),
    }


def load(spec: Spec, progress: Progress | None, threads: int | None) -> Encoder:
    if spec["name"] == PIXELS:
        return PixelEncoder(spec)
    return NetworkEncoder(spec, progress, threads)


class PixelEncoder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._mode, self._side = "L" if spec["gray"] else "RGB", min(spec["side"], GRAY_SIDE)

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        # The last column stays 1: a black image must not pass for one that is not encoded yet.
        vectors = np.ones((len(contents), len(self._mode) * self._side**2 + 1), np.float32)
        for row, content in enumerate(contents):
            image = _open(content).convert(self._mode).resize((self._side, self._side))
            vectors[row, :-1] = np.asarray(image).ravel() / 255
        return vectors


class NetworkEncoder:
    """A vision model from the Hugging Face hub, such as facebook/dinov2-small."""

    def __init__(self, spec: Spec, progress: Progress | None, threads: int | None) -> None:
        name = spec["name"]
        if not find_spec("transformers"):
            raise LabelogError(f"The encoder {name} needs torch: {how_to_add('neural')}.")
        from labelog.server.learning.encoders import hub

        files = hub.ModelFiles(spec, progress)
        folder = files.fetch_for_torch()
        import torch
        from transformers import AutoModel
        from transformers.utils import logging

        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        if threads:
            torch.set_num_threads(threads)
        settings = files.settings("preprocessor_config.json")
        with hub.failing_as(f"The encoder {name} could not be loaded as an image model"):
            self._mean = np.array(settings["image_mean"], np.float32)
            self._spread = np.array(settings["image_std"], np.float32)
            self._model = AutoModel.from_pretrained(
                folder, trust_remote_code=False, local_files_only=True, use_safetensors=True
            ).eval()
            self._width = self._embed([Image.new("RGB", (1, 1))]).shape[1]
        self.spec = files.pinned(self._width, "torch")

    def encode(self, contents: Sequence[Content]) -> NDArray[np.float32]:
        vectors = np.empty((len(contents), self._width), np.float32)
        for start in range(0, len(contents), _BATCH):
            images = [_open(content) for content in contents[start : start + _BATCH]]
            vectors[start : start + _BATCH] = self._embed(images)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return vectors

    def _embed(self, images: list[Image.Image]) -> NDArray[np.float32]:
        import torch

        size = (NETWORK_SIDE, NETWORK_SIDE)
        pixels = np.array(
            [ImageOps.fit(image.convert("RGB"), size) for image in images], np.float32
        )
        batch = torch.from_numpy((pixels / 255 - self._mean) / self._spread).permute(0, 3, 1, 2)
        with torch.inference_mode():
            hidden = self._model(pixel_values=batch).last_hidden_state
        # A convolutional network gives a map to average, and a transformer its class token first.
        pooled = hidden.mean(dim=(2, 3)) if hidden.ndim == 4 else hidden[:, 0]
        return np.asarray(pooled.float().numpy())


def _open(content: Content) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(content.image or b""), formats=("PNG", "JPEG"))
        image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise LabelogError(f"{content.text!r} is no PNG or JPEG image; give one.") from None
    return image
