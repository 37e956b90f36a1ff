import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import labelog
from labelog.server.protocol import requests as ask


def test_fill_predict_and_the_file_agree(make_project, messages, desk, cli, exported, tmp_path):
    truth, project = messages(300), make_project(300)
    admin = desk(project)
    for number, label in list(enumerate(truth.values(), 1))[:25]:
        admin.label(str(number), label)
    cli("train", project, "--out", tmp_path / "file.model")
    filled = [row for row in exported(project, "--fill", 0) if row["label_source"] == "model"]
    texts = tuple(row["text"] for row in filled)
    from_file = [row["label"] for row in labelog.load_model(tmp_path / "file.model").answer(texts)]
    served = [row["label"] for row in admin(ask.Predict(texts))]
    assert len(filled) == 275
    for row, *others in zip(filled, from_file, served, strict=True):
        assert {(x.labels, x.confidence) for x in others} == {((row["label"],), row["confidence"])}


@pytest.fixture
def dialogues(tmp_path, write_csv, messages, cli):
    """Only one turn of each says what it is about, and never the first."""
    pick, truth, rows = random.Random(0), {}, []
    for number, (text, label) in enumerate(messages(160).items()):
        truth[str(number)] = label
        turns = ["hello", f"one moment {pick.random()}", text, "thanks"]
        rows += [(turn, number) for turn in turns + ["and more"] * 70 * (number == 0)]
    file = write_csv(rows, header=("text", "dialogue"))
    questions = tmp_path / "questions.toml"
    labels = json.dumps(sorted(set(truth.values())))
    questions.write_text(f'[[question]]\nname = "topic"\nlabels = {labels}\nper = "dialogue"\n')
    flags = ("--dialogue-column", "dialogue", "--encoder", "none", "--test-share", 0.4)
    cli("init", tmp_path / "talks.labelog", file, "--questions", questions, *flags)
    return tmp_path / "talks.labelog", truth


def test_a_dialogue_is_learned_scored_and_filled_whole(
    dialogues, messages, desk, retrain, exported, cli
):
    (project, truth), topics = dialogues, messages(160)
    admin = desk(project)
    assert len(admin(ask.GetCard("1")).text.splitlines()) == 74
    card = admin.next()
    for _ in range(100):
        card = admin.answer(card, next(topics[x] for x in card.text.splitlines() if x in topics))
    retrain(admin)
    assert admin(ask.GetOverview()).questions[0].score.measures["accuracy"].value > 0.9
    given = {(row["dialogue"], row["topic"]) for row in exported(project, "--fill", 0)}
    assert len(given) == 160
    assert sum(truth[str(dialogue)] == topic for dialogue, topic in given) > 150
    assert json.loads(cli("replay", project, "--json").stdout)["matches"]


def test_relevance_follows_a_rename_and_refuses_a_typo(make_project, desk, retrain):
    admin = desk(make_project(30, "--selector", "relevance=login"))
    with pytest.raises(labelog.LabelogError, match="logn"):
        admin(ask.Configure(selector="relevance=logn"))
    admin(ask.ChangeLabel("rename", "login", "access"))
    admin(ask.AddLabels(("login",)))
    assert retrain(admin) == 1
    assert admin(ask.GetOverview()).selector == "relevance=access"


def test_the_documented_query_agrees_with_export(make_project, messages, desk, exported):
    project = make_project(30)
    admin = desk(project)
    for number, label in enumerate(messages(30).values(), 1):
        admin.label(str(number), label)
    admin(ask.ChangeLabel("retire", "login"))
    admin(ask.ChangeLabel("merge", "shipping", "billing"))
    query = "SELECT label, count(*) FROM answers WHERE NOT (withdrawn OR superseded) GROUP BY 1"
    with closing(sqlite3.connect(project)) as db:
        assert dict(db.execute(query)) == Counter(row["label"] for row in exported(project))
