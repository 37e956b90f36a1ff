"""Where a file lies, which tells a file that was edited from another that is merely like it."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from labelog.server.handlers.owner import home


def place(file: str | Path) -> str:
    """A digest, because projects get sent around. Empty for standard input and other pipes."""
    path = Path(file).resolve()
    if str(file) == "-" or not (path.is_file() or path.is_dir()):
        return ""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def remember_export(file: Path, head: bytes) -> None:
    """Outside the project, which an export only reads. Without this, the cells must tell."""
    with suppress(OSError):
        if digest := place(file):
            (home() / f"export-{digest}").write_bytes(head)


def exported_at(digest: str) -> str:
    """The log's head when labelog last exported to that place, if it did."""
    with suppress(OSError):
        return (home() / f"export-{digest}").read_bytes().hex()
    return ""
