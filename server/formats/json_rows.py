"""JSON and JSON Lines, in and out. Both stream, a value at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from types import ModuleType
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats import column_names, load
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, Numeral, flat_rows, to_json
from labelog.server.formats.sheets import Cells, Rows, Sheet, is_dense, peek, plain, too_deep
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

# Byte-order marks are left where files were joined, and fences where JSON came from Markdown.
_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|```[a-z]*)*+")
_STEP = 128 * 1024
_decode = json.JSONDecoder(strict=False).raw_decode


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    sample, rows = peek(_rows(source))
    for format in ("label-studio", "prodigy"):
        tool = load(format.replace("-", "_"))
        is_open = layout.format in ("json", "jsonl") and sample
        if layout.format == format or (is_open and tool.recognize([x for _, x in sample])):
            layout.format = format
            return Sheet(_converted(tool, rows, options, layout), typed=True)
    return Sheet(rows, typed=True)


def _converted(tool: ModuleType, rows: Rows, options: ReadOptions, layout: Layout) -> Rows:
    try:
        yield from tool.convert(rows, options, layout)
    except (AttributeError, KeyError, TypeError):
        raise LabelogError(
            f"{layout.name} is not in the shape of a {layout.format} export; export it again."
        ) from None


def _rows(source: Input) -> Rows:
    sample, values = peek(_values(source))
    if len(sample) == 1 and (inner := _unwrapped(sample[0][1])):
        values = ((sample[0][0], value) for value in inner)
    for line, value in values:
        if isinstance(value, str):
            value = {"text": value}
        elif not isinstance(value, dict):
            raise LabelogError(
                f"{source.name}, line {line}, holds neither an object nor a text; "
                'write each item as {"text": "..."}.'
            )
        yield line, plain(value)


def _unwrapped(document: Any) -> list[Any] | None:
    """The rows of a document that is one object: under one of its keys, or a key per column."""
    if not isinstance(document, dict) or not document or isinstance(document.get("data"), dict):
        return None
    if isinstance(document.get(column_names.find(document, column_names.TEXT) or ""), str):
        return None
    parts = list(document.values())
    for part in parts:
        if isinstance(part, list) and part and all(isinstance(row, dict) for row in part):
            return None if "role" in part[0] else part  # One chat is one item.
    if all(isinstance(part, list) for part in parts):
        columns = ["text"] if len(parts) == 1 else document
        return [dict(zip(columns, row, strict=True)) for row in zip_longest(*parts)]
    if all(isinstance(part, dict) for part in parts) and column_names.find(
        document, column_names.TEXT
    ):
        return [{name: part.get(row) for name, part in document.items()} for row in parts[0]]
    return None


def _values(source: Input) -> Iterator[tuple[int, Any]]:
    """The elements of an array, or values that follow one another, each with its first line."""
    read = source.text().read
    buffer = read(_STEP)
    at, counted, line = _skip(buffer, 0), 0, 1
    if in_array := buffer.startswith("[", at):
        at += 1
    while True:
        at = _skip(buffer, at)
        line += buffer.count("\n", counted, at)
        counted = at
        if in_array and buffer.startswith("]", at):
            in_array, at = False, at + 1
            continue
        try:
            value, at = _decode(buffer, at)
        except RecursionError:
            raise too_deep() from None
        except ValueError as error:
            rest = buffer[at:]
            if is_dense(rest):
                raise LabelogError(
                    f"{source.name}, line {line}, starts a value that is mostly brackets; drop it."
                ) from None
            if len(rest) <= limits.ROW_CHARACTERS and (more := read(max(_STEP, len(rest) // 4))):
                buffer, at, counted = rest + more, 0, 0
                continue
            if rest or in_array:
                raise _malformed(source.name, line, error, len(rest)) from None
            return
        yield line, value


def _skip(buffer: str, at: int) -> int:
    return between.end() if (between := _BETWEEN.match(buffer, at)) else at


def _malformed(name: str, line: int, error: ValueError, size: int) -> LabelogError:
    cause = getattr(error, "msg", "a number is too long").lower().removesuffix(" at")
    left = len(getattr(error, "doc", "")) - getattr(error, "pos", 0)
    if size > limits.ROW_CHARACTERS and (left < 100 or cause.startswith("unterminated")):
        return LabelogError(
            f"{name}, line {line}, starts a value of over {limits.ROW_CHARACTERS:,} characters; "
            "save the items as JSON Lines, or as one plain array."
        )
    return LabelogError(f"{name} is not valid JSON from line {line} on ({cause}); mend it there.")


def write(export: Export) -> None:
    _, rows = flat_rows(export, lists=True)
    lines = map(_as_spelled if export.heading.kind == "table" else to_json, rows)
    if export.written.format == "json":
        write_array(export, lines)
        return
    with export.text() as file:
        file.writelines(line + "\n" for line in lines)


def _as_spelled(row: Cells) -> str:
    cells = (x if isinstance(x, Numeral) else to_json(x) for x in row.values())
    return "{" + ", ".join(map("{}: {}".format, map(to_json, row), cells)) + "}"


def write_array(export: Export, values: Iterable[str]) -> None:
    with export.text() as file:
        file.write("[")
        for index, value in enumerate(values):
            file.write((",\n" if index else "\n") + value)
        file.write("\n]\n")
