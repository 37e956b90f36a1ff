"""NumPy's `.npz`: `X` with a row per item, and optionally `y` and `id`. Never a pickle."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.inputs import Input
from labelog.server.formats.sheets import Cells, Sheet, plain
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

Arrays = dict[str, NDArray[Any]]

_ITEMS = ("x", "data", "features", "images", "xtrain", "texts", "text", "arr0")
_LABELS = ("y", "label", "labels", "target", "targets", "ytrain", "arr1")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    arrays = _load(source)
    name = column_names.find(arrays, _ITEMS) or (next(iter(arrays)) if len(arrays) == 1 else None)
    if name is None or not 1 <= arrays[name].ndim <= 4 or not arrays[name].size:
        raise LabelogError(
            f"{source.name} has no array of items among {column_names.listed(arrays)}; "
            "save one as X, with a row for each item."
        )
    items = arrays.pop(name)
    headers = arrays.pop("feature_names", np.empty(0)).ravel().tolist()
    beside = {key: array for key, array in arrays.items() if array.shape[:1] == (len(items),)}
    if label := column_names.find(arrays, _LABELS):
        if label not in beside:
            raise LabelogError(f"In {source.name}, {label} and {name} differ in length; fix that.")
        labels = _labels(beside.pop(label), layout)
        beside["label" if label not in options.label_columns else label] = labels
    kept = {
        key for key in (*options.label_columns, options.id_column, "label", "id") if key in beside
    }
    if left_out := arrays.keys() - kept - {label}:
        layout.note(f"The arrays {column_names.listed(sorted(left_out))} were left out.")
    shape = options.image_shape or (items.shape[1:] if items.ndim > 2 else None)
    rows = _rows(items, headers, {key: beside[key] for key in beside if key in kept}, bool(shape))
    return Sheet(enumerate(rows, 1), unit="row", typed=True, image_shape=shape)


def _load(source: Input) -> Arrays:
    try:
        source.check_unpacked_size(limits.UNPACKED_WHOLE_BYTES)
        with np.lib.npyio.NpzFile(source.file, allow_pickle=False) as file:
            return {name: np.asarray(file[name]) for name in file.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        cause = "it holds pickled objects" if "pickle" in str(error) else error
        raise LabelogError(
            f"{source.name} can't be read ({cause}); save arrays of numbers or strings "
            "with numpy.savez."
        ) from None


def _labels(y: NDArray[Any], layout: Layout) -> NDArray[Any]:
    if y.ndim == 2 and y.shape[1] > 1:
        return np.array(["|".join(map(str, np.flatnonzero(row))) for row in y])
    y = y.ravel()
    if y.dtype.kind not in "if":
        return y
    # The mask's values, unless -1 and 1 are the two classes.
    unlabeled = np.isnan(y) | (np.isin(y, (-1, -2)) & (set(y.tolist()) != {-1, 1}))
    if unlabeled.any():
        layout.note("Rows whose label is -1, -2 or NaN came in unlabeled.")
    return np.where(unlabeled, "", [str(label).removesuffix(".0") for label in y.tolist()])


def _rows(items: NDArray[Any], headers: list[Any], beside: Arrays, pixels: bool) -> Iterator[Cells]:
    width = items[0].size
    if not pixels and width > limits.COLUMNS:
        raise LabelogError(f"The items have over {limits.COLUMNS:,} columns; drop some.")
    if items.ndim == 1 and items.dtype.kind in "US":
        headers = ["text"]
    elif len(headers) != width:
        headers = [f"x{place}" for place in range(width)]
    for index, item in enumerate(items):
        cells: Cells = {key: plain(array[index].tolist()) for key, array in beside.items()}
        if pixels:
            yield cells | {"pixels": item}
        else:
            yield cells | dict(zip(map(str, headers), plain(item.ravel().tolist()), strict=True))
