"""A source's bytes: from a file or standard input, unpacked, hashed and decoded."""

import codecs
import csv
import gzip
import hashlib
import io
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TextIO

from labelog.errors import LabelogError
from labelog.store import limits

SQLITE_MAGIC = b"SQLite format 3\0"
_BLOCK = 128 * 1024


@dataclass
class Input:
    """An open, seekable, unpacked file."""

    name: str
    suffix: str
    file: IO[bytes]
    size: int
    sha256: str
    telling_block: bytes
    """The bytes around the first that are not plain ASCII, which is where an encoding shows."""
    encoding: str | None = None
    _text: TextIO | None = None

    def head(self) -> bytes:
        self.file.seek(0)
        return self.file.read(len(SQLITE_MAGIC))

    def text(self) -> TextIO:
        """The decoded file from its start, with every kind of line ending as a line feed."""
        if self._text is None:
            self.encoding = _codec(self.encoding or self._detect_encoding())
            self._text = io.TextIOWrapper(self.file, self.encoding)
        self._text.seek(0)
        if self._text.read(1) != "\ufeff":
            self._text.seek(0)
        return self._text

    def lines(self) -> Iterator[str]:
        read = self.text().readline
        while line := read(limits.ROW_CHARACTERS):
            if len(line) == limits.ROW_CHARACTERS:
                raise LabelogError(
                    f"{self.name} has a line of over {limits.ROW_CHARACTERS:,} characters; "
                    "split it, or check that --format is right."
                )
            yield line

    def check_size(self, size: int, limit: int) -> None:
        if size > limit:
            raise _too_large(self.name, limit, "save it as CSV")

    def check_unpacked_size(self, limit: int) -> None:
        if zipfile.is_zipfile(self.file):
            with zipfile.ZipFile(self.file) as archive:
                size = sum(part.file_size for part in archive.infolist())
            self.check_size(size, limit)
        self.file.seek(0)

    def _detect_encoding(self) -> str:
        import chardet

        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(self.telling_block, encoding_era=era, prefer_superset=True)
        if (encoding := found["encoding"]) is None:
            raise LabelogError(
                f"{self.name} does not look like text; name its --format, or its --encoding."
            )
        return encoding


def source_name(path: Path) -> str:
    """A file's name need not be valid Unicode, and the log's strings must."""
    return path.name.encode(errors="replace").decode()


def open_input(path: str | Path, encoding: str | None, stack: ExitStack) -> Input:
    """Opens a file, or standard input for `-`. `stack` closes it."""
    piped = str(path) == "-"
    name = "standard input" if piped else source_name(Path(path))
    file: IO[bytes] = sys.stdin.buffer if piped else Path(path).open("rb")  # noqa: SIM115
    if not piped:
        stack.push(file)
    if piped or not file.seekable():
        file = _spool(file, name, stack)
    return _opened(file, name, encoding, stack)


def members(source: Input, stack: ExitStack) -> Iterator[Input]:
    """The files in a zip file, without the hidden ones."""
    try:
        source.check_unpacked_size(limits.UNPACKED_BYTES)
        archive = zipfile.ZipFile(source.file)
        for name in archive.namelist():
            if not name.endswith("/") and not name.rpartition("/")[2].startswith("."):
                yield _opened(_spool(archive.open(name), name, stack), name, source.encoding, stack)
    except (EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise LabelogError(f"{source.name} is a damaged or locked zip file; unpack it.") from None


def _opened(file: IO[bytes], name: str, encoding: str | None, stack: ExitStack) -> Input:
    if file.read(2) == b"\x1f\x8b":
        file.seek(0)
        try:
            file = _spool(gzip.GzipFile(fileobj=file), name, stack)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise LabelogError(f"{name} is a damaged gzip file; pack or fetch it again.") from None
    file.seek(0)
    digest, telling_block = hashlib.sha256(), b""
    while block := file.read(_BLOCK):
        digest.update(block)
        if len(telling_block) <= _BLOCK and (telling_block or not block.isascii() or 0 in block):
            telling_block += block
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    size = file.seek(0, os.SEEK_END)
    return Input(name, suffix, file, size, digest.hexdigest(), telling_block, encoding)


@contextmanager
def explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise LabelogError(f"There is no file {path}; check the path.") from None
    except OSError as error:
        raise LabelogError(f"Can't read {path} ({error.strerror or error}); check it.") from None
    except UnicodeError as error:
        tried = getattr(error, "encoding", "the encoding given").replace(
            "charmap", "that code page"
        )
        raise LabelogError(
            f"{path} is not all in {tried}; name its encoding with --encoding."
        ) from None
    except csv.Error as error:
        raise LabelogError(f"{path} is not valid CSV ({error}); check its --format.") from None


def _spool(stream: IO[bytes] | gzip.GzipFile, name: str, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := stream.read(limits.MEGABYTE):
        copy.write(block)
        if copy.tell() > limits.UNPACKED_BYTES:
            raise _too_large(name, limits.UNPACKED_BYTES, "give it as a plain file")
    copy.seek(0)
    return copy


def _too_large(name: str, limit: int, remedy: str) -> LabelogError:
    megabytes = limit // limits.MEGABYTE
    return LabelogError(f"{name} unpacks to over {megabytes:,} MB; {remedy}, or split it.")


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise LabelogError(
            f"{encoding!r} is no encoding; try --encoding utf-8, utf-16 or cp1252."
        ) from None
