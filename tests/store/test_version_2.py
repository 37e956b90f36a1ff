"""What release 0.2 wrote opens, whole, in every later one. Never change these files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import labelog

STORED = Path(__file__).with_name("version_2")
HEAD = "3539d3f56f27061416308e2ff7f90648ee0870998fb87203f56d35369856af1c"


@pytest.fixture
def project(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.labelog")) as db:
        db.executescript((STORED / "project.sql").read_text("utf-8"))
        assert db.execute("SELECT count(DISTINCT type) FROM events").fetchone() == (34,)
    return tmp_path / "old.labelog"


@pytest.mark.parametrize("snapshots", [True, False])
def test_it_verifies_and_gives_the_same_labels(project, cli, snapshots):
    with closing(sqlite3.connect(project)) as db, db:
        db.execute("DELETE FROM snapshots WHERE NOT ?", [snapshots])
    assert "64 items (1 redacted) verify" in cli("verify", project, "--head", HEAD).stdout
    exported = cli("export", project, "-", "--all", "--votes", "--notes").stdout.splitlines()
    expected = (STORED / "export.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, exported)) == list(map(json.loads, expected))
    assert json.loads(cli("status", project, "--json").stdout)["goal"]["met"]
    assert "met the goal" in cli("log", project).stdout


def test_its_models_and_frozen_labels_rebuild(project, cli):
    said = cli("verify", project, "--models")
    rebuilt, of = map(int, said.stdout.splitlines()[-1].split()[:3:2])
    assert of - rebuilt == said.stderr.count("without 1 item redacted since") < 6 < rebuilt


def test_its_model_file_predicts_the_same():
    model = labelog.load_model(STORED / "words.model")
    (probabilities,) = model.predict_proba(["I was charged twice for my card"])
    assert probabilities == pytest.approx([0.075544, 0.577745, 0.346711], abs=1e-4)
