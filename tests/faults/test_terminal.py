"""`labelog label` itself, in a real pseudo-terminal."""

import json
import os
import re
import select
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

from labelog.server.handlers import owner

termios, pty = pytest.importorskip("termios"), pytest.importorskip("pty")


class Terminal:
    def __init__(self, *arguments):
        self.pid, self.line = pty.fork()
        if not self.pid:
            os.execv(sys.executable, [sys.executable, "-m", "labelog", *map(str, arguments)])
        termios.tcsetwinsize(self.line, (24, 80))
        self.seen = b""

    def read(self):
        with suppress(OSError):
            while select.select([self.line], [], [], 0)[0] and (more := os.read(self.line, 65536)):
                self.seen += more
        return re.sub(r"\x1b\[[0-9;]*m", "", self.seen.decode(errors="replace"))

    def type(self, keys):
        os.write(self.line, keys.encode())

    def kill(self):
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
        with suppress(OSError):
            os.close(self.line)
        self.line = self.pid = None


@pytest.fixture
def session(tmp_path, write_csv, messages, cli, wait_for):
    class Session:
        file, project = write_csv(messages(30)), tmp_path / "items.labelog"
        terminal = None

        def open(self, until="about my"):
            flags = ("--labels", "billing,shipping,login", "--encoder", "none")
            self.terminal = Terminal("label", self.file, *flags)
            wait_for(lambda: until in self.terminal.read())

        def status(self):
            self.terminal.line and self.terminal.read()
            return json.loads(cli("status", self.project, "--json").stdout)

        def answer(self, count):
            for _ in range(count):
                before = self.status()["labeled"]
                # The app drops a key that was pressed before its card was on screen.
                wait_for(lambda n=before: f"{n} labeled" in self.terminal.read())
                time.sleep(0.5)
                self.terminal.type("123"[before % 3])
                wait_for(lambda n=before: self.status()["labeled"] > n, 20)

        def server(self):
            return psutil.Process(owner.announced(self.project)["pid"])

    session = Session()
    yield session
    if session.terminal.pid:
        session.terminal.kill()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("victims", ["client", "server", "client and server"])
def test_the_same_command_resumes_after_a_kill(session, victims, cli):
    session.open()
    session.answer(3)
    if "server" in victims:
        session.server().kill()
    if "client" in victims:
        session.terminal.kill()
        session.open()
    assert session.status()["labeled"] == 3
    session.answer(2)
    assert session.status()["labeled"] == 5
    cli("verify", session.project)


def test_closing_the_terminal_leaves_nothing_running(session, wait_for, tmp_path):
    session.open()
    session.answer(1)
    processes = [
        psutil.Process(session.terminal.pid),
        session.server(),
        *session.server().children(),
    ]
    os.close(session.terminal.line)
    wait_for(lambda: all(map(is_gone, processes)))
    assert [each.name for each in tmp_path.glob("*.labelog*")] == ["items.labelog"]


def test_new_rows_in_the_file_are_offered(session, wait_for):
    session.open()
    session.terminal.kill()
    with session.file.open("a") as file:
        file.write("one more\n")
    session.open(until="Would add 1 item")
    session.terminal.type("y\n")
    wait_for(lambda: session.status()["items"] == 31)
