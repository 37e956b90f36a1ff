"""Export, then import, keeps items and labels as far as each format can hold them."""

import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from labelog.server.formats.writing import write_rows
from labelog.server.protocol.records import Given, Heading, Row, Vote, table_cells

FULL = ["jsonl", "json", "csv", "tsv", "excel", "parquet", "label-studio"]
TRICKY = ["NA", "null", "007", "7", "1.0", "=1+1", "'=x", "-", "a|b", "[]", '["a"]', "<r>a</r>"]
PIECES = st.sampled_from([*TRICKY, *",;\t\n\"' \\#:", "_x000A_", "é", "😊", "text", "\x1b"])
characters = st.characters(exclude_categories=["Cs", "Cn"], exclude_characters="\r")
texts = (
    st.lists(PIECES | characters, min_size=1, max_size=5)
    .map(lambda pieces: unicodedata.normalize("NFC", "".join(pieces)))
    .filter(str.strip)
)
names = texts.map(str.strip)
reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def spelling(label):
    return unicodedata.normalize("NFKC", label).casefold()


@st.composite
def exports(draw):
    questions = draw(st.sampled_from([("label",), ("intent",), ("topic", "label"), ("a", "b")]))
    several = questions[: draw(st.integers(0, 1))]
    heading = Heading(questions, several, ("note",), context=draw(st.booleans()), confidence=True)
    labels = st.sampled_from(draw(st.lists(names, min_size=2, max_size=4, unique_by=spelling)))
    sources = st.sampled_from(["person", "import", "bulk", "model"])

    def answer(question):
        least, most = (0, 2) if question in several else (1, 1)
        chosen = st.lists(labels, min_size=least, max_size=most, unique=True).map(tuple)
        return st.builds(Given, chosen, sources, st.just(0.5))

    row = st.builds(
        Row,
        names,
        texts,
        st.fixed_dictionaries({"note": texts}),
        st.fixed_dictionaries({}, optional={question: answer(question) for question in questions}),
        context=st.lists(texts, max_size=2 * heading.context).map(tuple),
    )
    return heading, draw(st.lists(row, min_size=1, max_size=4))


def answered(row):
    return {name: given.labels for name, given in row.answers.items() if given.source != "model"}


@pytest.mark.parametrize("format", FULL)
@settings(reusing_the_folder, max_examples=20)
@given(exports())
def test_items_labels_and_columns_come_back(read, tmp_path, format, export):
    heading, rows = export
    assert write_rows(tmp_path / "out", heading, rows, format=format).rows == len(rows)
    _, records = read(tmp_path / "out")
    assert [
        (r.id, r.text, r.fields["note"], r.context, {v.question: v.labels for v in r.votes})
        for r in records
    ] == [(row.id, row.text, row.fields["note"], row.context, answered(row)) for row in rows]


@pytest.mark.parametrize("format", ["fasttext", "rasa"])
@reusing_the_folder
@given(st.lists(st.tuples(texts, st.sampled_from(["no", "007", "a/b", "é:#"])), min_size=1))
def test_one_line_texts_and_labels_come_back(pairs, tmp_path, format, items):
    items = [(" ".join(text.split()), (label,)) for text, label in items]
    items = [item for item in items if item[0].isprintable() and "][" not in item[0]] or [
        ("a", ("no",))
    ]
    rows = [Row("1", text, {}, {"label": Given(labels, "person")}) for text, labels in items]
    write_rows(tmp_path / "out", Heading(("label",)), rows, format=format)
    assert sorted(pairs(tmp_path / "out")) == sorted(items)


@pytest.mark.parametrize("format", FULL)
def test_every_persons_answer_comes_back(read, tmp_path, format):
    votes = (Vote("label", ("x",), "ana"), Vote("label", ("y",), "ben"), Vote("label", None, "cy"))
    row = Row("1", "a", {}, {"label": Given(("x",), "person")}, votes)
    write_rows(tmp_path / "out", Heading(("label",), votes=True), [row], format=format)
    assert read(tmp_path / "out")[1][0].votes == votes


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.csv", "out.xlsx", "out.parquet"])
def test_a_table_comes_back(read, tmp_path, name):
    features = [{"a": -1.5, "b": 2, "c": "red"}, {"a": None, "b": 10**12, "c": "=x"}]
    rows = [Row(str(n), json.dumps(values), {}, {}) for n, values in enumerate(features)]
    write_rows(tmp_path / name, Heading(("label",), kind="table"), rows)
    assert [record.text for record in read(tmp_path / name)[1]] == [row.text for row in rows]


def test_a_table_keeps_its_spelling(read, tmp_path):
    layout, records = read("price,size\n1.50,NA\n2.0,1e3\n")
    rows = [Row("1", record.text, record.fields, {}) for record in records]
    for name in ("out.csv", "out.jsonl"):
        write_rows(tmp_path / name, Heading((), (), layout.columns, "table"), rows)
    assert (tmp_path / "out.csv").read_text().split()[1:] == ["1,1.50,NA,", "1,2.0,1e3,"]
    assert '"price": 1.50, "size": "NA"' in (tmp_path / "out.jsonl").read_text()
    assert table_cells(records[1].text, records[1].fields) == {"price": "2.0", "size": "1e3"}
