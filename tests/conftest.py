import csv
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import labelog
from labelog.client.cli.main import cli as command_line

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=12, help="how many the crash test deals out")
    parser.addoption("--kill-seed", type=int, default=0)


TOPICS = {
    "billing": "invoice charged refund payment receipt price card",
    "shipping": "parcel delivery courier tracking arrived late address",
    "login": "password account locked reset email code username",
}


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this clone (see docs/benchmarks.md)")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    os.environ["LABELOG_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ["LABELOG_NAME"] = "owner"


@pytest.fixture(scope="session")
def messages():
    """`messages(n)` maps n distinct made-up texts to their labels."""

    def make(count, seed=0):
        pick, made = random.Random(seed), {}
        for number in range(count):
            label = pick.choice(list(TOPICS))
            words = pick.sample(TOPICS[label].split(), 3)
            made[f"about my {' '.join(words)}, case {seed}x{number}"] = label
        return made

    return make


@pytest.fixture
def write_csv(tmp_path):
    def write(rows, name="items.csv", header=("text",)):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *([x] if isinstance(x, str) else x for x in rows)])
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, and checks its exit code."""

    def run(*arguments, code=0, input=None):
        result = CliRunner().invoke(
            command_line, list(map(str, arguments)), input, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def make_project(tmp_path, cli, write_csv, messages):
    """A project on word features, of `items` made-up texts, or of a list of texts."""

    def make(items=30, *flags, labels="billing,shipping,login", name="test.labelog"):
        file = write_csv(messages(items) if isinstance(items, int) else items)
        encoder = () if "--encoder" in flags else ("--encoder", "none")
        cli(
            "init",
            tmp_path / name,
            file,
            *encoder,
            *(("--labels", labels) if labels else ()),
            *flags,
        )
        return tmp_path / name

    return make


class Server:
    def __init__(self, project, flags):
        self.project, self.flags, self.port = project, flags, 0
        self.start()

    def start(self):
        """Again on the same port, after the first time."""
        command = [sys.executable, "-m", "labelog", "serve", str(self.project), "--json"]
        self.process = subprocess.Popen(
            [*command, "--port", str(self.port), *map(str, self.flags)], stdout=subprocess.PIPE
        )
        with self.process.stdout as output:
            address = json.loads(output.readline())
        self.url, self.token = address["url"], address["token"]
        self.port = int(self.url.rsplit(":", 1)[1])

    def connect(self, token=None):
        return labelog.connect(self.url, token or self.token)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


@pytest.fixture
def serve():
    """`serve(project, *flags)` starts a real server process."""
    servers = []

    def start(project, *flags):
        servers.append(Server(project, flags))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.02)
        return result

    return wait
