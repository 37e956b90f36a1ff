"""Images from files or from rows of pixels, as the small pictures that a project keeps."""

import hashlib
import io
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from labelog.errors import LabelogError
from labelog.server.formats.numbers import Features
from labelog.server.formats.sheets import Cells
from labelog.store import limits

SIDE = 224
_LOSSLESS_SIDE = 64
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")
_USUAL_WHITES = (1, 16, 255)


def from_file(path: Path) -> bytes | None:
    """None for a file that is damaged, too large or no image."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            file.draft(None, (2 * SIDE, 2 * SIDE))
            if file.width * file.height > limits.IMAGE_PIXELS:
                return None
            return _small(ImageOps.exif_transpose(file))
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return None


def _small(image: Image.Image) -> bytes:
    if image.mode.startswith(("I", "F")):  # More than 8 bits, which converting would only clip.
        depth = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray((255 * depth.clip(0) / (depth.max() or 1)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if image.mode in ("1", "L") else "RGB")
    image.thumbnail((SIDE, SIDE))
    image.info.clear()
    small = io.BytesIO()
    image.save(small, "PNG" if max(image.size) <= _LOSSLESS_SIDE else "JPEG", quality=88)
    return small.getvalue()


class PixelRows:
    """Reads rows whose feature columns are pixels, or whose one feature holds them all."""

    def __init__(
        self, features: Features, sample: list[Cells], shape: tuple[int, ...] | None
    ) -> None:
        self.features = features
        pixels = np.concatenate([self._pixels(row) for row in sample])
        side = math.isqrt(len(pixels) // len(sample))
        self.shape = shape or (side, side)
        self.black, brightest = float(pixels.min(initial=0)), float(pixels.max(initial=0))
        # A usual scale keeps two files of one set alike, whatever their brightest pixels.
        self.white = next((white for white in _USUAL_WHITES if brightest <= white), brightest)

    def content(self, cells: Cells, name: str) -> tuple[str, bytes]:
        pixels = self._pixels(cells)
        if len(pixels) != math.prod(self.shape):
            raise LabelogError(
                f"There are {len(pixels)} pixels, and a {'x'.join(map(str, self.shape))} image has "
                f"{math.prod(self.shape)}; check --image-shape, --id-column and --label-column."
            )
        levels = (255 * (pixels - self.black) / (self.white - self.black)).round().clip(0, 255)
        grid = levels.astype(np.uint8).reshape(self.shape)
        if grid.ndim == 3 and grid.shape[2] > 4:  # Channels first, as torch has them.
            grid = np.moveaxis(grid, 0, 2)
        if grid.ndim == 3 and grid.shape[2] > 4:
            raise LabelogError("An image has over four channels; give gray or color images.")
        image = _small(Image.fromarray(grid[..., 0] if grid.shape[2:] == (1,) else grid))
        return name or f"image {hashlib.sha256(image).hexdigest()[:12]}", image

    def _pixels(self, cells: Cells) -> NDArray[Any]:
        try:
            pixels = np.array([cells.get(name) for name in self.features.columns], np.float64)
        except (TypeError, ValueError):
            values = self.features.values(cells)
            if word := next((name for name in values if isinstance(values[name], str)), None):
                raise LabelogError(
                    f"{word!r} is no pixel; name it as --id-column or --label-column, or drop it."
                ) from None
            pixels = np.array(list(values.values()), np.float64)
        if not np.isfinite(pixels).all():
            self.features.layout.note("Missing pixels count as 0.")
        return np.nan_to_num(pixels.ravel(), posinf=0, neginf=0)
