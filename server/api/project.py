"""`labelog.open`: a project file from Python, for reading."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labelog.server.audit.blame import history
from labelog.server.protocol.replies import Entry
from labelog.server.views.moments import state_at
from labelog.server.views.status import status
from labelog.store.reader import Reader

if TYPE_CHECKING:
    from labelog.server.audit.replay import Past


class Project(AbstractContextManager["Project"]):
    """It never writes, and may be open while a server has the file."""

    def __init__(self, path: str | Path) -> None:
        self._reader = Reader(path)
        if warning := self._reader.parted():
            warnings.warn(warning, stacklevel=2)

    def at(
        self,
        iteration: int | None = None,
        *,
        event: int | None = None,
        time: str | None = None,
        question: str | None = None,
        model: Any = None,
        X: Any = None,
    ) -> "Past":
        """The masks at an iteration, an event or a time, or else now. An iteration has a model."""
        from labelog.server.audit.replay import Past

        state, retrain = state_at(self._reader, iteration, event, time)
        return Past(self._reader, state, state.question(question), retrain, model=model, X=X)

    def status(self) -> dict[str, Any]:
        """What `labelog status --json` prints."""
        return status(self._reader.state(), self._reader.remembered())

    def log(self, item: str | None = None, by: str | None = None) -> Iterator[Entry]:
        return history(self._reader, self._reader.state(), item, by)

    def close(self) -> None:
        self._reader.close()

    def __exit__(self, *_: object) -> None:
        self.close()


def open(path: str | Path) -> Project:
    """Opens a project to read its history."""
    return Project(path)
