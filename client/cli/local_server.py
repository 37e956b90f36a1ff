"""Finds the server that has a project on this machine, or starts one."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from labelog.client.connection import Address, Client, connect
from labelog.errors import LabelogError
from labelog.processes import DETACHED
from labelog.server.api import hosting
from labelog.server.protocol import is_url

_BUSY_PATIENCE = 20.0


def remote(url: str, token: str | None = None, certificate: Path | None = None) -> Client:
    if not (token := token or os.environ.get("LABELOG_TOKEN")):
        raise LabelogError("A server needs a token: set LABELOG_TOKEN to the one you were given.")
    return connect(url, token, certificate=certificate or os.environ.get("LABELOG_CERTIFICATE"))


def running(project: Path) -> dict[str, Any] | None:
    """The address of the project's server, if that answers."""
    if (address := hosting.announced(project)) is None:
        return None
    try:
        if os.name == "posix":
            os.kill(address["pid"], 0)  # After a crash, someone else may have taken the port.
        with closing(_client(address, patience=0)) as client:
            client.overview()
    except (OSError, LabelogError):
        return None
    return address


@contextmanager
def sender(target: str | Path) -> Iterator[hosting.Send]:
    """For one command: through the project's server if it has one, and in this process if not."""
    if is_url(target):
        with remote(str(target)) as client:
            yield client.send
    elif address := running(Path(target)):
        with _client(address) as client:
            yield client.send
    else:
        with hosting.in_process(Path(target)) as send:
            yield send


class LocalServer:
    """One that this starts stops by itself when the last client has gone."""

    def __init__(self, project: Path, flags: Sequence[str] = ()) -> None:
        self._project, self._flags = project.resolve(), flags
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def client(self) -> Client:
        return _client(self._locate(), relocate=self._address)

    def wait_until_stopped(self, seconds: float = 2) -> None:
        """So that the file is closed, and safe to copy, when the prompt is back."""
        if self._process:
            with suppress(subprocess.TimeoutExpired):  # Other terminals are still using it.
                self._process.wait(seconds)

    def _address(self) -> Address:
        address = self._locate()
        return address["url"], address["token"]

    def _locate(self) -> dict[str, Any]:
        deadline = time.monotonic() + _BUSY_PATIENCE
        with self._starting:
            while not (address := running(self._project) or self._start(deadline)):
                time.sleep(0.1)
        return address

    def _start(self, deadline: float) -> dict[str, Any] | None:
        """None if another process has the file: a server that is coming up or going down."""
        command = [sys.executable, "-P", "-m", "labelog", "serve", str(self._project)]
        log = hosting.server_file(self._project, ".log")
        with log.open("wb") as errors:
            self._process = subprocess.Popen(
                [*command, "--port", "0", "--json", "--until-unused", *self._flags],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                **DETACHED,
            )
        assert self._process.stdout
        with self._process.stdout as output:
            if line := output.readline():
                address: dict[str, Any] = json.loads(line)
                return address
        busy = self._process.wait() in (hosting.ProjectBusyError.exit_code, -9)
        if busy and time.monotonic() < deadline:
            return None
        said = log.read_text("utf-8", errors="replace").strip().splitlines() or [f"See {log}."]
        raise LabelogError(said[-1].removeprefix("Error: "))


def _client(address: dict[str, Any], **options: Any) -> Client:
    certificate = address.get("certificate")
    return Client(address["url"], address["token"], certificate=certificate, own=True, **options)
