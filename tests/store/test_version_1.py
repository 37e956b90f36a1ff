"""What the first release wrote opens, whole, in every later one. Never change these files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import labelog

STORED = Path(__file__).with_name("version_1")
HEAD = "89e7b1618ea75316bc26240b862a35fe5367a69052a69eccb9fdf6f47d366294"


@pytest.fixture(params=["with its snapshots", "without"])
def project(tmp_path, request):
    with closing(sqlite3.connect(tmp_path / "old.labelog")) as db:
        db.executescript((STORED / "project.sql").read_text("utf-8"))
        if request.param == "without":
            db.executescript("DELETE FROM snapshots")
        assert db.execute("SELECT count(DISTINCT type) FROM events").fetchone() == (24,)
    return tmp_path / "old.labelog"


def test_it_verifies_and_gives_the_same_answers(project, cli):
    assert "92 events and 51 items (1 redacted)" in cli("verify", project, "--head", HEAD).stdout
    exported = cli("export", project, "-", "--all", "--votes").stdout.splitlines()
    expected = (STORED / "export.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, exported)) == list(map(json.loads, expected))
    assert len(cli("log", project, "--json").stdout.splitlines()) == 92


def test_every_iteration_replays_but_the_one_before_the_redaction(project, cli):
    cli("replay", project, "--iteration", 1, code=3)
    for iteration in range(2, 16):
        assert json.loads(cli("replay", project, "--iteration", iteration, "--json").stdout)[
            "matches"
        ]


def test_work_goes_on_in_it(project, cli):
    cli("revert", project, "--undo", "--yes")
    assert "93 events" in cli("verify", project, "--head", HEAD).stdout


def test_its_model_file_predicts_the_same():
    model = labelog.load_model(STORED / "words.model")
    (probabilities,) = model.predict_proba(["I was charged twice for my card"], "topic")
    assert probabilities[:4] == pytest.approx([0.03612, 0.346083, 0.170758, 0.167073], abs=1e-4)
