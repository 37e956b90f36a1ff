"""The docs' commands and Python examples run, each page in a folder of its own.

test_jobs.py has those of jobs.md.
"""

import csv
import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import click
import pytest
import xlsxwriter

import labelog
from labelog.client.cli.local_server import LocalServer, running
from labelog.client.cli.main import cli as command_line
from labelog.server.protocol import requests
from labelog.store.codec import TYPE_NAMES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = files("labelog.client.demo").joinpath("messages.csv").read_text("utf-8").splitlines()
TRUTH = {row["text"]: row["label"] for row in list(csv.DictReader(SAMPLES))[::3]}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page",
        [x for x in PAGES if blocks(x, language) and x.name != "jobs.md"],
        ids=lambda x: x.name,
    )


def label_a_few(client, greeting=()):
    """Stands in for the person at the terminal, and waits for a retrain after each few answers."""
    names = [label.name for label in client.overview().questions[0].labels]
    updates, card = client.updates(), client.next()
    for _ in range(3):
        for place in range(12):
            label = TRUTH.get(card.text)
            card = client.answer(card, label if label in names else names[place % len(names)])
        before = client.overview().iteration
        client.send(requests.GetScores())
        next(each for each in updates if each.iteration >= max(before, 1))


@pytest.fixture(scope="module")
def files_the_docs_name(tmp_path_factory, cli):
    folder, texts = tmp_path_factory.mktemp("docs"), list(TRUTH)

    def table(name, header, rows):
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])

    for name in ("messages.csv", "new.csv", "more.csv"):
        table(name, ["text"], zip(texts))
    for name in ("train.csv", "test.csv", "answers.csv"):
        table(name, ["text", "label"], TRUTH.items())
    table("frases.csv", ["texto"], ([f"message {n}: {text}"] for n, text in enumerate(texts)))
    table("calls.csv", ["text", "dialogue"], ((text, n // 4) for n, text in enumerate(texts)))
    votes = ((n, text, who, TRUTH[text]) for n, text in enumerate(texts) for who in "ab")
    table("votes.csv", ["id", "text", "annotator", "label"], votes)
    (folder / "labels.txt").write_text("billing\tcharges and invoices\ndelivery\n")
    (folder / "questions.toml").write_text(*blocks(ROOT / "docs/projects.md", "toml"))
    (folder / "more.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": "Hello"}).encode()))
    with xlsxwriter.Workbook(folder / "tickets.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["Body", *texts])
    project = folder / "support.labelog"
    cli("init", project, folder / "train.csv", "--ignore-labels")
    token = cli("team", "invite", project, "ana").stdout
    server = LocalServer(project)
    with server.client(), labelog.connect(running(project)["url"], token) as ana:
        label_a_few(ana)
    server.wait_until_stopped(30)
    cli("train", project, "--out", folder / "support.model")
    return folder


@pytest.fixture
def in_a_copy(files_the_docs_name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files_the_docs_name, tmp_path / "work"))
    monkeypatch.syspath_prepend(".")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr("labelog.client.cli.label._need_terminal", lambda: None)
    monkeypatch.setattr("labelog.client.tui.app.run", label_a_few)


def run_lines(cli, lines):
    for line in lines:
        _, name, *arguments = shlex.split(line, comments=True)
        # These never end or need another machine, so only their flags are checked here.
        if name == "serve" or "://" in line:
            command_line.commands[name].make_context(name, arguments)
            continue
        if name == "init" and "--dry-run" not in arguments:
            Path(arguments[0]).unlink(missing_ok=True)
        cli(name, *arguments, input="y\n")


@pages_with("sh")
def test_the_commands_run(page, in_a_copy, cli):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    run_lines(cli, [line for line in lines if line.startswith("labelog ")])


@pages_with("python")
def test_the_python_examples_run(page, in_a_copy):
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)


@pytest.mark.parametrize("name", command_line.commands)
def test_each_commands_help_has_an_example_that_parses(name):
    command = command_line.commands[name]
    (example,) = re.findall(rf"labelog {name}\b(.*)", command.help.partition("Example:")[2])
    assert isinstance(command.make_context(name, shlex.split(example)), click.Context)


def test_the_command_reference_is_current():
    # In a fresh process, since click keeps a command's help option from its first use.
    make = "import runpy, sys; print(runpy.run_path(sys.argv[1])['page']())"
    command = [sys.executable, "-X", "utf8", "-c", make, ROOT / "docs/commands.py"]
    # By words, since click's releases differ in their spacing.
    current = subprocess.check_output(command, encoding="utf-8").split()
    written = (ROOT / "docs/commands.md").read_text("utf-8").split()
    assert written == current, "run: python docs/commands.py"


def test_every_event_type_is_documented():
    page = (ROOT / "docs/file-format.md").read_text("utf-8")
    assert [name for name in TYPE_NAMES.values() if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [each for each in targets if not (page.parent / each).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_help_and_the_client_load_nothing_heavy():
    check = "import sys, {}; assert not {{'numpy', 'sklearn', 'starlette'}} & set(sys.modules)"
    for module in ("labelog.client.cli.main", "labelog.client.tui.app"):
        subprocess.run([sys.executable, "-c", check.format(module)], check=True)
