import os
import sqlite3
import stat
from contextlib import closing

import pytest

import labelog
from labelog.errors import LabelogError
from labelog.server.protocol import requests as ask

SECRET = "please call Zorblat on 555-0142 about my parcel"


def test_a_redaction_takes_the_notes_that_quote_it_and_names_what_stays(
    make_project, messages, desk, cli
):
    project = make_project([SECRET, *messages(20)])
    admin = desk(project)
    admin(ask.Note("1", "asked us to forget Zorblat", flag=True))
    admin(ask.Note("2", "same person as 555-0142", flag=True))
    admin(ask.Note("3", "is this about my invoice?"))
    admin(ask.LabelWord("parcel", "shipping"))
    assert "2 notes for good" in admin(ask.Redact("1")).message
    assert "stays" not in admin(ask.Redact("1")).message
    with pytest.raises(LabelogError, match="quotes the item"):
        admin(ask.Redact("1", "Zorblat asked", preview=False))
    admin(ask.Redact("1", preview=False))
    stored = b"".join(file.read_bytes() for file in project.parent.glob(f"{project.name}*"))
    assert b"Zorblat" not in stored and b"555-0142" not in stored
    log = cli("log", project).stdout
    assert "is this about my invoice?" in log and "“parcel”" in log
    assert [each.detail for each in admin(ask.Review("flags")).items] == ["[redacted]"]
    cli("verify", project)


def test_the_preview_lists_what_the_chain_holds(make_project, messages, desk, cli):
    project = make_project([SECRET, *messages(20)])
    admin = desk(project)
    admin(ask.LabelWord("Zorblat", "shipping"))
    admin(ask.AddTexts((f"forwarded: {SECRET}",)))
    assert "the text of item '22'" in admin(ask.Redact("1")).message
    admin(ask.Redact("22", preview=False))
    assert "the word label “zorblat”" in admin(ask.Redact("1")).message
    admin(ask.Redact("1", preview=False))
    assert "zorblat" not in cli("log", project).stdout
    assert not admin.state.questions[0].word_labels()


def test_a_changed_note_fails_to_verify(make_project, desk, cli):
    project = make_project()
    desk(project)(ask.Note("1", "unsure"))
    with closing(sqlite3.connect(project)) as db, db:
        db.execute("UPDATE note_rows SET text = 'certain'")
    assert "The note of event" in cli("verify", project, code=1).stderr


def test_an_iteration_rebuilds_without_a_redacted_item(make_project, messages, desk, retrain):
    truth, project = messages(60), make_project(60)
    admin = desk(project)
    for number, label in list(enumerate(truth.values(), 1))[:30]:
        admin.label(str(number), label)
    retrain(admin)
    admin(ask.Redact("50", preview=False))
    with labelog.open(project) as opened, pytest.warns(match="without 1 item redacted since"):
        past = opened.at(iteration=1)
        assert past.masks_match() and past.rebuild().difference < 0.1
        assert past.model.predict_proba(past.dataset.rows([0])).argmax() == past.dataset.y[0]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_copies_of_a_private_project_are_private(make_project, desk, retrain, cli, tmp_path):
    project = make_project()
    project.chmod(0o600)
    retrain(desk(project))
    cli("backup", project, tmp_path / "backup.labelog")
    cli("fork", project, tmp_path / "fork.labelog", "--iteration", 1)
    for name in ("backup", "fork"):
        assert stat.S_IMODE((tmp_path / f"{name}.labelog").stat().st_mode) == 0o600


def test_the_third_person_cannot_read_off_what_two_agreed_on(make_project, messages, desk):
    odd = "zebra quartz umbrella"
    admin = desk(make_project([odd, *messages(12)], "--test-share", 0))
    for number, label in enumerate(messages(12).values(), 2):
        admin.label(str(number), label)
    admin(ask.Release())
    first, second, third = map(admin.invite, ("first", "second", "third"))
    admin(ask.SetOverlap(1, 3, 2))

    def seen(person):
        labels = person(ask.GetOverview()).questions[0].labels
        asked = (ask.Predict((odd,)), ask.GetShares(), ask.GetWords())
        return [label.count for label in labels], *map(person, asked)

    before = seen(third)
    for person in (first, second):
        person.answer(person.next(), "login")
    assert admin.counts()[0] == 13
    assert seen(third) == before != seen(admin)
    third.answer(third.next(), "login")
    assert seen(third) == seen(admin)


def test_an_invitation_that_is_sent_again_gives_the_same_token(make_project, desk):
    admin = desk(make_project())
    token, events = admin(ask.Invite("guest"), "once"), admin.state.seq
    assert admin(ask.Invite("guest"), "once") == token
    assert admin.state.seq == events and admin.service.identify(token) == ("guest", "annotator")
    assert admin(ask.Invite("guest"), "twice") != token
