"""However a file was saved, it gives the items of the clean one."""

import csv
import gzip
import io
import json
import subprocess
import sys
import unicodedata

import pytest
from arro3.core import Array, DataType, Table, list_array
from arro3.io import write_parquet
from xlsxwriter import Workbook

from labelog.server.formats.reading import read_source
from labelog.server.protocol.records import ReadOptions

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", "My café order, again; it’s late", "NA"],
    ["7", 'She said "refund it"\nand hung up', "null"],
    ["1.0", "None", "1.0"],
    ["NA", "Größe is wrong for me", ""],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
EXPECTED = [(id, text, [(label,)] if label else []) for id, text, label in ROWS]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


CLEAN = table([HEADER, *ROWS])
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)
FORMS = {
    "clean.csv": CLEAN,
    "semicolons.csv": table([HEADER, *ROWS], delimiter=";"),
    "tabs.csv": table([HEADER, *ROWS], delimiter="\t"),
    "tabs.txt": table([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "hint.csv": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "quoted.csv": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1252"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16_unmarked.csv": CLEAN.encode("utf-16-le"),
    "decomposed.csv": unicodedata.normalize("NFD", CLEAN),
    "title.csv": "Support tickets\nExported on Monday,by the desk\n\n" + CLEAN,
    "wide_title.csv": "Tickets, March, all desks\n" + CLEAN,
    "padded_title.csv": "Support tickets,,\n,,\n" + CLEAN,
    "empty_rows.csv": table([[], HEADER, ["", "", ""], *ROWS[:2], [], *ROWS[2:], [" "]]),
    "empty_columns.csv": table([["", *row, "", ""] for row in [HEADER, *ROWS]]),
    "shouting.csv": table([[" ID", "TEXT ", "Label"], *ROWS]),
    "spanish.csv": table([["Identificador", "Texto", "Etiqueta"], *ROWS]),
    "french.csv": table([["id", "Texte", "Étiquette"], *ROWS]),
    "joined.csv": table([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "book.xlsx": workbook(items=[["Tickets"], [], HEADER, *ROWS]),
    "cover.xlsx": workbook(about=[["Read me first"]], items=[HEADER, *ROWS]),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "no_suffix": LINES,
    "windows.jsonl": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "array.json": json.dumps(OBJECTS, indent=2),
    "fenced.json": f"```json\n{json.dumps(OBJECTS)}\n```",
    "wrapped.json": json.dumps({"version": 1, "rows": OBJECTS}),
    "by_column.json": json.dumps({key: [row[key] for row in OBJECTS] for key in HEADER}),
    "pandas.json": json.dumps({k: {i: row[k] for i, row in enumerate(OBJECTS)} for k in HEADER}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_items(read, name):
    layout, records = read(FORMS[name], name)
    assert [(r.id, r.text, [vote.labels for vote in r.votes]) for r in records] == EXPECTED
    assert layout.questions == ("label",)
    assert layout.columns == () and not any(record.fields for record in records)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert [record.id for record in read_source("-", ReadOptions()).records] == [r[0] for r in ROWS]


def test_other_scripts_and_emoji(pairs):
    texts = ["Где моя карта?", "カードが届きません", "أين بطاقتي", "👩‍🔬 ok \x1b[1m"]
    assert pairs(table([["text"], *zip(texts)])) == list(zip(texts, strict=True))


def test_an_encoding_is_found_far_down_and_can_be_overruled(read, pairs, refusal):
    layout, records = read(("text\n" + "plain words\n" * 30_000 + "café\n").encode("cp1252"))
    assert (layout.encoding, records[-1].text) == ("cp1252", "café")
    polish = "text\nłódź\n".encode("cp1250")
    assert pairs(polish, encoding="cp1250") == [("łódź",)]
    assert "--encoding" in refusal(polish, encoding="utf-8")
    assert "no encoding" in refusal(polish, encoding="base64")


@pytest.mark.parametrize(
    "encoding, text",
    [
        ("cp1252", "Mañana"),
        ("cp1252", "It costs £5, or 6 €"),
        ("cp1252", "Die Lieferung kam zu spät"),
        ("gb2312", "我的银行卡还没有寄到"),
        ("euc_kr", "카드가 아직 안 왔어요"),
        ("cp1251", "Где моя карта?"),
        ("cp1254", "Ürün hasarlı çıktı"),
        ("cp1256", "وصل الطلب متأخرا جدا"),
    ],
)
def test_short_files_in_code_pages(pairs, encoding, text):
    assert pairs(f"text\n{text}\n".encode(encoding)) == [(text,)]


@pytest.mark.parametrize(
    "header", ["", "text\n", "Message\n", "Customer message\n", "complaint_body\n"]
)
def test_one_column_keeps_its_commas(pairs, header):
    texts = ["Hello, where is it", "Thanks", '"Soon" is not a date', "Well, no, never"]
    assert pairs(header + "\n".join(texts)) == list(zip(texts, strict=True))


def test_a_label_that_is_also_a_header_does_not_make_one(pairs):
    rows = [["Is it open today?", "question"], ["It is shut now", "fact"], ["So why?", "question"]]
    assert pairs(table(rows), label_columns=("2",)) == [(text, (label,)) for text, label in rows]


def test_a_line_that_starts_like_a_header_is_still_a_line(pairs):
    line = "Question, where did my parcel go?"
    assert pairs(line, "a.txt") == [(line,)]


def test_sentences_with_one_comma_each_are_not_two_columns(pairs):
    assert pairs("Where is it, please\nLost, again") == [("Where is it, please",), ("Lost, again",)]


def test_tsv_without_quoting(pairs):
    assert pairs('text\tlabel\n"Hi\ta\nhe said"  so\tb\n', "a.tsv") == [
        ('"Hi', ("a",)),
        ('he said"  so', ("b",)),
    ]


def test_numbers_in_a_workbook_are_read_as_typed(read):
    _, records = read(workbook(items=[HEADER, [7, 2024, 1], [8.5, "x", True]]), "a.xlsx")
    assert [(r.id, r.text, r.votes[0].labels) for r in records] == [
        ("7", "2024", ("1",)),
        ("8.5", "x", ("true",)),
    ]


def test_a_sheet_can_be_named(pairs, refusal):
    book = workbook(one=[["text"], ["a"]], two=[["text"], ["b"]])
    assert pairs(book, "a.xlsx", sheet="Two") == [("b",)]
    assert "'one', 'two'" in refusal(book, "a.xlsx", sheet="three")


def test_parquet_with_class_names_and_nanoseconds(read, tmp_path):
    features = {"label": {"_type": "ClassLabel", "names": ["no", "yes"]}}
    features["labels"] = {"_type": "List", "feature": features["label"]}
    ends = Array([0, 2, 2], DataType.int32())
    columns = {
        "labels": list_array(ends, Array([1, 0], DataType.int64())),
        "text": Array(["a", "b"], DataType.string()),
        "label": Array([1, -1], DataType.int64()),
        "at": Array([1, None], DataType.int64()).cast(DataType.timestamp("ns")),
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    write_parquet(Table.from_pydict(columns, metadata=metadata), tmp_path / "a.parquet")
    _, records = read(tmp_path / "a.parquet")
    assert [[vote.labels for vote in record.votes] for record in records] == [[("yes",)], []]
    assert records[0].fields == {"labels": ["yes", "no"], "at": "1970-01-01 00:00:00.000000001"}


def test_json_values_are_made_storable(read):
    _, [record] = read(r'{"text": "cut \ud83d", "big": 99999999999999999999, "n": NaN}', "a.jsonl")
    assert (record.text, record.fields) == ("cut \ufffd", {"big": "9" * 20, "n": None})


def test_keys_that_first_come_far_down(read):
    layout, records = read(
        '{"text": "a"}\n' * 600 + '{"text": "b", "label": "x", "n": 1}', "a.json"
    )
    assert (layout.questions, layout.columns) == (("label",), ("n",))
    assert (records[-1].votes[0].labels, records[-1].fields) == (("x",), {"n": 1})


def test_a_long_json_array_is_read_across_buffers(pairs):
    texts = [f"{number} {'é' * 3000}" for number in range(800)]
    assert pairs(json.dumps(texts, ensure_ascii=False), "a.json") == list(zip(texts, strict=True))


def test_empty_texts_are_counted(read):
    layout, records = read("text,label\n ,a\nhere,b\n,c\n")
    assert (layout.empty, len(records)) == (2, 1)


def test_progress_rises_to_the_whole(tmp_path):
    (path := tmp_path / "a.txt").write_text("some words\n" * 10_000)
    calls = []
    list(read_source(path, ReadOptions(), lambda *call: calls.append(call)).records)
    assert len(calls) > 2 and calls == sorted(calls)
    assert calls[-1] == (path.stat().st_size,) * 2


def test_csv_loads_no_heavy_reader(tmp_path):
    (path := tmp_path / "a.csv").write_text("text\nhello\n")
    script = (
        "import sys; from labelog.server.formats import reading, writing\n"
        "from labelog.server.protocol import records\n"
        "list(reading.read_source(sys.argv[1], records.ReadOptions()).records); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert not {"numpy", "arro3", "PIL", "yaml", "python_calamine", "rispy"} & set(loaded)
