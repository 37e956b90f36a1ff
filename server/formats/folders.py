"""A folder with an item in each file: texts, or images."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.inputs import explained, open_input, source_name
from labelog.server.formats.mapping import to_records
from labelog.server.formats.sheets import Cells, Rows, Sheet, plain
from labelog.server.protocol.records import Layout, Progress, ReadOptions, Record, Source
from labelog.store import limits

_TEXTS = (".txt", ".text", ".md", ".rst", ".eml", "")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff")


def read_folder(folder: Path, options: ReadOptions, progress: Progress | None) -> Source:
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    found = [path for path in found if not any(part[0] == "." for part in path.parts)]
    found.sort(key=lambda path: path.parts)  # Windows would ignore letter case.
    texts = [path for path in found if path.suffix.lower() in _TEXTS]
    images = [path for path in found if path.suffix.lower() in _IMAGES]
    of_images = options.kind == "image" if options.kind else len(images) > len(texts)
    files = images if of_images else texts
    if not files:
        raise LabelogError(f"{folder} holds no .txt files and no images; name a file in it.")
    layout = Layout(source_name(folder.resolve()), _digest(folder, files), "folder")
    if others := sorted(set(found) - set(files)):
        layout.note(f"Other files were left out: {column_names.listed(map(str, others), 3)}.")
    column = "label" if options.label_columns in (("folder",), ("label",)) else "folder"
    nested = any(len(path.parts) > 1 for path in files)
    if nested and column == "folder":
        layout.note("If the subfolders are labels, pass --label-column folder.")

    def rows() -> Rows:
        for number, path in enumerate(files, 1):
            name = plain(path.as_posix())
            cells: Cells = {"id": name}
            cells["text"] = name if of_images else _read_text(folder / path, options.encoding)
            yield number, cells | ({column: name.rpartition("/")[0]} if nested else {})

    labels = ("label",) if column == "label" else options.label_columns
    as_text = replace(options, kind="text", label_columns=labels, image_shape=None)
    as_text = replace(as_text, split_sentences=options.split_sentences and not of_images)
    records = to_records(Sheet(rows(), unit="file"), as_text, layout)
    if of_images:
        layout.kind, layout.text_columns = "image", ()
        records = _with_images(records, [folder / path for path in files], layout)
    return Source(layout, _reported(records, len(files), progress))


def _digest(folder: Path, files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with explained(folder / path), (folder / path).open("rb") as file:
            digest.update(os.fsencode(path.as_posix()) + b"\0")
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _read_text(path: Path, encoding: str | None) -> str:
    with explained(path), ExitStack() as stack:
        text = open_input(path, encoding, stack).text().read(limits.TEXT_CHARACTERS + 1)
    if len(text) > limits.TEXT_CHARACTERS:
        raise LabelogError(f"{path} has over {limits.TEXT_CHARACTERS:,} characters; split it.")
    return text.strip()


def _with_images(records: Iterator[Record], files: list[Path], layout: Layout) -> Iterator[Record]:
    from labelog.server.formats.images import from_file

    unreadable = []
    for record, path in zip(records, files, strict=True):
        if image := from_file(path):
            yield record._replace(image=image)
        else:
            unreadable.append(record.id or "")
    if len(unreadable) == len(files):
        raise LabelogError(
            f"No image can be read: {column_names.listed(unreadable, 3)}; check the files."
        )
    if unreadable:
        layout.note(f"Left out as damaged or too large: {column_names.listed(unreadable, 20)}.")


def _reported(records: Iterator[Record], whole: int, progress: Progress | None) -> Iterator[Record]:
    for done, record in enumerate(records, 1):
        if progress:
            progress(min(done, whole), whole)
        yield record
