"""Which rows are headers, and which columns make the item."""

import json

import pytest
from xlsxwriter import Workbook

TICKETS = (
    "Ticket Subject,Ticket Description,Resolution,queue\n"
    "Printer is jammed,It eats every second page,We sent a new roller,print\n"
    "No sound at all,,The cable was loose,audio\n"
)
ANSWERS = ["Buses should run later", "Put a roof over the stop", "The app forgets my ticket"]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_a_title_joins_its_body_and_other_prose_is_named(read):
    layout, records = read(TICKETS)
    texts = ["Printer is jammed\n\nIt eats every second page", "No sound at all"]
    assert [record.text for record in records] == texts
    assert layout.text_columns == layout.columns[:2] == ("Ticket Subject", "Ticket Description")
    assert layout.beside_columns == ("Resolution",) and "'Resolution'" in layout.notes[0]


def test_named_and_shown_columns(read):
    layout, records = read(TICKETS, text_column=("resolution", "1"), show_columns=("Queue",))
    assert records[1].text == "The cable was loose\n\nNo sound at all"
    assert (layout.show_columns, records[1].fields["queue"]) == (("queue",), "audio")


def test_a_project_keeps_the_text_that_it_has(pairs):
    assert pairs(TICKETS, known_text=("resolution",))[1] == ("The cable was loose",)
    assert pairs(TICKETS, known_text=("absent",)) == pairs(TICKETS)
    aside = ("Ticket Subject", "Resolution")
    assert pairs(TICKETS, known_aside=aside) == [("It eats every second page",)]


def test_an_export_is_not_joined_again(read):
    row = {"text": "A b\n\nc d e", "label": "x", "label_source": "bulk", "title": "A b"}
    row |= {"body": "c d e", "notes": ["one two three"], "flagged": True}
    layout, [record] = read(lines(row), "a.jsonl", text_column=("title", "body"))
    assert (record.text, layout.columns, layout.notes) == (row["text"], ("title", "body"), ())
    assert record.verdicts == (("label", ("x",), "bulk"),)


def test_paths_into_json(pairs):
    content = lines({"text": None, "in": {"post": {"body": "It broke in a day"}}, "gold": {"a": 1}})
    assert pairs(content, "a.jsonl") == [("It broke in a day",)]
    assert pairs(content, "a.jsonl", text_column="in.post.body", label_columns=("gold.a",)) == [
        ("It broke in a day", ("1",))
    ]


@pytest.mark.parametrize(
    "chat",
    [
        {
            "messages": [
                {"role": "me", "content": "Hi"},
                {"role": "it", "content": [{"text": "Yes?"}]},
            ]
        },
        {
            "id": 1,
            "conversations": [{"from": "me", "value": "Hi"}, {"from": "it", "value": "Yes?"}],
        },
    ],
)
def test_a_chat_is_one_item_with_its_speakers(pairs, chat):
    assert pairs(lines(chat, chat), "a.jsonl") == [("me: Hi\nit: Yes?",)] * 2


@pytest.mark.parametrize(
    "header, row",
    [
        ("When,What would make your daily ride better?", "2/3/2025 8:1{n},{text}"),
        ("Tell us in your own words what to change.,Age", "{text},3{n}"),
        ("Which line do you ride?,What should we change?", "line{n},{text}"),
        ('Day,Q7\nDay,Your wish\n"{""ImportId"":""d""}","{""ImportId"":""q""}"', "Mon,{text}"),
        ("V1,V2,Q7\nStartDate,Finished,What should we change?", "2025-02-0{n},1,{text}"),
        ("Respondent,Wish,Mode,\n,Response,Bus,Tram", "70{n},{text},Bus,"),
    ],
)
def test_survey_headers_are_no_items(pairs, header, row):
    rows = [row.format(n=n, text=text) for n, text in enumerate(ANSWERS, 1)]
    assert pairs("\n".join([header, *rows])) == list(zip(ANSWERS, strict=True))


def test_a_first_row_with_gaps_is_an_item(pairs):
    assert len(pairs("n,text,stars\n,Too loud,\n2,Fine,4\n3,Good,5\n")) == 3
    assert len(pairs("It never came at all.,\nIt came twice over.,1\nIt came in time.,0\n")) == 3


def test_a_total_is_told(read):
    assert "total" in read("text,n\na,1\nb,2\nTotal,3\n")[0].notes[0]


def test_a_second_header_names_what_follows(pairs):
    assert pairs("id,text,label\n1,a,x\n\ntext,id\nb,2\n") == [("a", ("x",)), ("b",)]
    assert pairs("n,text,by\n1,a,x\nn,text\n2,b\n") == [("a",), ("b",)]


def test_a_merged_cell_holds_for_each_of_its_rows(pairs, tmp_path):
    with Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "Requests")
        sheet.write_column("B3", ["text", "a", "b", "c"])
        sheet.write("C3", "label")
        sheet.merge_range("C4:C5", "x")
    assert pairs(tmp_path / "a.xlsx") == [("a", ("x",)), ("b", ("x",)), ("c",)]


def test_tabs_make_a_table_of_any_file(pairs):
    content = "".join(f"ham\t{text}\n" for text in ANSWERS)
    assert pairs(content, "a.txt") == list(zip(ANSWERS, strict=True))


@pytest.mark.parametrize(
    "content, name",
    [("@article{k,\n title = {A}\n}", "BibTeX"), ("<?xml version='1.0'?>\n<a/>", "XML")],
)
def test_other_structure_is_named(refusal, pairs, content, name):
    assert name in refusal(content, "a.txt")
    assert len(pairs(content, "a.txt", format="lines")) == content.count("\n") + 1
