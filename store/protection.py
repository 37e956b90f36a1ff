"""The files that nothing made from a project may overwrite."""

import hashlib
from pathlib import Path

from labelog.store.reader import Reader
from labelog.store.state import State


def protected(reader: Reader, state: State, target: Path) -> list[Path]:
    """The project, and the target too if it is one of its sources, by name or by content."""
    if not target.is_file() or target.samefile(reader.path):
        return [reader.path]
    is_source = target.resolve().name in {source.name for source in state.sources}
    if not is_source and not target.name.startswith(reader.path.name):
        with target.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        is_source = digest in {source.sha256 for source in state.sources}
    return [reader.path, target] if is_source else [reader.path]
