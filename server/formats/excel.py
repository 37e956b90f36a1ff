"""Workbooks, in and out."""

import re
import zipfile
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.grid import Grid, known_names, to_sheet
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, as_text, flat_rows
from labelog.server.formats.sheets import Sheet, plain, string
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_CELL_COLUMN = re.compile(rb"""\sr=["']([A-Z]+)\d""")
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d{1,9})["']""")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    try:
        source.check_unpacked_size(limits.UNPACKED_WHOLE_BYTES)
        _check_area(source)
        book = CalamineWorkbook.from_filelike(source.file)
        name = _sheet_name(book, options, layout)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise LabelogError(
            f"{source.name} is not a workbook that can be read ({error}); save it again as .xlsx."
        ) from None
    return to_sheet(_grid(sheet), options, layout, "row")


def _grid(sheet: CalamineSheet) -> Grid:
    """A cell that is merged down over several rows holds for each."""
    merged = sorted(sheet.merged_cell_ranges or (), reverse=True)
    above: list[str] = []
    last_rows: dict[int, int] = {}
    for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        cells = [_typed(cell) for cell in row]
        for place, last in last_rows.items():
            if number <= last and 0 <= place < len(above) and any(cells):
                cells[place] = above[place]
        while merged and merged[-1][0][0] <= number:
            (_, column), (last, _) = merged.pop()
            last_rows[column - (sheet.start or (0, 0))[1]] = last
        above = cells if any(cells) else above
        yield number + 1, cells


def _check_area(source: Input) -> None:
    """The reader lays a sheet out whole, so one stray cell in a far corner would take gigabytes."""
    if zipfile.is_zipfile(source.file):
        with zipfile.ZipFile(source.file) as archive:
            for part in archive.namelist():
                xml = archive.read(part) if "sheet" in part.lower() else b""
                height = max(map(int, _ROW_NUMBER.findall(xml)), default=0)
                last = max({match[1] for match in _CELL_COLUMN.finditer(xml)} or {b""}, key=_width)
                if height * _width(last) > limits.WORKBOOK_CELLS:
                    raise LabelogError(
                        f"{source.name} spans over {limits.WORKBOOK_CELLS:,} cells, as far as "
                        f"column {last.decode()} and row {height}; trim it, or save it as CSV."
                    )
    source.file.seek(0)


def _width(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _sheet_name(book: CalamineWorkbook, options: ReadOptions, layout: Layout) -> str:
    if options.sheet:
        if name := column_names.find(book.sheet_names, [column_names.key(options.sheet)]):
            return name
        known = column_names.listed(book.sheet_names)
        raise LabelogError(f"{layout.name} has no sheet {options.sheet!r}; choose from {known}.")
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) < 2:
        return (shown or book.sheet_names)[0]
    tops = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=20)
        for name in shown
    }
    filled = [name for name in shown if tops[name]] or shown
    headed = [
        name
        for name in filled
        if any(known_names([_typed(cell) for cell in row], options) for row in tops[name])
    ]
    name = (headed or filled)[0]
    if len(filled) > 1:
        layout.note(
            f"Of {column_names.listed(filled)}, only {name!r} was read; --sheet picks another."
        )
    return name


def _typed(cell: Any) -> str:
    """A workbook has only floats, so the id that was typed as 7 is stored as 7.0."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e17 else f"{cell:.15g}"
    return cell if isinstance(cell, str) else string(plain(cell))


def write(export: Export) -> None:
    from xlsxwriter import Workbook

    columns, rows = flat_rows(export)
    with Workbook(export.file, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet("items")
        sheet.freeze_panes(1, 0)
        sheet.set_column(1, 1, 80 if "text" in columns else None)
        bold = book.add_format({"bold": True})
        for place, column in enumerate(columns):
            sheet.write_string(0, place, column, bold)
        for number, row in enumerate(rows, 1):
            if number >= _MOST_ROWS or len(columns) > _MOST_COLUMNS:
                raise LabelogError("That is more than a sheet holds; export as CSV or Parquet.")
            for place, cell in enumerate(map(row.get, columns)):
                if isinstance(cell, float) or (type(cell) is int and abs(cell) < 10**15):
                    sheet.write_number(number, place, cell)
                elif text := as_text(cell):
                    _write_text(sheet, number, place, text, row["id"])


def _write_text(sheet: Any, number: int, place: int, text: str, item_id: str) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise LabelogError(
            f"Item {item_id} has more than the {_MOST_CHARACTERS:,} characters that a "
            "workbook's cell holds; export as CSV or Parquet."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # The library would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(number, place, "<", "r", text[2:])
    else:
        sheet.write_string(number, place, text)
