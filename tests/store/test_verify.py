import shutil
import sqlite3

import pytest

from labelog.store import codec, events, snapshots
from labelog.store.reader import Reader
from labelog.store.writer import Writer


@pytest.fixture
def project(make_project):
    """Events 1 to 5 create it, 6 to 9 are answers, and 10 adds vectors."""
    path = make_project(10)
    with Writer(path) as writer:
        writer.append("ana", *(events.ItemLabeled(row, 0, (row % 3,)) for row in range(4)))
        writer.add_vectors("labelog", 0, {0: b"ab", 1: b"cd"}, {})
        assert writer.live.seq == 10
    return path


def tamper(path, script):
    with sqlite3.connect(path) as db:
        for (name,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.executescript(script)
    db.close()


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("UPDATE events SET actor = 'ben' WHERE seq = 7", "Event 7 was changed"),
        ("UPDATE events SET payload = x'00' WHERE seq = 8", "Event 8 was changed"),
        ("DELETE FROM events WHERE seq = 7", "Event 7 is missing"),
        ("DELETE FROM events WHERE seq = 10", "Event 10 is missing"),
        (
            "UPDATE events SET seq = -seq WHERE seq IN (7, 8);"
            "UPDATE events SET seq = 15 + seq WHERE seq < 0",
            "Event 7 was changed or moved",
        ),
        ("UPDATE item_rows SET text = 'other' WHERE id = '4'", "Item '4'"),
        ("UPDATE item_rows SET id = 'x' WHERE id = '4'", "row 3"),
        ("UPDATE item_rows SET text = NULL, salt = NULL WHERE id = '4'", "Item '4'"),
        ("DELETE FROM item_rows WHERE id = '4'", "Row 3"),
        ("UPDATE vectors SET vector = x'0000' WHERE row = 1", "vector of item '2'"),
        ("UPDATE answer_rows SET labels = '[2]' WHERE seq = 6", "answer_rows differs from event 6"),
        ("INSERT INTO withdrawal_rows VALUES (99, 6)", "withdrawal_rows has rows"),
        ("DROP VIEW answers; CREATE VIEW answers AS SELECT 1", "view answers"),
    ],
)
def test_verify_names_the_place(project, cli, script, place):
    cli("verify", project)
    tamper(project, script)
    assert place in cli("verify", project, code=1).stderr


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET actor = 'ben'",
        "DELETE FROM events",
        "REPLACE INTO events SELECT * FROM events WHERE seq = 6",
        "UPDATE item_rows SET text = 'other'",
        "DELETE FROM item_rows",
    ],
)
def test_triggers_refuse_changes(project, statement):
    with pytest.raises(sqlite3.IntegrityError):
        sqlite3.connect(project).execute(statement)


def test_a_noted_head_catches_a_rewritten_chain(project, cli, tmp_path):
    head = cli("verify", project).stdout.split()[-1]
    with Reader(project) as reader:
        *_, (*_, previous), (*last, _) = reader.records()
    last[2] = "ben"
    forged = shutil.copy(project, tmp_path / "forged.labelog")
    new_hash = codec.chain(previous, *last).hex()
    change = f"UPDATE events SET actor = 'ben', hash = x'{new_hash}' WHERE seq = 10"
    tamper(forged, f"DELETE FROM snapshots; {change}")
    cli("verify", forged)
    assert "cut or rewritten" in cli("verify", forged, "--head", head, code=1).stderr
    with Writer(project) as writer:
        writer.append("ana", events.ItemNoted(0, "later"))
    cli("verify", project, "--head", head[:16])


def test_a_forged_snapshot_is_caught_and_can_be_dropped(project, cli):
    with Reader(project) as reader:
        state = reader.state()
    state.questions[0].own[0] = -1
    forged = snapshots.compress(snapshots.dump(state))
    tamper(project, f"UPDATE snapshots SET state = x'{forged.hex()}'")
    assert "snapshot at event 10" in cli("verify", project, code=1).stderr
    cli("verify", project, "--recover")
    assert "4 labeled" in cli("status", project).stdout


def test_a_newer_format_is_refused(project, cli):
    tamper(project, "PRAGMA user_version = 3")
    assert "upgrade labelog" in cli("status", project, code=1).stderr


def test_plain_sql_reads_who_answered_what(project):
    with Writer(project) as writer:
        writer.append("ana", events.ActionUndone(9), events.ItemSkipped(5, 0, None))
        merged = events.Label(1, "shipping", merged_into=0)
        writer.append("ana", events.LabelsChanged(0, "merge", (merged,)))
    query = (
        "SELECT item_id, annotator, label, skipped FROM answers WHERE NOT withdrawn ORDER BY seq"
    )
    assert sqlite3.connect(project).execute(query).fetchall() == [
        ("1", "ana", "billing", 0),
        ("2", "ana", "billing", 0),
        ("3", "ana", "login", 0),
        ("6", "ana", None, 1),
    ]
