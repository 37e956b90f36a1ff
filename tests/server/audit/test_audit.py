import json
from html.parser import HTMLParser

import pytest

from labelog import LabelogError
from labelog.server.fitting.takeaway import FinalModels
from labelog.server.protocol import requests as ask
from labelog.store.reader import Reader

NASTY = "<script>alert(1)</script> [/b] '); DROP TABLE events; -- \x1b[31m 100%_"


def test_blame_tells_an_items_whole_story(make_project, desk, cli):
    project = make_project()
    admin = desk(project)
    admin.invite("ana").label("3", "login")
    admin.label("3", "billing")
    admin(ask.Undo())
    admin(ask.Note("3", "odd one", flag=True))
    admin(ask.ChangeLabel("rename", "login", "access"))
    story = map(json.loads, cli("log", project, "--item", "3", "--json").stdout.splitlines())
    assert [(x["actor"], x["type"], x["labels"], x["withdrawn"]) for x in story] == [
        ("ana", "item_labeled", ["login"], False),
        ("owner", "item_adjudicated", ["billing"], True),
        ("owner", "action_undone", None, False),
        ("owner", "item_noted", None, False),
    ]
    assert admin(ask.Review("flags")).items[0].detail == "odd one"


def test_a_revert_has_a_preview_and_can_be_undone(make_project, desk):
    admin = desk(make_project())
    ana = admin.invite("ana")
    for item in "123":
        ana.label(item, "login")
    admin.label("4", "billing")
    assert admin(ask.Revert(by="ana")).count == 3 and admin.counts()[0] == 4
    assert admin(ask.Revert(since="2999-01-01")).count == 0
    assert admin(ask.Revert(since="2001-01-01", until=admin.state.time)).count == 4
    admin(ask.Revert(by="ana", preview=False))
    assert admin.counts()[0] == 1
    with pytest.raises(LabelogError, match="nothing of yours"):
        ana(ask.Undo())
    admin(ask.Undo())
    assert admin.counts()[0] == 4


def test_bulk_answers_are_marked_and_never_tested_unseen(make_project, desk, exported):
    project = make_project(200)
    admin = desk(project)
    admin.label("1", "billing")
    found = admin(ask.Search("PARCEL", limit=500))
    ids = ("1", *(match.item_id for match in found.items))
    count = admin(ask.Bulk(ids, ("shipping",))).count
    assert admin.counts()[0] == 1
    admin(ask.Bulk(ids, ("shipping",), preview=False))
    sources = [row["label_source"] for row in exported(project)]
    assert sources == ["person"] + ["bulk"] * count
    whole = FinalModels(admin.service.writer, admin.state)
    dataset = whole.dataset(admin.state.questions[0], scored=True)
    assert not dataset.test.any()
    assert not whole.draws.reserved[dataset.get_train_indices()[1:]].any()
    asked_again = [card for card in admin.finish(lambda card: "login") if card.item_id in ids]
    assert asked_again and all(card.test for card in asked_again)


def test_review_puts_a_planted_mistake_first_until_it_is_confirmed(
    tmp_path, cli, write_csv, messages, desk
):
    rows = [list(pair) for pair in messages(120).items()]
    rows[0][1] = next(label for _, label in rows if label != rows[0][1])
    file, project = write_csv(rows, header=("text", "label")), tmp_path / "p.labelog"
    cli("init", project, file, "--encoder", "none", "--test-share", 0)
    admin = desk(project)
    assert admin(ask.Review()).items[0].item_id == "1"
    admin.label("1", rows[0][1])
    assert "1" not in [match.item_id for match in admin(ask.Review()).items]


def test_a_redacted_text_leaves_the_file_and_the_chain_holds(
    tmp_path, cli, write_csv, serve, wait_for, exported
):
    secret, project = "my pin is zebra4417", tmp_path / "p.labelog"
    rows = [(secret, "d1", "zebra4417"), ("thanks", "d1", ""), ("hi", "d2", ""), (secret, "d2", "")]
    file = write_csv(rows, header=("text", "dialogue", "extra"))
    cli("init", project, file, "--labels", "a,b")
    server = serve(project)
    with server.connect() as client:
        client.answer(client.card("1"), "a")
        wait_for(lambda: json.loads(cli("status", project, "--json").stdout)["encoded"] == 4)
        with Reader(project) as reader:
            vector = reader.scalar("SELECT vector FROM vectors WHERE row = 0")
        assert client.send(ask.Search("pin number", "meaning")).items[0].text == secret
        assert "Erased 2 items" in cli("redact", project, "1", "--yes").stderr
        assert client.card("2").context == ("[redacted]",)
        for part in tmp_path.glob("p.labelog*"):
            assert b"zebra4417" not in part.read_bytes() and vector not in part.read_bytes()
    server.stop()
    assert "2 redacted" in cli("verify", project).stdout
    assert "Added 0 items" in cli("add", project, file).stderr
    assert [row["text"] for row in exported(project, "--all")] == ["thanks", "hi"]


def test_markup_and_sql_stay_text(make_project, desk, cli, tmp_path):
    project = make_project([NASTY, "plain 100 x"], labels=None)
    admin = desk(project)
    admin(ask.AddLabels((NASTY, "other")))
    person = admin.invite(NASTY)
    person.label("1", NASTY)
    person.label("1", "other")
    admin.label("2", "other")
    person.label("2", NASTY)
    for query in ("'); DROP", "100%_", "<script>"):
        assert [match.item_id for match in admin(ask.Search(query)).items] == ["1"]
    for command in ("log", "status", "agreement"):
        output = cli(command, project).stdout
        assert "<script>" in output and "\x1b" not in output
    cli("report", project, tmp_path / "report.html")
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda name, _: tags.append(name), texts.append
    parser.feed((tmp_path / "report.html").read_text())
    assert "script" not in tags and texts.count(NASTY) >= 4
    assert admin.state.hash.hex() in texts


def test_redacting_a_sentence_leaves_its_turn_whole(tmp_path, cli, write_csv, desk):
    (tmp_path / "q.toml").write_text('[[question]]\nname="label"\nlabels=["x"]\nper="turn"')
    project, turns = tmp_path / "p.labelog", ["Pin zebra4417. Thanks.", "Pin zebra4417. Bye."]
    flags = ("--questions", tmp_path / "q.toml", "--split-sentences", "--encoder", "none")
    cli("init", project, write_csv(turns), *flags)
    cli("redact", project, "1", "--yes")
    assert b"zebra4417" not in project.read_bytes()
    cleaned = write_csv(["Thanks.", "Bye.", "New."])
    assert "Added 1 item" in cli("add", project, cleaned).stderr
    admin = desk(project)
    asked = {card.text for card in admin.finish(lambda card: "x")}
    assert asked == {"[redacted] Thanks.", "[redacted] Bye.", "New."}
    whole = FinalModels(admin.service.writer, admin.state)
    assert whole.dataset(admin.state.questions[0]).get_train_indices().tolist() == [0, 2, 4]


def test_sql_tells_a_correction_from_what_it_replaced(make_project, desk):
    project = make_project()
    admin = desk(project)
    for label in ("login", "billing", "shipping"):
        admin.label("1", label)
    admin(ask.Undo())
    query = "SELECT label, withdrawn, superseded FROM answers ORDER BY seq"
    assert admin.service.writer.db.execute(query).fetchall() == [
        ("login", 0, 1),
        ("billing", 0, 0),
        ("shipping", 1, 0),
    ]
