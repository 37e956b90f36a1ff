"""Reads any source as a stream of records."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from labelog.errors import LabelogError
from labelog.server.formats import load, papers
from labelog.server.formats.column_names import listed
from labelog.server.formats.inputs import SQLITE_MAGIC, Input, explained, members, open_input
from labelog.server.formats.mapping import to_records
from labelog.server.formats.sheets import Rows, Sheet
from labelog.server.protocol import catalog
from labelog.server.protocol.records import Layout, Progress, ReadOptions, Record, Source

_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_LOOKS = {
    "ris": r"^TY {1,2}- [A-Za-z ]+\n+[A-Z][A-Z\d] {1,2}-",
    "pubmed": r"^PMID- *\d+\s*\n[A-Z][A-Z ]{3}-",
    "wos": r"^PT [A-Z]\s*\n[A-Z][A-Z\d] ",
    "json": r'\A\[\s*(\{\s*)?"',
    "jsonl": r'\A\{\s*"',
    "fasttext": r'^"?__label__|\A.*\s__label__\S+ *$',
    "rasa": r"^nlu:",
    # What labelog can only name.
    "XML or HTML": r"\A<(\?xml|!(?i:doctype)|html|\w+[^>]*>\s*<\w)",
    "BibTeX": r"^@\w+ *\{[^,\n]*,\s*\w+ *=",
    "an EndNote or RefWorks bibliography": r"^(%0 .+\n%\w |RT .+\n[A-Z][A-Z\d] )",
    "ARFF": r"^@(?i:attribute) ",
    "subtitles": r"^[\d:.,]{8,} --> \d",
    "CoNLL": r"\A-DOCSTART-|^# sent_id|^\S+([ \t]\S+){0,2}[ \t]B-[A-Z]{3,}$",
    "YAML": r"\A(---\n)?- \w+: .*\n  \w+: ",
    "SQL": r"^(CREATE TABLE|INSERT INTO) \S+ *(\(|VALUES)",
    "a Markdown table": r"^\|? *:?-{3,}:? *\|[-:| ]*$",
}
_PEOPLE = 100
_PROGRESS_EVERY = 2048


def read_source(path: str | Path, options: ReadOptions, progress: Progress | None = None) -> Source:
    """Opens a file, a folder or `-` for standard input.

    The first rows settle the layout at once. A fault further down is raised by the records, so
    keep nothing until they are exhausted.
    """
    if str(path) != "-" and Path(path).is_dir():
        from labelog.server.formats.folders import read_folder

        return read_folder(Path(path), options, progress)
    with explained(path), ExitStack() as stack:
        source = open_input(path, options.encoding, stack)
        layout = Layout(source.name, source.sha256, "")
        if source.suffix == ".zip":
            sheet = _unzipped(source, options, layout, stack)
        else:
            sheet = _sheet(source, options, layout)
        records = to_records(sheet, options, layout)
        return Source(layout, _streamed(records, path, source, stack.pop_all(), progress))


def _sheet(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    layout.format = _format(source, options)
    sheet: Sheet = load(catalog.READERS[layout.format]).read(source, options, layout)
    layout.encoding = source.encoding
    if source.encoding and not options.encoding and not source.encoding.startswith("utf"):
        layout.guess(f"If {source.encoding} garbles some letters, name another --encoding.")
    return sheet


def _unzipped(source: Input, options: ReadOptions, layout: Layout, stack: ExitStack) -> Sheet:
    """One file, or as doccano has it, a file of the same items for each person."""
    files = islice(members(source, stack), _PEOPLE + 1)
    sheets = {file.name: _sheet(file, options, layout) for file in files}
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    if not 0 < len(sheets) <= _PEOPLE or layout.format == "lines":
        raise LabelogError(f"{source.name} is not one table or one per person; unpack it.")
    layout.guess(f"Each of {listed(sheets, 4)} was read as one person's answers; else unpack them.")
    rows: Rows = (
        (number, {"annotator": Path(name).stem} | cells)
        for name, sheet in sheets.items()
        for number, cells in sheet.rows
    )
    return Sheet(rows, typed=all(sheet.typed for sheet in sheets.values()))


def _streamed(
    records: Iterator[Record],
    path: str | Path,
    source: Input,
    stack: ExitStack,
    progress: Progress | None,
) -> Iterator[Record]:
    with explained(path), stack:
        for record in records:
            if progress:
                # Only text is read from start to end; of the others, the share is unknown.
                progress(source.file.tell(), source.size if source.encoding else 0)
            yield record
            yield from islice(records, _PROGRESS_EVERY)
        if progress:
            progress(source.size, source.size)


def _format(source: Input, options: ReadOptions) -> str:
    head = source.head()
    if not head:
        raise LabelogError(f"{source.name} is empty; give a file with at least one item.")
    if head == SQLITE_MAGIC:
        raise LabelogError(f"{source.name} is a project or a database; export it to a file first.")
    if options.format:
        if (format := catalog.canonical(options.format)) not in catalog.READERS:
            known = ", ".join(catalog.READERS)
            raise LabelogError(f"Can't read the format {options.format!r}; choose from {known}.")
        return format
    by_suffix = catalog.SUFFIXES.get(source.suffix)
    if by_suffix == "npz" or head[:4] in _MAGIC:
        return "npz" if by_suffix == "npz" else _MAGIC[head[:4]]
    if head.startswith((b"%PDF", b"{\\rtf")):
        raise LabelogError(f"{source.name} is a PDF or RTF document; save its texts as CSV.")
    return by_suffix if by_suffix == "parquet" else _by_look(source, by_suffix, options)


def _by_look(source: Input, by_suffix: str | None, options: ReadOptions) -> str:
    """Databases give their bibliographies any suffix. Other looks count only without one."""
    start = source.text().read(64 * 1024).lstrip()
    look = next((name for name, x in _LOOKS.items() if re.search(x, start[:4096], re.M)), "")
    if look in papers.FORMATS and not (by_suffix and re.match(".*[,;\t]", start)):
        return look
    if by_suffix or look in catalog.READERS:
        return by_suffix or look
    named = set(options.text_columns) - {"text"} or options.label_columns or options.delimiter
    if named or options.kind == "table" or start.startswith("text\n"):
        return "csv"
    if look:
        raise LabelogError(
            f"{source.name} looks like {look}, which labelog can't read; save it as CSV, JSON or "
            "RIS, or pass --format lines for an item on each line."
        )
    return "csv" if load("delimited").is_table(start.splitlines(True), options) else "lines"
