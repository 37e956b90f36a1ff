"""What the writers share: the export under way, and rows laid out as columns."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import IO, Any, TextIO

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.cells import join_labels
from labelog.server.formats.sheets import Cells, string
from labelog.server.protocol.records import Given, Heading, Row, Written

to_json = json.JSONEncoder(ensure_ascii=False).encode
_LEAST_SURE_FIRST = ("model", "bulk", "import", "person")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


class Numeral(str):
    """A number in its source's spelling, such as 1.50, which JSON can hold without quotes."""


@dataclass
class Export:
    file: IO[bytes]
    heading: Heading
    rows: Iterator[Row]
    exact: bool
    written: Written

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        file = io.TextIOWrapper(self.file, "utf-8", newline="")
        try:
            yield file
        finally:
            file.detach()

    def note(self, sentence: str) -> None:
        if sentence not in self.written.notes:
            self.written.notes += (sentence,)


def as_text(cell: Any) -> str:
    return to_json(cell) if isinstance(cell, list | dict) else string(cell)


def flat_rows(export: Export, lists: bool = False) -> tuple[list[str], Iterator[Cells]]:
    """The columns, and a dict for each row, in their order.

    Without `lists`, a row's labels are one string.
    """
    heading = export.heading
    first = next(export.rows, None)
    rows = chain([first], export.rows) if first else iter(())
    answers = answer_cells({}, heading, lists)
    extras = ["context"] * heading.context + ["votes"] * heading.votes
    extras += ["notes", "flagged"] * heading.notes
    keys = list(json.loads(first.text)) if first and heading.kind == "table" else []
    own = ["id", "text", *answers, *extras]
    if len(set(own)) < len(own):
        raise LabelogError("A question has the name of one of the export's columns; rename it.")
    renamed = free_names([*keys, *heading.columns], own, export)
    features, others = renamed[: len(keys)], renamed[len(keys) :]
    columns = ["id", *(features or ["text"]), *answers, *others, *extras]

    @lru_cache(maxsize=4096)  # Most rows repeat the answers of an earlier one.
    def answered(*given: tuple[str, Given]) -> Cells:
        return answer_cells(dict(given), heading, lists)

    def flat(row: Row) -> Cells:
        cells: Cells = {"id": row.id}
        if features:
            values = json.loads(row.text)
            spelled = {} if export.written.format == "parquet" else row.fields
            for name, key in zip(features, keys, strict=True):
                cells[name] = cell = spelled.get(key, value := values.get(key))
                if type(cell) is str and _JSON_NUMBER.fullmatch(cell) and float(cell) == value:
                    cells[name] = Numeral(cell)
        else:
            cells["text"] = row.text
        cells |= answered(*row.answers.items())
        if others:
            cells.update(zip(others, map(row.fields.get, heading.columns), strict=True))
        if heading.context:
            cells["context"] = list(row.context)
        if heading.votes:
            cells["votes"] = [vote._asdict() for vote in row.votes]
        if heading.notes:
            cells["notes"] = list(row.notes) if lists else "\n".join(row.notes)
            cells["flagged"] = row.flagged
        return cells

    return columns, map(flat, rows)


def answer_cells(answers: dict[str, Given], heading: Heading, lists: bool) -> Cells:
    cells: Cells = dict.fromkeys(heading.questions)
    given = {name: answers[name] for name in heading.questions if name in answers}
    for question, answer in given.items():
        if not lists:
            cells[question] = join_labels(answer.labels)
        elif question in heading.multi_label or len(answer.labels) != 1:
            cells[question] = list(answer.labels)
        else:
            cells[question] = answer.labels[0]
    # These two speak for the whole row, unless there is a question named `label` to speak for.
    sources = (answer.source for answer in given.values())
    cells["label_source"] = min(sources, key=_LEAST_SURE_FIRST.index, default=None)
    if heading.confidence:
        confidences = (answer.confidence for answer in given.values())
        cells["confidence"] = min((c for c in confidences if c is not None), default=None)
    for question in heading.questions:
        found = given.get(question)
        cells[column_names.source_column(question)] = found.source if found else None
        if heading.confidence:
            cells[column_names.confidence_column(question)] = found.confidence if found else None
        if heading.by_model:
            is_models = found and found.source == "model"
            cells[column_names.model_column(question)] = cells[question] if is_models else None
    return cells


def free_names(wanted: list[str], own: list[str], export: Export) -> list[str]:
    """The source's columns, renamed where they would pass for one of the export's own."""
    reserved = {column_names.key(name) for name in (*own, "label")}
    chosen: dict[str, None] = {}
    for column in wanted:
        name = column
        while (
            column_names.key(name) in reserved
            or name in chosen
            or (name != column and name in wanted)
        ):
            name = f"source_{name}"
        if name != column:
            export.note(f"The source's column {column!r} is now {name!r}.")
        chosen[name] = None
    return list(chosen)


def single_question(export: Export) -> Iterator[tuple[str, tuple[str, ...]]]:
    """One-line texts with their labels, for the formats that hold nothing else."""
    heading, format = export.heading, export.written.format
    if heading.kind != "text":
        raise LabelogError(f"The {format} format holds only texts; export as CSV or JSON Lines.")
    question = next(iter(heading.questions), "")
    if len(heading.questions) > 1:
        export.note(f"The {format} format holds one question, so only {question!r} is there.")
    if heading.notes:
        export.note(f"The {format} format has no place for notes and flags.")
    for row in export.rows:
        answer, text = row.answers.get(question), " ".join(row.text.split())
        if answer and answer.source == "model":
            export.note(f"The {format} format can't mark predictions, so they were left out.")
            answer = None
        if text != row.text:
            export.note("Line breaks and runs of spaces in texts became one space.")
        yield text, answer.labels if answer else ()
