import json
import random
import sqlite3
import threading
import time
from collections import Counter

import pytest

import labelog
from labelog.server.protocol import requests as ask


def test_one_persons_skip_hides_nothing_from_another(make_project, desk):
    admin = desk(make_project(["only"]))
    ana, ben = admin.invite("ana"), admin.invite("ben")
    assert ana.skip(ana.next()) is None
    assert admin.counts() == (0, 0, 1)
    ben.skip(ben.next())
    assert admin.counts() == (0, 1, 0)
    assert admin.invite("cy").next().text == "only"


def test_a_card_that_is_left_lying_goes_to_someone_else(make_project, desk, wait_for):
    admin = desk(make_project(["only"]), lease_seconds=0.5)
    ana, ben = admin.invite("ana"), admin.invite("ben")
    started = time.monotonic()
    assert ana.next().text == wait_for(ben.next).text
    assert time.monotonic() - started >= 0.5


def test_overlap_is_blind_and_disagreement_goes_to_an_admin(make_project, desk, exported):
    project = make_project(["one", "two"])
    admin = desk(project)
    ana, ben = admin.invite("ana"), admin.invite("ben")
    admin(ask.SetOverlap(1.0))
    ana.finish(lambda card: "login")
    assert admin.counts() == (0, 0, 2)
    assert (ben(ask.GetCard("1")).current, ben(ask.Search("one")).items[0].labels) == (None, None)
    seen = ben.finish(lambda card: "login" if card.text == "one" else "billing")
    assert [(card.votes, card.current) for card in seen] == [({}, None)] * 2
    (dispute,) = admin(ask.Review("disputes")).items
    assert (admin.next(), admin.state.questions[0].mask().tolist()) == (None, [2, -1])
    card = admin(ask.GetCard(dispute.item_id))
    assert card.votes == {"ana": ("login",), "ben": ("billing",)}
    admin.answer(card, "shipping")
    assert [row["label"] for row in exported(project)] == ["login", "shipping"]


def test_merging_two_labels_settles_a_dispute_between_them(make_project, desk):
    admin = desk(make_project(["one"]))
    admin.invite("ana").label("1", "login")
    admin.invite("ben").label("1", "billing")
    assert admin.counts() == (0, 0, 1)
    admin(ask.ChangeLabel("merge", "login", "billing"))
    assert admin.counts() == (1, 0, 0)


def test_undo_takes_back_only_your_own(make_project, desk):
    admin = desk(make_project())
    ana = admin.invite("ana")
    ana.label("1", "login")
    admin.label("2", "billing")
    assert ana(ask.Undo()).undone.item_id == "1"
    assert admin.state.questions[0].mask()[:2].tolist() == [-1, 0]


def test_votes_import_and_combine_by_reliability(tmp_path, cli, write_csv, exported):
    pick, project = random.Random(0), tmp_path / "votes.labelog"
    truth = {f"i{number}": pick.choice("ab") for number in range(300)}
    care = {"p1": 0.97, "p2": 0.95, "p3": 0.55, "p4": 0.55, "p5": 0.55}
    votes = [
        (item, person, label if pick.random() < share else "ab".replace(label, ""))
        for item, label in truth.items()
        for person, share in care.items()
    ]
    file = write_csv(votes, header=("item", "who", "label"))
    columns = ("--id-column", "item", "--text-column", "item", "--annotator-column", "who")
    cli("init", project, file, *columns, "--encoder", "none")

    def right():
        return sum(truth[row["id"]] == row["label"] for row in exported(project))

    by_majority = right()
    cli("team", "combine", project, "--yes")
    assert right() > by_majority + 15
    found = json.loads(cli("agreement", project, "--json").stdout)
    assert (found["items"], found["votes"], len(found["pairs"])) == (300, 1500, 10)
    assert max(found["pairs"], key=lambda pair: pair["kappa"])["people"] == ["p1", "p2"]


def test_a_token_is_in_no_file_and_a_revoked_one_is_refused(make_project, cli, serve):
    project = make_project()
    server = serve(project)
    token = cli("team", "invite", project, "ana").stdout.strip()
    with server.connect(token) as ana:
        ana.answer(ana.next(), "login")
        cli("team", "revoke", project, "ana")
        with pytest.raises(labelog.LabelogError, match="revoked"):
            ana.next()
    for file in project.parent.iterdir():
        assert token.encode() not in file.read_bytes()
        assert server.token.encode() not in file.read_bytes()
    assert json.loads(cli("log", project, "--by", "ana", "--json").stdout)["labels"] == ["login"]


def test_twenty_clients_and_a_restart_lose_and_double_nothing(make_project, serve, wait_for):
    project = make_project(600)
    server, dealt, acknowledged = serve(project), [], []
    with server.connect() as admin:
        tokens = {f"p{number}": admin.send(ask.Invite(f"p{number}")) for number in range(20)}
    clients = {name: server.connect(token) for name, token in tokens.items()}

    def work(name):
        with clients[name] as client:
            card = client.next()
            while card:
                dealt.append(item := card.item_id)
                card = client.answer(card, "login")
                acknowledged.append((item, name))

    threads = [threading.Thread(target=work, args=[name]) for name in tokens]
    for thread in threads:
        thread.start()
    wait_for(lambda: len(acknowledged) > 250)
    server.kill()
    server.start()
    for thread in threads:
        thread.join(120)
    server.stop()
    stored = sqlite3.connect(project).execute("SELECT item_id, annotator FROM answers").fetchall()
    assert Counter(stored) == Counter(acknowledged)
    assert len(dealt) == len(set(dealt)) == 600


def test_correcting_oneself_does_not_call_off_the_second_opinion(make_project, desk):
    admin = desk(make_project(["only"]))
    ana, ben = admin.invite("ana"), admin.invite("ben")
    admin(ask.SetOverlap(1.0))
    ana.answer(ana.next(), "login")
    ana.label("1", "billing")
    assert admin.counts() == (0, 0, 1)
    assert ben(ask.GetCard("1")).iteration == 0
    ben.answer(ben.next(), "billing")
    assert admin.counts() == (1, 0, 0)


@pytest.mark.parametrize("change", ["revert", "correct"])
def test_a_combined_answer_falls_with_its_votes(make_project, desk, change):
    admin = desk(make_project(["one", "two"]))
    ana, ben = admin.invite("ana"), admin.invite("ben")
    for person, label in ((ana, "login"), (ben, "billing")):
        person.label("1", label)
        person.label("2", "login")
    assert admin(ask.CombineVotes(preview=False)).count == 1
    assert admin.counts() == (2, 0, 0)
    for name, person in (("ana", ana), ("ben", ben)):
        if change == "revert":
            admin(ask.Revert(by=name, preview=False))
        else:
            person.label("1", "shipping")
    assert admin(ask.GetCard("1")).current == (("shipping",) if change == "correct" else None)


def test_the_owner_cannot_be_revoked(make_project, desk):
    with pytest.raises(labelog.LabelogError, match="runs this server"):
        desk(make_project())(ask.Revoke("owner"))
