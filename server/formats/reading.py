"""Reads any source as a stream of records."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from labelog.errors import LabelogError
from labelog.server.formats import column_names, load
from labelog.server.formats.inputs import SQLITE_MAGIC, Input, explained, open_input
from labelog.server.formats.mapping import to_records
from labelog.server.protocol import catalog
from labelog.server.protocol.records import Layout, Progress, ReadOptions, Record, Source

_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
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
        layout = Layout(source.name, source.sha256, _format(source, options))
        sheet = load(catalog.READERS[layout.format]).read(source, options, layout)
        layout.encoding = source.encoding
        if source.encoding and not options.encoding and not source.encoding.startswith("utf"):
            layout.note(f"If {source.encoding} garbles some letters, name another --encoding.")
        records = to_records(sheet, options, layout)
        return Source(layout, _streamed(records, path, source, stack.pop_all(), progress))


def _streamed(
    records: Iterator[Record],
    path: str | Path,
    source: Input,
    stack: ExitStack,
    progress: Progress | None,
) -> Iterator[Record]:
    with explained(path), stack:
        for count, record in enumerate(records):
            if progress and count % _PROGRESS_EVERY == 0:
                # Only text is read from start to end; of the others, the share is unknown.
                progress(source.file.tell(), source.size if source.encoding else 0)
            yield record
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
    if source.suffix == ".npz":
        return "npz"
    return _MAGIC.get(head[:4]) or catalog.SUFFIXES.get(source.suffix) or _by_look(source, options)


def _by_look(source: Input, options: ReadOptions) -> str:
    """For standard input, `.txt` and unknown suffixes."""
    start = source.text().read(4096).lstrip()
    first = start.partition("\n")[0]
    if "".join(start.split()).startswith(('{"', '[{"', '["')):
        return "json" if start[0] == "[" else "jsonl"
    if "\n__label__" in "\n" + start:
        return "fasttext"
    if "\nnlu:" in "\n" + start:
        return "rasa"
    known = {*column_names.TEXT, *column_names.LABEL, *column_names.ID}
    cells = first.translate(str.maketrans(";\t", ",,")).split(",")
    is_short = all(len(cell.split()) <= 3 for cell in cells)
    has_header = (
        len(cells) > 1 and is_short and any(column_names.key(cell) in known for cell in cells)
    )
    named = options.text_column not in (None, "text") or options.label_columns or options.delimiter
    return "csv" if has_header or first == "text" or named or options.kind == "table" else "lines"
