"""Predicts a file of any length, a batch at a time."""

import json
import pickle
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeVar

from labelog.errors import LabelogError
from labelog.server.formats.column_names import listed
from labelog.server.formats.reading import read_source
from labelog.server.formats.writing import write_rows
from labelog.server.learning.encoders import Content
from labelog.server.learning.encoders.table import absent_columns
from labelog.server.learning.workers import ordered_map
from labelog.server.model_file.loaded import BATCH, LoadedModel
from labelog.server.model_file.loaded import load_model as load_model
from labelog.server.protocol.records import (
    Given,
    Heading,
    Progress,
    ReadOptions,
    Record,
    Row,
    Source,
    Written,
)

BATCH_BYTES = 4 * 1024**2

Value = TypeVar("Value")
Numbered = tuple[int, Record]


def predict_file(
    model: LoadedModel,
    file: str,
    out: str,
    options: ReadOptions,
    out_format: str | None = None,
    progress: Progress | None = None,
    cluster: str | None = None,
    protected: Iterable[Path] = (),
) -> Written:
    """A row with no id gets its number in the file, counted from 1."""
    kind: Any = model.kind
    known_text = tuple(model.card.get("text_columns", ()))
    options = replace(options, kind=options.kind or kind, known_text=known_text)
    source = read_source(file, options, progress)
    layout = source.layout
    if layout.kind != kind:
        raise LabelogError(f"The model is for {kind} items, and {layout.name} has {layout.kind}s.")
    first = next(source.records)
    source, notes = Source(layout, chain([first], source.records)), _lacks(model, first)
    several = tuple(name for name, q in model.card["questions"].items() if q["multi_label"])
    heading = Heading(
        tuple(model.questions), several, layout.columns, kind, confidence=True, by_model=True
    )
    rows = _rows(model, source, cluster)
    written = write_rows(out, heading, rows, format=out_format, protected=[*protected, Path(file)])
    written.notes += tuple(f"{layout.name} {note}" for note in notes)
    if layout.empty:
        written.notes += (f"Rows left out because their text is empty: {layout.empty:,}.",)
    return written


def _lacks(model: LoadedModel, first: Record) -> Iterator[str]:
    spec = model.card["encoder"] if model.kind == "table" else None
    if spec and (absent := absent_columns(spec, json.loads(first.text or "{}"))):
        yield f"lacks {listed(absent)}, which count as missing."
    if "dialogue" in model.scopes.values() and first.dialogue is None:
        yield "has no --dialogue-column, so each row counts as a whole dialogue."


def _rows(model: LoadedModel, source: Source, cluster: str | None) -> Iterator[Row]:
    if set(model.scopes.values()) == {"item"}:
        return (row for _, row in _answered(model, ([x] for x in _numbered(source)), cluster))
    # A dialogue's rows may be spread over the file: bring them together, and back into order.
    together = _sorted_on_disk((_whole(each), each) for each in _numbered(source))
    wholes = (list(rows) for _, rows in groupby(together, _whole))
    return _sorted_on_disk(_answered(model, wholes, cluster))


def _numbered(source: Source) -> Iterator[Numbered]:
    for number, record in enumerate(source.records, 1):
        if record.text is None:
            raise LabelogError(f"{source.layout.name} has no texts: name its --text-column.")
        yield number + source.layout.empty, record


def _whole(numbered: Numbered) -> str:
    number, record = numbered
    return ascii([record.dialogue] if record.dialogue is not None else record.turn or number)


def _answered(
    model: LoadedModel, wholes: Iterable[list[Numbered]], cluster: str | None
) -> Iterator[tuple[int, Row]]:
    """No batch splits one of the `wholes`."""
    waiting: deque[Numbered] = deque()

    def batches() -> Iterator[list[Record]]:
        batch: list[Record] = []
        size = 0
        for whole in wholes:
            waiting.extend(whole)
            batch += (record._replace(fields={}, context=()) for _, record in whole)
            size += sum(len(record.image or record.text or "") for _, record in whole)
            if len(batch) >= BATCH or size > BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    for answers in chain.from_iterable(ordered_map(partial(_answer, model), batches(), cluster)):
        number, record = waiting.popleft()
        item_id, text = record.id or str(number), record.text or ""
        yield number, Row(item_id, text, record.fields, answers, (), record.context)


def _answer(model: LoadedModel, records: list[Record]) -> list[dict[str, Given]]:
    return model.answer(
        [Content(record.text or "", record.image) for record in records],
        dialogues=[record.dialogue for record in records],
        turns=[record.turn for record in records],
    )


def _sorted_on_disk(pairs: Iterable[tuple[str | int, Value]]) -> Iterator[Value]:
    """The values, stably by their keys. SQLite keeps them in a private file with no name."""
    try:
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE spool (key, value)")
            rows = ((key, pickle.dumps(value)) for key, value in pairs)
            spool.executemany("INSERT INTO spool VALUES (?, ?)", rows)
            for (value,) in spool.execute("SELECT value FROM spool ORDER BY key, rowid"):
                yield pickle.loads(value)
    except sqlite3.OperationalError as error:
        raise LabelogError(f"Can't sort the rows ({error}): free some temporary space.") from None
