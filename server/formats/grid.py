"""Rows of cells, as CSV and workbooks have them: find the header, and name the cells."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from labelog.errors import LabelogError
from labelog.server.formats import column_names, papers
from labelog.server.formats.column_names import key
from labelog.server.formats.sheets import Rows, Sheet, clean, peek
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

Grid = Iterator[tuple[int, list[str]]]

_TITLE_ROWS = 20
_WOS = {"pt", "ti", "ab"}  # Web of Science heads its tables with tags.
_BLANK = re.compile(r"\s*+(```[a-z]*)?")  # A fence is left when a table is pasted from Markdown.
_SNAKE_CASE = re.compile(r"[^\W_]+(_[^\W_]+)+")
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?[.,]?\d[-\d.,/:T ]*([eE][-+]?\d+|Z|[AP]M.*)?\s*")
_SURVEY_MARK = re.compile(r"\{\W*ImportId|Open-Ended Response$")


def to_sheet(grid: Grid, options: ReadOptions, layout: Layout, unit: str) -> Sheet:
    numbered, grid = peek(row for row in grid if not _BLANK.fullmatch("".join(row[1])))
    sample = [cells for _, cells in numbered]
    if not sample:
        return Sheet(iter(()), [])
    start = 0 if options.header is False else _first_table_row(sample, options)
    header, body = sample[start], sample[start + 1 :]
    headed = _is_header(header, body, options, layout) if options.header is None else options.header
    if not headed and len(sample[0]) == len(header):
        start = 0  # No title, but an item with empty cells.
    if start:
        layout.guess(f"The table starts at {unit} {numbered[start][0]}; what is above is left out.")
    if not headed:
        layout.guess("The first row was read as an item; pass --header if it names the columns.")
        header = [""] * len(header)
    elif extra := _extra_header_rows(header, body):
        start += extra
        layout.guess(f"The header goes on to {unit} {numbered[start][0]}, and gives no items.")
    start += headed
    columns = _column_names(header, sample[start:], layout)
    sheet = Sheet(_named(islice(grid, start, None), header, columns, layout, unit), [], unit)
    sheet.columns = [column for column in columns if column]
    for cell, column in zip(header, columns, strict=True):
        if (name := clean(cell).strip()) and column.startswith(f"{name}_"):
            sheet.repeats.setdefault(name, []).append(column)
    return sheet


def known_names(cells: Sequence[str], options: ReadOptions) -> int:
    """How many of the cells are headers that labelog or the flags know."""
    given = (*options.text_columns, options.id_column, *options.label_columns)
    known = column_names.KNOWN | {key(name) for name in given if name and not name.isdigit()}
    keys = {key(cell) for cell in cells if len(cell) < 200}
    return len(keys & (known | _WOS if keys >= _WOS else known))


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _first_table_row(sample: list[list[str]], options: ReadOptions) -> int:
    """Skips titles, which name fewer columns and fill fewer cells than the table under them."""
    usual = Counter(map(_filled, sample[1:] or sample)).most_common(1)[0][0]
    top = sample[:_TITLE_ROWS]
    widths, known = list(map(_filled, top)), [known_names(cells, options) for cells in top]
    for at, cells in enumerate(top):
        leads = widths[at] > max(widths[:at], default=0) or (at < 4 and key(cells[0]) == "text")
        known[at] *= widths[at] >= min(usual, 2) and (leads or known[at] > 1)
    if any(known):
        return known.index(max(known))
    wide_enough = min(usual, 2 + usual // 4)  # A header may leave some columns unnamed.
    return next((at for at, width in enumerate(widths) if width >= wide_enough), 0)


def _figure_columns(rows: list[list[str]]) -> list[int]:
    """Those with a number or a date in every row."""
    columns = enumerate(zip(*rows[:50], strict=False))
    return [at for at, cells in columns if all(map(_NUMBER_OR_DATE.fullmatch, cells))]


def _is_header(
    first: list[str], body: list[list[str]], options: ReadOptions, layout: Layout
) -> bool:
    """It is, unless it looks like the rows under it."""
    cells = [cell.strip() for cell in first if cell.strip()]
    # A label such as "question" is also a column's name, but it comes again further down.
    others = (row for row in body if row != first and not _names_again({*first} - {""}, row))
    pairs = (pair for row in others for pair in zip(first, row, strict=False))
    recurring = {above.strip() for above, below in pairs if above == below} - {""}
    if known_names([*{*cells} - recurring], options) or _extra_header_rows(first, body):
        return True
    if len(cells) == 1 and all(_filled(row) == 1 for row in body):
        named = column_names.find_ending(cells, column_names.TEXT) and cells[0][-1].isalpha()
        return bool(named or _SNAKE_CASE.fullmatch(cells[0]))
    if cells == [str(number) for number in range(len(cells))]:
        return True  # As pandas names the columns of an array.
    if 2 * sum(1 for cell in cells if _NUMBER_OR_DATE.fullmatch(cell)) >= len(cells):
        return False
    figures = _figure_columns(body[2:] or body)
    if above := [cell for at, cell in enumerate(first) if at in figures and cell.strip()]:
        return not all(map(_NUMBER_OR_DATE.fullmatch, above))
    long = [cell for cell in cells if len(cell.split()) > (2 if cell[-1] in ".?!" else 5)]
    if recurring or (long and not any(cell[-1] in "?:)]" for cell in long)):
        return False
    if long:
        layout.guess("The first row was read as the header; pass --no-header if it is an item.")
    return True


def _names_again(names: set[str], cells: list[str]) -> bool:
    return len(names.intersection(cells)) > max(1, 0.75 * _filled(cells))


def _extra_header_rows(header: list[str], body: list[list[str]]) -> int:
    """Survey tools put each question's wording, its choices or its id under its name."""
    for count in (2, 1):
        if len(body) <= count or (row := body[count - 1]) == header:
            continue
        if any(map(_SURVEY_MARK.match, row)):
            return count
        above = [row[at].strip() for at in _figure_columns(body[count:]) if row[at:]]
        if count == 1 and above and not any(map(_NUMBER_OR_DATE.fullmatch, row)):
            # Words or units stand over numbers, or a blank id beside unnamed columns' choices.
            words = sum(len(cell) > 4 for cell in above) > 1 or _filled(above) == _filled(row)
            pairs = zip(header, row, strict=False)
            choices = "Response" in row or any(cell and not name for name, cell in pairs)
            return int(words or (choices and not row[0]))
    return 0


def _column_names(header: list[str], body: list[list[str]], layout: Layout) -> list[str]:
    """A unique name for each column: its number if it has none, and "" if it is also empty."""
    if len(header) > limits.COLUMNS:
        raise LabelogError(f"{layout.name} has over {limits.COLUMNS:,} columns; drop some.")
    if _WOS.issubset(map(key, header)):
        header = [papers.column_of(tag, "wos") for tag in header]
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
    width, has_gaps = len(columns), "" in columns
    names = {*header} - {""} if _filled(header) > 1 else set()
    cells = header
    for number, cells in grid:
        if names and cells == header:
            continue  # Files that were joined end to end.
        if cells[0] in names and _names_again(names, cells):
            layout.guess(f"The header at {unit} {number} names the columns from there on.")
            header, columns = cells, _column_names(cells, [], layout)
            width, has_gaps = len(columns), "" in columns
            continue
        if len(cells) > width and "".join(cells[width:]).strip():
            raise LabelogError(
                f"{layout.name}, {unit} {number}, has more cells than the {width} of the header; "
                "put quotes around a text that holds the delimiter, or name every column."
            )
        if len(cells) < width:
            layout.note("Some rows are shorter than the header; their last cells count as empty.")
            cells += [""] * (width - len(cells))
        row = dict(zip(columns, cells))  # noqa: B905 (the keyword is slow)
        if has_gaps:
            row.pop("")
            row |= {str(i + 1): cells[i] for i in range(width) if cells[i] and not columns[i]}
        yield number, row
    if width > 1 and key(cells[0]) in ("total", "totals", "grandtotal", "sum"):
        layout.note("The last row looks like a total; delete it from the file if it is no item.")
