"""Rows of cells, as CSV and workbooks have them: find the header, and name the cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.sheets import Rows, Sheet, clean, peek
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

Grid = Iterator[tuple[int, list[str]]]

_TITLE_ROWS = 20
_BLANK = re.compile(r"\s*+(```[a-z]*)?")  # A fence is left when a table is pasted from Markdown.
_SNAKE_CASE = re.compile(r"[^\W_]+(_[^\W_]+)+")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")


def to_sheet(grid: Grid, options: ReadOptions, layout: Layout, unit: str) -> Sheet:
    numbered, grid = peek(row for row in grid if not _BLANK.fullmatch("".join(row[1])))
    sample = [cells for _, cells in numbered]
    if not sample:
        return Sheet(iter(()), [])
    start = 0 if options.header is False else _first_table_row(sample, options)
    if start:
        layout.note(f"The table starts at {unit} {numbered[start][0]}; what is above was left out.")
    body = sample[start + 1 :]
    headed = _is_header(sample[start], body, options) if options.header is None else options.header
    if not headed:
        layout.note("The first row was read as an item; pass --header if it names the columns.")
    header = sample[start] if headed else [""] * len(sample[start])
    columns = _column_names(header, body if headed else sample[start:], layout)
    rows = _named(islice(grid, start + headed, None), header, columns, layout, unit)
    return Sheet(rows, [column for column in columns if column], unit)


def names_a_column(cells: Sequence[str], options: ReadOptions) -> bool:
    given = (*options.text_columns, options.id_column, *options.label_columns)
    known = {*column_names.TEXT, *column_names.LABEL, *column_names.ID}
    known.update(column_names.key(name) for name in given if name and not name.isdigit())
    return any(column_names.key(cell) in known for cell in cells if len(cell) < 200)


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _first_table_row(sample: list[list[str]], options: ReadOptions) -> int:
    """Skips titles, which fill fewer cells than the table under them."""
    usual = Counter(map(_filled, sample[1:] or sample)).most_common(1)[0][0]
    top = list(enumerate(sample[:_TITLE_ROWS]))
    if names_a_column(sample[0], options) and _filled(sample[0]) >= min(usual, 2):
        return 0
    for index, cells in top:
        known = sum(names_a_column([cell], options) for cell in cells)
        is_first_so_wide = all(_filled(above) < _filled(cells) for above in sample[:index])
        is_first_of_its_kind = index < 4 and column_names.key(cells[0]) == "text"
        if known > 1 or (known and (is_first_so_wide or is_first_of_its_kind)):
            return index
    wide_enough = min(usual, 2 + usual // 4)  # A header may leave some columns unnamed.
    return next((index for index, cells in top if _filled(cells) >= wide_enough), 0)


def _is_header(first: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    cells = [cell.strip() for cell in first if cell.strip()]
    # A label such as "question" is also a column's name, but it comes again further down.
    pairs = (pair for row in body if row != first for pair in zip(first, row, strict=False))
    recurring = {above.strip() for above, below in pairs if above == below} - {""}
    if names_a_column([cell for cell in cells if cell not in recurring], options):
        return True
    if len(cells) == 1 and all(_filled(row) == 1 for row in body):
        return column_names.suggests_text(cells[0]) or bool(_SNAKE_CASE.fullmatch(cells[0]))
    if cells == [str(number) for number in range(len(cells))]:
        return True  # As pandas names the columns of an array.
    numbers = sum(1 for cell in cells if _NUMBER.fullmatch(cell))
    sentence = any(len(cell.split()) > (2 if cell[-1] in ".?!" else 5) for cell in cells)
    return not (2 * numbers >= len(cells) or sentence or recurring)


def _column_names(header: list[str], body: list[list[str]], layout: Layout) -> list[str]:
    """A unique name for each column: its number if it has none, and "" if it is also empty."""
    if len(header) > limits.COLUMNS:
        raise LabelogError(f"{layout.name} has over {limits.COLUMNS:,} columns; drop some.")
    columns, seen = [], Counter[str]()
    for index, cell in enumerate(header):
        name = clean(cell).strip()
        if not name and any(index < len(row) and row[index].strip() for row in body):
            name = str(index + 1)
        seen[name] += 1
        columns.append(f"{name}_{seen[name]}" if name and seen[name] > 1 else name)
    return columns


def _named(grid: Grid, header: list[str], columns: list[str], layout: Layout, unit: str) -> Rows:
    while columns and not columns[-1]:
        columns = columns[:-1]
    width, has_gaps, repeatable = len(columns), "" in columns, _filled(header) > 1
    for number, cells in grid:
        if repeatable and cells == header:
            continue  # Files that were joined end to end.
        if len(cells) > width and "".join(cells[width:]).strip():
            raise LabelogError(
                f"{layout.name}, {unit} {number}, has more cells than the {width} of the header; "
                "put quotes around a text that holds the delimiter, or name every column."
            )
        if len(cells) < width:
            layout.note("Some rows are shorter than the header; their last cells count as empty.")
            cells += [""] * (width - len(cells))
        row = dict(zip(columns, cells, strict=False))
        if has_gaps:
            row.pop("")
            row |= {str(i + 1): cells[i] for i in range(width) if cells[i] and not columns[i]}
        yield number, row
