"""Parquet, in and out, a batch of rows at a time."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, as_text, flat_rows
from labelog.server.formats.sheets import Cells, Sheet, plain
from labelog.server.protocol.records import Heading, Layout, ReadOptions
from labelog.store import limits

_READ_BATCH, _WRITE_BATCH = 128, 20_000
_STRINGS = pa.list_(pa.string())
_VOTE = pa.struct({"question": pa.string(), "labels": _STRINGS, "annotator": pa.string()})


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    rows = enumerate(_read_rows(source), 1)
    return Sheet(rows, unit="row", typed=True)


def _read_rows(source: Input) -> Iterator[Cells]:
    try:
        file = pq.ParquetFile(source.file, buffer_size=limits.MEGABYTE, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        source.check_size(sum(group.total_byte_size for group in groups), limits.UNPACKED_BYTES)
        classes = _class_names(file.schema_arrow.metadata or {})
        schema = pa.schema(map(_readable, file.schema_arrow))
        for batch in file.iter_batches(_READ_BATCH, use_threads=False):
            for row in batch.cast(schema).to_pylist():
                row.pop("__index_level_0__", None)
                row.update({name: labels.get(row.get(name)) for name, labels in classes.items()})
                yield plain(row)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        cause = str(error).partition(".")[0].strip()
        raise LabelogError(
            f"{source.name} is not valid Parquet ({cause}); save it again."
        ) from None


def _readable(field: Any) -> Any:
    """Python's own times can't hold the nanoseconds that pandas writes."""
    return field.with_type(pa.string()) if pa.types.is_temporal(field.type) else field


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[Any, str]]:
    """Hugging Face `datasets` stores labels as numbers, and their names beside them."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {
            name: dict(enumerate(feature["names"]))
            for name, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (KeyError, TypeError, ValueError):
        return {}


def write(export: Export) -> None:
    columns, rows = flat_rows(export, lists=True)
    first = list(islice(rows, _WRITE_BATCH))
    types = _own_types(export.heading)
    schema = pa.schema({name: types.get(name) or _type_of(first, name) for name in columns})
    batches = chain([first], iter(lambda: list(islice(rows, _WRITE_BATCH)), []))
    with pq.ParquetWriter(export.file, schema, compression="zstd") as writer:
        for batch in batches:
            arrays = [_array([row[field.name] for row in batch], field) for field in schema]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _own_types(heading: Heading) -> dict[str, Any]:
    types = dict.fromkeys(heading.multi_label, _STRINGS)
    if heading.confidence:
        confidences = ["confidence", *map(column_names.confidence_column, heading.questions)]
        types |= dict.fromkeys(confidences, pa.float64())
    if heading.context:
        types["context"] = _STRINGS
    if heading.notes:
        types["notes"] = _STRINGS
    if heading.votes:
        types["votes"] = pa.list_(_VOTE)
    return types


def _type_of(first: list[Cells], column: str) -> Any:
    kinds = {type(row[column]) for row in first} - {type(None)}
    if kinds == {bool}:
        return pa.bool_()
    if kinds and kinds <= {int, float}:
        return pa.float64() if float in kinds else pa.int64()
    return pa.string()


def _array(cells: list[Any], field: Any) -> Any:
    if field.type == pa.string():
        cells = [None if cell is None else as_text(cell) for cell in cells]
    try:
        # Asked for integers outright, the library would cut 1.5 to 1; a cast refuses to.
        return pa.array(cells, None if field.type == pa.int64() else field.type).cast(field.type)
    except pa.ArrowException:
        raise LabelogError(
            f"The column {field.name!r} changes its type partway, which Parquet can't hold; "
            "export as JSON Lines or CSV."
        ) from None
