"""Predicts a file of any length, a batch at a time."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.column_names import listed
from labelog.server.formats.reading import read_source
from labelog.server.formats.writing import write_rows
from labelog.server.learning.encoders import Content
from labelog.server.learning.encoders.table import columns_used
from labelog.server.learning.workers import ordered_map
from labelog.server.model_file.loaded import BATCH, LoadedModel
from labelog.server.protocol.records import (
    Heading,
    Progress,
    ReadOptions,
    Record,
    Row,
    Source,
    Written,
)

BATCH_BYTES = 4 * 1024**2


def predict_file(
    model: LoadedModel,
    file: str,
    out: str,
    options: ReadOptions,
    out_format: str | None = None,
    progress: Progress | None = None,
    cluster: str | None = None,
    protected: Sequence[Path] = (),
) -> Written:
    """A row with no id gets its number in the file, counted from 1."""
    kind: Any = model.kind
    source = read_source(file, replace(options, kind=options.kind or kind), progress)
    layout = source.layout
    if layout.kind != kind:
        raise LabelogError(f"The model is for {kind} items, and {layout.name} has {layout.kind}s.")
    source, absent = _absent_columns(model, source)
    several = tuple(name for name, q in model.card["questions"].items() if q["multi_label"])
    heading = Heading(tuple(model.questions), several, layout.columns, kind, confidence=True)
    rows = _rows(model, source, cluster)
    written = write_rows(out, heading, rows, format=out_format, protected=[*protected, Path(file)])
    if absent:
        written.notes += (f"{layout.name} lacks {listed(absent)}, which count as missing.",)
    if layout.empty:
        written.notes += (f"Rows left out because their text is empty: {layout.empty:,}.",)
    return written


def _absent_columns(model: LoadedModel, source: Source) -> tuple[Source, list[str]]:
    """Those that a model of table rows uses, by the first row. The source is given back whole."""
    if model.kind != "table" or model.card["encoder"] is None:
        return source, []
    first = next(source.records)
    cells = json.loads(first.text or "{}")
    absent = [name for name in columns_used(model.card["encoder"]) if name not in cells]
    return Source(source.layout, chain([first], source.records)), absent


def _rows(model: LoadedModel, source: Source, cluster: str | None) -> Iterator[Row]:
    waiting: deque[tuple[str, Record]] = deque()

    def batches() -> Iterator[list[Content]]:
        batch: list[Content] = []
        size = 0
        for number, record in zip(count(1), source.records):
            if record.text is None:
                raise LabelogError(f"{source.layout.name} has no texts: name its --text-column.")
            waiting.append((record.id or str(number + source.layout.empty), record))
            batch.append(Content(record.text, record.image))
            size += len(record.image or record.text)
            if len(batch) == BATCH or size > BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    for batch in ordered_map(model.answer, batches(), cluster):
        for answers in batch:
            item_id, record = waiting.popleft()
            yield Row(item_id, record.text or "", record.fields, answers, (), record.context)
