"""Bad files and limits: a sentence that names the cause."""

import gzip
import io
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from labelog.errors import LabelogError
from labelog.server.protocol import catalog
from labelog.store import limits


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


SENTENCES = "".join(f"item {n},this is note number {n}\n" for n in range(12))
CASES = {
    "empty.csv": (b"", "is empty"),
    "header.csv": ("text,label\n", "no rows"),
    "blank.csv": ("text,label\n,a\n,b\n", "Every text"),
    "no_text.csv": ("id,color\n1,red\n2,blue\n", "--text-column"),
    "two_texts.csv": ("left,right\none two three,four five six\n", "several columns"),
    "comma.csv": ("text,label\nfine,a\nwell, no,b\n", "line 3"),
    "quote.csv": ('text,label\nfine,a\n"open,b\nswallowed,c\n', "line 3"),
    "free_text.csv": ("text,label\n" + SENTENCES, "free text"),
    "many.csv": ("text,label\n" + "".join(f"t,{n}\n" for n in range(limits.LABELS + 1)), "5,000"),
    "long.csv": ("text\n" + "a" * (limits.TEXT_CHARACTERS + 1), "1,000,000 characters"),
    "endless.csv": ("text,label\n" + f'"{"a" * 999}\n",' * 9000, "line 2, has over"),
    "crowded.csv": ("text,label\n" + "ab," * 400_000, "line 2, has over"),
    "long.txt": ("a" * (limits.TEXT_CHARACTERS + 1), "1,000,000 characters"),
    "endless.txt": ("a" * (limits.ROW_CHARACTERS + 1), "a line of over"),
    "endless.json": ('{"text": "' + "a" * 2 * limits.ROW_CHARACTERS, "a value of over"),
    "broken.jsonl": ('{"text": "a"}\n{"text": }\n', "line 2"),
    "cut.json": ('[{"text": "a"},\n{"text": "b"}', "not valid JSON"),
    "numbers.json": ("[1, 2]", "neither an object nor a text"),
    "deep.json": ("[" * 100_000, "nested"),
    "brackets.jsonl": ('{"text": "a", "x": [' + "[]," * 500_000 + "[]]}", "mostly brackets"),
    "deepish.jsonl": ('{"text": "a", "x": ' + "[" * 40 + "]" * 40 + "}", "nested"),
    "spans.jsonl": ('{"text": "a", "label": [[0, 1, "x"]]}', "spans"),
    "cut.csv.gz": (gzip.compress(b"text\nhello\n")[:-9], "damaged"),
    "picture.csv": (bytes(range(256)) * 4, "does not look like text"),
    "project.csv": (b"SQLite format 3\0" + bytes(99), "project"),
    "other.xlsx": (zipped("a.txt", "hello"), "not a workbook"),
    "cut.parquet": (b"PAR1....", "not valid Parquet"),
    "cut.npz": (b"PK\3\4....", "numpy.savez"),
    "domain.yml": ("intents: [greet]", "nlu"),
    "deep.yml": ("[" * 5000, "nlu"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_cause_is_named(refusal, name):
    content, cause = CASES[name]
    assert cause in refusal(content, name)


def test_wrong_flags(refusal, tmp_path):
    assert "no file" in refusal(tmp_path / "absent.csv")
    assert "'text', 'label'" in refusal("text,label\na,b\n", label_columns=("intent",))
    assert "both" in refusal("text,label\na,b\n", text_column="text", label_columns=("text",))
    assert "choose from" in refusal("text\na\n", format="pdf")


def test_what_unpacks_too_far(refusal, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "UNPACKED_WHOLE_BYTES", limits.MEGABYTE)
    filler = b"a\n" * limits.MEGABYTE
    assert "unpacks to over 1 MB" in refusal(gzip.compress(filler), "a.txt.gz")
    assert "unpacks to over 1 MB" in refusal(zipped("sheet.xml", filler), "a.xlsx")
    assert "unpacks to over 1 MB" in refusal(zipped("X.npy", filler), "a.npz")


def test_a_stray_cell_in_a_far_corner(refusal, tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "stray")
    assert "column XFD and row 1048576" in refusal(tmp_path / "a.xlsx")


PIECES = [*',;\t\n"[]{}:|- ', "text", "label", "id", "1", "1,5", "é", "\0", "nlu", '"data"', "null"]


@pytest.mark.parametrize("format", sorted({*catalog.READERS} - {"tsv", "jsonl", "parquet"}))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_content_gives_items_or_a_sentence(read, format, pieces):
    try:
        _, records = read("".join(pieces), format=format)
    except LabelogError as error:
        assert str(error).endswith(".")
    else:
        assert records and all(record.text is None or record.text.strip() for record in records)
