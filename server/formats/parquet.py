"""Parquet, in and out, a batch of rows at a time."""

import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import msgpack
from arro3.core import DataType, Field, Schema
from arro3.io import read_json, read_parquet, write_parquet

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, as_text, flat_rows, to_json
from labelog.server.formats.sheets import Cells, Sheet, plain
from labelog.server.protocol.records import Heading, Layout, ReadOptions
from labelog.store import limits

_READ_BATCH, _WRITE_BATCH = 128, 20_000
_STRING = DataType.string()
_STRINGS = DataType.list(Field("item", _STRING))
_VOTE = DataType.struct(
    [Field("question", _STRING), Field("labels", _STRINGS), Field("annotator", _STRING)]
)
_SECOND_DIGITS = {"ms": 3, "us": 6, "ns": 9}


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    return Sheet(enumerate(_from_child(source), 1), unit="row", typed=True)


def _from_child(source: Input) -> Iterator[Cells]:
    """On a damaged file the library panics, and may abort, so it gets a process of its own."""
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=source.file, stdout=pipe, stderr=subprocess.DEVNULL
    ) as run:
        rows = msgpack.Unpacker(run.stdout, max_buffer_size=0)
        for row in rows:
            source.check_size(rows.tell(), limits.UNPACKED_BYTES)
            yield row
    if run.returncode:
        raise LabelogError(f"{source.name} is not valid Parquet; save it again.")


def _decoded(file: IO[bytes]) -> Iterator[Cells]:
    batches = read_parquet(file, batch_size=_READ_BATCH)
    classes = _class_names(batches.schema.metadata)
    for batch in batches:
        for cells in zip(*map(_values, batch.columns), strict=True):
            row = dict(zip(batch.column_names, cells, strict=True))
            row.pop("__index_level_0__", None)
            for name, labels in classes.items():
                cell = row.get(name)
                row[name] = [*map(labels.get, cell)] if type(cell) is list else labels.get(cell)
            yield plain(row)


def _values(column: Any) -> list[Any]:
    if not DataType.is_temporal(column.type):
        return list(column.to_pylist())
    # Python's own times can't hold the nanoseconds that pandas writes.
    times = column.cast(_STRING).to_pylist()
    if not DataType.is_timestamp(column.type) or column.type.tz:
        return list(times)
    digits = _SECOND_DIGITS[column.type.time_unit]
    return [time and f"{time[:10]} {time[11:19]}.{time[20:]:0<{digits}}" for time in times]


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[Any, str]]:
    """Hugging Face `datasets` stores labels as numbers, and their names beside them."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        # A list of labels is a feature that wraps another, or in older files a JSON list.
        inner = {k: x[0] if type(x) is list else x.get("feature", x) for k, x in features.items()}
        return {
            name: dict(enumerate(feature["names"]))
            for name, feature in inner.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (AttributeError, LookupError, TypeError, ValueError):
        return {}


def write(export: Export) -> None:
    """By way of JSON Lines: a column's type is known only after its last row."""
    columns, rows = flat_rows(export, lists=True)
    kinds: dict[str, set[type]] = {name: set() for name in columns}
    with tempfile.TemporaryFile() as found, tempfile.TemporaryFile() as typed:
        for row in rows:
            for name, cell in row.items():
                kinds[name].add(type(cell))
            found.write(to_json(row).encode() + b"\n")
        types = {name: _type_of(kinds[name]) for name in columns} | _own_types(export.heading)
        mixed = [x for x in columns if types[x] == _STRING and kinds[x] - {str, type(None)}]
        if mixed:
            found.seek(0)
            for row in map(json.loads, found):
                row |= {name: as_text(row[name]) for name in mixed if row[name] is not None}
                typed.write(to_json(row).encode() + b"\n")
        (lines := typed if mixed else found).seek(0)
        batches = read_json(lines, Schema([Field(name, types[name]) for name in columns]))
        packed = io.BytesIO()  # A full disk would make the library panic.
        write_parquet(batches, packed, compression="zstd(3)", max_row_group_size=_WRITE_BATCH)
    export.file.write(packed.getbuffer())


def _own_types(heading: Heading) -> dict[str, DataType]:
    confidences = ["confidence", *map(column_names.confidence_column, heading.questions)]
    lists = [*heading.multi_label, *["context"] * heading.context, *["notes"] * heading.notes]
    lists += map(column_names.model_column, heading.multi_label * heading.by_model)
    types = dict.fromkeys(confidences * heading.confidence, DataType.float64())
    types |= dict.fromkeys(["votes"] * heading.votes, DataType.list(Field("item", _VOTE)))
    return types | dict.fromkeys(lists, _STRINGS)


def _type_of(kinds: set[type]) -> DataType:
    kinds = kinds - {type(None)}
    if kinds == {bool}:
        return DataType.bool()
    if kinds and kinds <= {int, float}:
        return DataType.float64() if float in kinds else DataType.int64()
    return _STRING


if __name__ == "__main__":
    sys.stdout.buffer.writelines(map(msgpack.packb, _decoded(sys.stdin.buffer)))
