"""One process at a time writes a project. The system frees the lock of one that crashes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labelog.errors import LabelogError


class ProjectBusyError(LabelogError):
    """Another process holds the write lock."""

    exit_code = 75


@contextmanager
def write_lock(project: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if project.drive.startswith("\\\\") and not project.drive.startswith("\\\\?\\"):
        raise LabelogError(
            f"{project.name} is on a network drive, where SQLite can lose writes: keep the project "
            "on a local disk, and share it with `labelog serve`."
        )
    path = project.with_name(project.name + "-lock")
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ProjectBusyError(
            f"Another labelog process is writing to {project.name}: "
            "join it with `labelog label`, or stop it first."
        ) from None
    try:
        yield
    finally:
        # filelock refuses a file that was unlinked while it waited, so this can't split the lock.
        with suppress(OSError):
            path.unlink()
        lock.release()
