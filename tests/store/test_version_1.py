"""What the first release wrote opens, whole, in every later one. Never change these files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import labelog
from labelog.store import reader, writer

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


def test_every_iteration_replays_and_the_one_before_the_redaction_says_how_far_off(project, cli):
    first = json.loads(cli("replay", project, "--iteration", 1, "--json").stdout)["questions"][0]
    assert first["masks_match"] and "without 1 item redacted since" in first["note"]
    for iteration in range(2, 16):
        assert json.loads(cli("replay", project, "--iteration", iteration, "--json").stdout)[
            "matches"
        ]


def test_it_is_upgraded_by_the_first_write_and_not_by_a_look(project, cli, tmp_path):
    def stored(query):
        with closing(sqlite3.connect(project)) as db:
            return db.execute(query).fetchall()

    events = stored("SELECT * FROM events")
    cli("revert", project, "--by", "owner", input="n\n", code=1)
    cli("fork", project, tmp_path / "fork.labelog", "--iteration", 15)
    cli("verify", tmp_path / "fork.labelog")
    assert stored("PRAGMA user_version") == [(1,)]
    cli("revert", project, "--undo", "--yes")
    assert stored("PRAGMA user_version") == [(2,)]
    assert stored("SELECT * FROM events")[:92] == events
    assert "93 events" in cli("verify", project, "--head", HEAD, "--models").stdout


def test_an_upgrade_that_fails_leaves_format_1_whole(project, cli, monkeypatch):
    with monkeypatch.context() as patch:
        scripts = iter([reader.schema(), f"{reader.schema()} SELECT no_such_column;"])
        patch.setattr(writer, "schema", lambda: next(scripts))
        cli("revert", project, "--undo", "--yes", code=1)
    with reader.Reader(project) as opened:
        assert opened.format == 1
    assert "92 events" in cli("verify", project, "--head", HEAD).stdout


def test_an_old_sqlite_is_named_as_the_cause(project, cli, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "needs 3.32 or later" in cli("status", project, code=1).stderr


def test_its_model_file_predicts_the_same():
    model = labelog.load_model(STORED / "words.model")
    (probabilities,) = model.predict_proba(["I was charged twice for my card"], "topic")
    assert probabilities[:4] == pytest.approx([0.03612, 0.346083, 0.170758, 0.167073], abs=1e-4)
