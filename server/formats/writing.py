"""Writes rows in any format: whole or not at all, and never over a project or a source."""

import gzip
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from operator import and_
from pathlib import Path
from typing import IO, cast

from labelog.drafts import PRIVATE, drafting
from labelog.errors import LabelogError
from labelog.server.formats import load
from labelog.server.formats.inputs import SQLITE_MAGIC
from labelog.server.formats.outputs import Export
from labelog.server.protocol import catalog
from labelog.server.protocol.records import Heading, Row, Written
from labelog.wording import counted

_BESIDE_A_PROJECT = ("-wal", "-shm", "-journal", "-lock")


def write_rows(
    path: str | Path,
    heading: Heading,
    rows: Iterable[Row],
    *,
    format: str | None = None,
    exact: bool = False,
    protected: Sequence[Path] = (),
) -> Written:
    """Writes to a file, or to standard output for `-`. `exact` switches CSV's formula guard off."""

    def tallied() -> Iterator[Row]:
        for row in rows:
            written.rows += 1
            yield row

    with ExitStack() as stack:
        file = stack.enter_context(open_output(path, protected))
        written = Written(_format(str(path), format))
        if str(path).lower().endswith(".gz"):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        writer = load(catalog.WRITERS[written.format])
        writer.write(Export(file, heading, tallied(), exact, written))
    if written.guarded:
        written.notes += (
            f"Put a ' before {counted(written.guarded, 'cell')} that a spreadsheet would run; "
            "JSON Lines and `export --exact` keep every text as it is.",
        )
    return written


@contextmanager
def open_output(path: str | Path, protected: Sequence[Path] = ()) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block ends well."""
    if str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            with Path(path).open("wb") as stream:
                yield stream
        else:
            target = Path(os.path.realpath(path))
            _refuse_precious(target, protected)
            # What comes of a private file is private.
            modes = [each.stat().st_mode | PRIVATE for each in protected if each.exists()]
            mode = reduce(and_, (each for each in modes if not each & stat.S_IROTH), 0o666)
            with drafting(target, overwrite=True, mode=mode) as draft, draft.open("wb") as file:
                draft.chmod(draft.stat().st_mode & mode)
                yield file
    except OSError as error:
        raise LabelogError(
            f"Can't write {path} ({error.strerror or error}); close it if another program "
            "has it open, or choose another place."
        ) from None


def _refuse_precious(target: Path, protected: Sequence[Path]) -> None:
    if target.is_dir():
        raise LabelogError(f"{target} is a folder; name a file to write.")
    # Identity comes before content: closing a database file drops this process's locks on it.
    if target.exists() and _is_among(target, protected):
        raise LabelogError(f"{target.name} is the project or its source; write somewhere else.")
    stems = [target.name.removesuffix(suffix) for suffix in _BESIDE_A_PROJECT]
    for owner in {target.with_name(stem) for stem in stems if stem}:
        if owner.is_file() and (_is_among(owner, protected) or _is_database(owner)):
            raise LabelogError(f"{target.name} belongs to a project; write somewhere else.")


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    return any(other.exists() and path.samefile(other) for other in others)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


def _format(path: str, format: str | None) -> str:
    known = ", ".join(catalog.WRITERS)
    if format:
        if (name := catalog.canonical(format)) not in catalog.WRITERS:
            raise LabelogError(f"Can't write the format {format!r}; choose from {known}.")
        return name
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    name = catalog.SUFFIXES.get(suffix, "") if suffix else "jsonl"
    if name not in catalog.WRITERS or (name == "excel" and suffix != ".xlsx"):
        raise LabelogError(
            f"No format goes by {suffix}; change the suffix, or name one of {known}."
        )
    return name
