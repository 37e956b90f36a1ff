"""CSV and TSV, in and out."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import chain, islice
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.grid import Grid, known_names, to_sheet
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, as_text, flat_rows
from labelog.server.formats.sheets import Rows, Sheet
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

# Best first: commas lose a tie, since decimal commas also give rows of one width.
_DELIMITERS = "\t;,|"
_BLOCK = 16 * 1024
_ONE_COLUMN = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
# Apostrophes that are already there count too, so that taking one off always undoes the guard.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")
_SIGNED_NUMBER = re.compile(r"[-+]\d+([.,]\d+)?([eE][-+]?\d+)?")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    csv.field_size_limit(limits.TEXT_CHARACTERS)
    sample = source.text().read(256 * 1024).splitlines(keepends=True)
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    delimiter = options.delimiter or (hint[1] if hint else _delimiter(sample, options))
    dialect: dict[str, Any] = {"delimiter": delimiter, "strict": True}
    dialect["skipinitialspace"] = _is_spaced(sample, delimiter)
    # TSV and single columns are often written with no quoting at all.
    if delimiter in ("\t", _ONE_COLUMN) and not _parses(source, dialect):
        dialect["quoting"] = csv.QUOTE_NONE
    grid = islice(_grid(source, dialect), 1 if hint else 0, None)
    if delimiter == _ONE_COLUMN and sample and sample[0].count(",") + sample[0].count("\t") > 1:
        layout.guess("Each line was read as one cell; if it has columns, name their --delimiter.")
    sheet = to_sheet(grid, options, layout, "line")
    sheet.decimal = "," if delimiter == ";" else None
    if "label_source" in (sheet.columns or ()):
        sheet.rows = _unguarded(sheet.rows)
    return sheet


def is_table(sample: list[str], options: ReadOptions) -> bool:
    """For a file that might as well be plain lines."""
    rows = _first_rows(sample, delimiter := _delimiter(sample, options))
    is_short = all(len(cell.split()) <= 3 for row in rows[:1] for cell in row)
    known = [known_names(row, options) for row in rows[:20]] or [0]
    is_headed = max(known) > 1 or (known[0] and is_short)
    if delimiter == _ONE_COLUMN or is_headed:
        return delimiter != _ONE_COLUMN
    width, count = Counter(map(len, rows)).most_common(1)[0]
    return count >= 0.9 * len(rows) and min(width, count) > (1 if delimiter == "\t" else 2)


def _first_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    return [row for row in islice(csv.reader(sample, delimiter=delimiter), 100) if row]


def _delimiter(sample: list[str], options: ReadOptions) -> str:
    """The one that gives a known header, or else rows of one width."""

    def fit(delimiter: str) -> tuple[int, float]:
        if not (rows := _first_rows(sample, delimiter)):
            return 0, 0
        width, count = Counter(map(len, rows)).most_common(1)[0]
        known = max(known_names(row, options) * (len(row) > 1) for row in rows[:20])
        # Commas with a space after them are those of sentences, unless every row has several.
        is_prose = _is_spaced(sample, delimiter) and (width < 3 or count < len(rows))
        return known, count / len(rows) if width > 1 and not is_prose else 0

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    known, share = fits[best]
    if known < 2 and known_names(sample[:1], options) and not set(sample[0]) & set(_DELIMITERS):
        return _ONE_COLUMN
    return best if known or share >= 0.6 else _ONE_COLUMN


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    """Whether the file was typed with a space after each delimiter."""
    first = next((line for line in sample if delimiter in line), "")
    return 0 < first.count(delimiter) == first.count(delimiter + " ")


def _parses(source: Input, dialect: dict[str, Any]) -> bool:
    try:
        for _ in _grid(source, dialect):
            pass
    except LabelogError:
        return False
    return True


def _grid(source: Input, dialect: dict[str, Any]) -> Grid:
    line, file = 1, source.text()

    def blocks() -> Iterator[StringIO]:
        """Whole lines. Quoted breaks can keep one row going, and each cell takes 80 bytes."""
        nonlocal line
        start = size = marks = 0
        while block := file.read(_BLOCK) + file.readline(limits.ROW_CHARACTERS):
            if start != line:
                start, size, marks = line, 0, 0
            size, marks = size + len(block), marks + block.count(dialect["delimiter"])
            if size > limits.ROW_CHARACTERS or (size > limits.TEXT_CHARACTERS and marks > size / 8):
                line += block.count("\n", 0, _BLOCK) if size == len(block) else 0
                raise csv.Error("field limit")
            yield StringIO(block)

    reader = csv.reader(chain.from_iterable(blocks()), **dialect)
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"over {limits.TEXT_CHARACTERS:,} characters; shorten it, or close its quote"
            if "field limit" in str(error)
            else 'a quote that is not closed where the cell ends; write a quote in a text as ""'
        )
        raise LabelogError(f"{source.name}, line {line}, has {cause}.") from None


def _unguarded(rows: Rows) -> Rows:
    for number, cells in rows:
        for column, cell in cells.items():
            if cell.startswith("'") and _FORMULA.match(cell):
                cells[column] = cell[1:]
        yield number, cells


def write(export: Export) -> None:
    def guarded(value: Any) -> str:
        cell = as_text(value)
        if export.exact or not _FORMULA.match(cell) or _SIGNED_NUMBER.fullmatch(cell):
            return cell
        export.written.guarded += 1
        return "'" + cell

    columns, rows = flat_rows(export)
    with export.text() as file:
        writer = csv.writer(file, delimiter="\t" if export.written.format == "tsv" else ",")
        writer.writerow(map(guarded, columns))
        writer.writerows(
            [x if x is None or (type(x) is str and x[:1].isalnum()) else guarded(x) for x in cells]
            for cells in map(dict.values, rows)
        )
