"""Files that appear whole or not at all."""

import errno
import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PRIVATE = 0o600


@contextmanager
def drafting(target: Path, *, overwrite: bool, mode: int = 0o666) -> Iterator[Path]:
    """Gives an empty file to fill, which takes the name of `target` if the block ends well.

    It has the permissions of the file that it replaces, or else `mode` less the umask.
    """
    draft = target.with_name(f"{_stem(target)}{secrets.token_hex(6)}.part")
    draft.touch(mode, exist_ok=False)
    try:
        if target.exists():
            draft.chmod(target.stat().st_mode | PRIVATE)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if not overwrite and os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(target: Path) -> None:
    """Those that a crash left, with SQLite's files beside them. Nobody may be drafting `target`."""
    for left in target.parent.glob(f"{_stem(target)}*"):
        left.unlink(missing_ok=True)


def _stem(target: Path) -> str:
    # A hash, so that the draft's name fits wherever the target's does.
    return f".labelog-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}-"
