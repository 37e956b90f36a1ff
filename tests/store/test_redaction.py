import json
import sqlite3
from contextlib import closing

import pytest

from labelog.store import events
from labelog.store.items import digests
from labelog.store.reader import Reader
from labelog.store.writer import Writer

SECRET, OTHER = "my pin is zebra4417", "call me on okapi9902 " + "and so on " * 60 + "okapi9902"


@pytest.fixture
def project(tmp_path, cli):
    rows = [
        {"text": SECRET},
        {"text": OTHER},
        {"text": "thanks", "context": [SECRET, "…" + OTHER[-499:], "ok then"]},
        {"text": "noted", "thread": {"quote": [f"> {SECRET}!"]}, "status": "ok"},
        {"text": "ok"},
    ]
    file, path = tmp_path / "turns.jsonl", tmp_path / "p.labelog"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    cli("init", path, file, "--labels", "a,b", "--encoder", "none")
    with Writer(path) as writer:
        (chosen,) = writer.append("owner", events.EncoderChanged({"name": "any"}))
        writer.add_vectors("owner", chosen.seq, {2: b"1234", 3: b"5678"}, {})
    return path


def tamper(project, statement):
    with closing(sqlite3.connect(project)) as db, db:
        db.execute("DROP TRIGGER IF EXISTS items_never_change")
        db.execute(statement)


def test_a_text_leaves_the_context_and_columns_of_other_items(project, cli):
    with Reader(project) as reader:
        before = reader.items[2]
    for item in "125":
        cli("redact", project, item, "--yes")
        cli("verify", project)
    assert b"zebra4417" not in project.read_bytes() and b"okapi9902" not in project.read_bytes()
    with Reader(project) as reader:
        thanks, noted = reader.items.take([2, 3])
    assert json.loads(thanks.context) == ["[redacted]", "[redacted]", "ok then"]
    assert noted.columns() == {"thread": {"quote": ["> [redacted]!"]}, "status": "ok"}
    guess = thanks._replace(context=before.context)
    assert digests([guess[:8]]) != [thanks.digest] and thanks.likeness != before.likeness


@pytest.mark.parametrize("first", ["tamper", "redact"])
@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE item_rows SET text = 'no thanks' WHERE row = 2",
        "UPDATE item_rows SET context = replace(context, 'ok then', 'no') WHERE row = 2",
        "UPDATE vectors SET vector = x'00000000' WHERE row = 2",
    ],
)
def test_tampering_with_a_rewritten_item_still_shows(project, cli, statement, first):
    if first == "tamper":
        tamper(project, statement)
    cli("redact", project, "1", "--yes")
    if first == "redact":
        tamper(project, statement)
    assert "item '3'" in cli("verify", project, code=1).stderr.lower()
