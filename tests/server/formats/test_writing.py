import csv
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from arro3.io import read_parquet

from labelog.errors import LabelogError
from labelog.server.formats.writing import write_rows
from labelog.server.protocol.catalog import WRITERS
from labelog.server.protocol.records import Given, Heading, Row

HEADING = Heading(("label",))


def row(text="hello", source="person", **fields):
    return Row("1", text, fields, {"label": Given(("x",), source)})


def test_the_keys_of_a_json_line(capfd):
    heading = Heading(("label",), columns=("Label", "source_Label", "text", "n"))
    written = write_rows("-", heading, [row(Label="a", source_Label="b", n=2)])
    assert json.loads(capfd.readouterr().out) == {
        **{"id": "1", "text": "hello", "label": "x", "label_source": "person"},
        **{"source_source_Label": "a", "source_Label": "b", "source_text": None, "n": 2},
    }
    assert len(written.notes) == 2


def test_formulas_are_guarded_in_csv_unless_exact(tmp_path):
    texts = ["=1+1", "@home", "+a", "-a", "\tx", " =x", "-5", "plain"]
    for exact, guarded in ((False, 6), (True, 0)):
        written = write_rows(tmp_path / "a.csv", HEADING, map(row, texts), exact=exact)
        with (tmp_path / "a.csv").open(newline="") as file:
            saved = [cells["text"] for cells in csv.DictReader(file)]
        assert saved == ["'" + text for text in texts[:guarded]] + texts[guarded:]
        assert written.guarded == guarded


def test_a_workbook_holds_no_formula_and_cuts_no_text(tmp_path):
    write_rows(tmp_path / "a.xlsx", HEADING, [row("=1+1"), row("{=A1}")])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet and b"<f" not in sheet
    with pytest.raises(LabelogError, match="Item 1 has more than"):
        write_rows(tmp_path / "a.xlsx", HEADING, [row("a" * 40_000)])


def test_label_studio_gets_answers_as_plain_annotations_and_predictions_apart(capfd):
    write_rows("-", HEADING, [row(), row(source="model")], format="label-studio")
    answered, predicted = json.loads(capfd.readouterr().out)
    assert [each["ground_truth"] for each in answered["annotations"]] == [False]
    assert (predicted["annotations"], len(predicted["predictions"])) == ([], 1)


def test_parquet_keeps_types(tmp_path):
    rows = [row(n=1, share=1, mixed=1), row(n=None, share=0.5, mixed=["a"])]
    write_rows(tmp_path / "a.parquet", Heading(("label",), (), ("n", "share", "mixed")), rows)
    saved = read_parquet(tmp_path / "a.parquet").read_all()
    table = {name: saved[name].to_pylist() for name in ("n", "share", "mixed")}
    assert table == {"n": [1, None], "share": [1.0, 0.5], "mixed": ["1", '["a"]']}


@pytest.mark.parametrize("format", ["fasttext", "rasa"])
def test_a_format_that_cannot_mark_predictions_leaves_them_out(tmp_path, format):
    written = write_rows(tmp_path / "a", HEADING, [row(source="model")], format=format)
    assert "x" not in (tmp_path / "a").read_text() and "predictions" in written.notes[0]


@pytest.mark.parametrize("format", WRITERS)
def test_a_failed_export_leaves_the_old_file(tmp_path, format):
    def failing():
        yield row()
        raise KeyboardInterrupt

    assert write_rows(tmp_path / "a", HEADING, [], format=format).rows == 0
    before = (tmp_path / "a").read_bytes()
    with pytest.raises(KeyboardInterrupt):
        write_rows(tmp_path / "a", HEADING, failing(), format=format)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_never_onto_a_source_or_any_project(tmp_path):
    (source := tmp_path / "source.csv").write_text("text\na\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with closing(sqlite3.connect(tmp_path / "other.labelog")) as database:
        database.execute("create table events (seq)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in [*before, tmp_path / "other.labelog-wal"]:
        with pytest.raises(LabelogError, match="somewhere else"):
            write_rows(path, HEADING, [row()], format="csv", protected=[source])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "cause"), [("a.pdf", "No format"), ("no/a.csv", "Can't write"), ("", "is a folder")]
)
def test_a_wrong_place(tmp_path, name, cause):
    with pytest.raises(LabelogError, match=cause):
        write_rows(tmp_path / name, HEADING, [row()])
    assert not list(tmp_path.iterdir())


def test_what_comes_of_a_private_file_is_private(tmp_path):
    (source := tmp_path / "source.csv").touch(0o400)
    (tmp_path / "old.csv").touch(0o644)
    for name in ("old.csv", "new.csv"):
        write_rows(tmp_path / name, HEADING, [row()], protected=[source])
        assert (tmp_path / name).stat().st_mode & 0o777 == 0o600
