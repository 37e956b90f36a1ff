import json
import shutil
import socket
import sqlite3

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import labelog
from labelog.server.protocol import requests as ask
from labelog.store import events
from labelog.store.reader import Reader

OWN_MODEL = """
import os
from sklearn.dummy import DummyClassifier

class Mine(DummyClassifier):
    def fit(self, X, y):
        if os.path.exists("broken"):
            raise RuntimeError("no luck")
        return super().fit([[0]] * len(y), y)
"""


def test_every_iteration_replays_as_it_was_live(
    make_project, serve, messages, cli, write_csv, wait_for, monkeypatch, tmp_path
):
    """With skips, undos, a merge, items added halfway, and retrains while encoding goes on."""
    truth = messages(700) | messages(500, seed=1)
    server = serve(make_project(700, "--encoder", "default", labels="billing,shipping,login,bills"))
    masks, mask, shown = {}, {}, []
    with server.connect() as client:
        card = client.next()
        for step in range(330):
            if step == 150:
                cli("add", server.project, write_csv(messages(500, seed=1), "more.csv"))
            if step == 200:
                outcome = client.send(ask.ChangeLabel("merge", "bills", "billing"))
                mask = {item: x and x.replace("bills", "billing") for item, x in mask.items()}
                masks[client.send(ask.GetConversation(1))[0].seq] = dict(mask)
                assert outcome.count
            shown.append(card)
            label = truth[card.text].replace("billing", "bills" if step < 60 else "billing")
            skip = step % 15 == 7
            turn = client.send(ask.Skip(card.ticket) if skip else ask.Answer(card.ticket, (label,)))
            mask[card.item_id] = None if skip else label
            masks[turn.recorded.seq] = dict(mask)
            if step % 40 == 3:
                turn = client.send(ask.Undo())
                del mask[card.item_id]
                masks[turn.recorded.seq] = dict(mask)
            if step % 30 == 0:
                seq = turn.recorded.seq
                wait_for(lambda seq=seq: last_retrain(server.project).seen >= seq)
            card = turn.card
    server.stop()
    copy = shutil.copy(server.project, tmp_path / "copy.labelog")
    monkeypatch.setattr(socket, "socket", None)
    partly_encoded, compared = 0, 0
    with labelog.open(copy) as project:
        for iteration in range(1, project.status()["iteration"] + 1):
            past = project.at(iteration=iteration)
            classes, y = past.dataset.classes, past.dataset.y.tolist()
            replayed = {
                item: classes[code] if code >= 0 else None
                for item, code in zip(past.item_ids, y, strict=True)
                if code != -1
            }
            assert replayed == masks.get(max(x for x in [0, *masks] if x <= past.event), {})
            probabilities = past.model.predict_proba(past.dataset.X[:])
            for card in shown:
                if card.iteration == iteration:
                    live = {each.label: each.probability for each in card.recommendations}
                    again = dict(zip(classes, probabilities[int(card.item_id) - 1], strict=True))
                    if live.keys() == again.keys():
                        assert again == pytest.approx(live, abs=1e-3)
                        compared += 1
            vectors = past.dataset.X[:].vectors
            partly_encoded += not (vectors.size and vectors.any(axis=1).all())
    assert compared > 100 and partly_encoded


def last_retrain(project):
    with Reader(project) as reader:
        return reader.state().retrained or events.ModelRetrained(0, 0, 0, None, 0, (), {})


def label_some(server, truth, count, wait_for):
    with server.connect() as client:
        for _ in range(count):
            card = client.next()
            seq = client.send(ask.Answer(card.ticket, (truth[card.text],))).recorded.seq
        wait_for(lambda: last_retrain(server.project).seen >= seq)
    return last_retrain(server.project).iteration


def test_audit_commands_on_a_labeled_project(
    make_project, serve, messages, cli, wait_for, exported
):
    server, truth = serve(make_project(80)), messages(80)
    project = server.project
    early = label_some(server, truth, 1, wait_for)
    with server.connect() as client:
        client.send(ask.ChangeLabel("rename", "login", "access"))
    late = label_some(server, truth, 20, wait_for)
    with server.connect() as client:
        then = client.send(ask.GetMoment(iteration=early))
        assert "login" in [each.name for each in then.overview.questions[0].labels]
        assert client.send(ask.GetMoment(time=then.time)).seq >= then.seq
        assert {each.label for each in client.send(ask.GetScores()).classes} >= {"access"}
        assert "parcel" in str(client.send(ask.GetWords(limit=20))["shipping"])
    server.stop()
    assert json.loads(cli("replay", project, "--iteration", early, "--json").stdout)["matches"]
    assert f"{late} of {late} models" in cli("verify", project, "--models").stdout
    difference = json.loads(cli("diff", project, early, late, "--json").stdout)
    assert difference["answers_changed"] == 20 and difference["predictions_flipped"]
    cli("fork", project, fork := project.with_name("fork.labelog"), "--iteration", early)
    cli("verify", fork)
    assert exported(fork) == exported(project, "--iteration", early) != exported(project)
    cli("redact", project, exported(project)[0]["id"], "--yes")
    assert "redacted since" in cli("replay", project, "--iteration", late).stderr


def test_a_users_own_model_replays_only_when_named_again(
    make_project, serve, messages, cli, wait_for, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("labelog.server.learning.registry._allowed", {})
    (tmp_path / "odd_parts.py").write_text(OWN_MODEL)
    server = serve(make_project(), "--model", "odd_parts:Mine")
    label_some(server, messages(30), 8, wait_for)
    (tmp_path / "broken").touch()
    with server.connect() as client:
        client.answer(client.next(), "login")
        assert "no luck" in wait_for(lambda: client.overview().activity.problems)[0]
        assert client.answer(client.next(), "login")
        assert len(client.send(ask.Export()).splitlines()) == 10
    server.stop()
    (tmp_path / "broken").unlink()
    refused = cli("replay", server.project, code=3)
    assert "masks match" in refused.stdout and "--model" in refused.stderr
    cli("replay", server.project, "--model", "odd_parts:Mine")


def test_without_its_encoder_it_works_on_words_and_says_so(
    make_project, serve, messages, wait_for, tmp_path
):
    (tmp_path / "empty").mkdir()
    server = serve(make_project(30, "--encoder", tmp_path / "empty"))
    label_some(server, messages(30), 3, wait_for)
    with server.connect() as client:
        assert "word features" in wait_for(lambda: client.overview().activity.problems)[0]


def digits_loop(path):
    X, y = load_digits(return_X_y=True)
    dataset = labelog.Dataset(X[:50] / 16, y[:50], X[50:300] / 16)
    model, project = LogisticRegression(), labelog.record(path)
    learner = labelog.ActiveLearner(model, dataset, labelog.MinDiffSelector(), project=project)
    return learner, X[:300] / 16, y


def test_a_scripts_loop_resumes_and_replays(tmp_path, cli):
    learner, X, y = digits_loop(path := tmp_path / "loop.labelog")
    for _ in range(3):
        rows = learner.fit().select(10)
        learner.tag_elements(rows, [None, *y[rows[1:]]])
    live = learner.fit().predict_proba(X)
    resumed, _, _ = digits_loop(path)
    assert np.array_equal(resumed.dataset.y, learner.dataset.y)
    assert resumed.fit().get_scores() == learner.get_scores()[-1:]
    with labelog.open(path) as project:
        past = project.at(iteration=4, model=LogisticRegression(), X=X)
        assert np.allclose(past.model.predict_proba(X), live)
        with pytest.raises(labelog.LabelogError, match="off its record"):
            _ = project.at(iteration=4, model=LogisticRegression(C=0.1), X=X).model
    cli("verify", path)
    assert "A script trained" in cli("replay", path, code=3).stderr


def test_a_script_and_a_terminal_take_turns(tmp_path, messages, serve):
    truth, path = messages(40), tmp_path / "loop.labelog"
    texts = list(truth)
    dataset = labelog.Dataset(texts[:10], [truth[x] for x in texts[:10]], texts[10:30])
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    selector, project = labelog.EntropySelector(), labelog.record(path)
    learner = labelog.ActiveLearner(model, dataset, selector, project=project)
    learner.add(texts[30:])
    server = serve(path)
    with server.connect() as client:
        client.answer(client.card("35"), "login")
    server.stop()
    learner.fit()
    assert dataset.classes[dataset.y[35]] == "login"
    with labelog.open(path) as opened:
        assert opened.at(iteration=opened.status()["iteration"], model=model).model
    assert sqlite3.connect(path).execute("SELECT count(*) FROM answers").fetchone() == (11,)
    with pytest.raises(labelog.LabelogError, match="does not begin with"):
        other = labelog.Dataset(X_unlabeled=texts[::-1])
        labelog.ActiveLearner(model, other, selector, project=labelog.record(path))
