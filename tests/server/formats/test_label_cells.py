import json
import zipfile

import numpy as np
import pytest

from labelog.server.protocol.records import Vote


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_labels_that_differ_in_case_or_spaces_are_one(read):
    layout, records = read("text,label\na,Refund\nb, refund \nc,refund.\nd,007\ne,7\n")
    assert [r.votes[0].labels[0] for r in records] == ["Refund", "Refund", "refund.", "007", "7"]
    assert "'refund' was read as 'Refund'" in layout.notes[0]
    assert "'Refund', 'refund.' look alike" in layout.notes[1]


def test_several_questions(read):
    layout, [record] = read("text,Topic,act,note\nhi,work,,x\n", label_columns=("topic", "act"))
    assert layout.questions == ("Topic", "act")
    assert (record.votes, record.fields) == ((Vote("Topic", ("work",)),), {"note": "x"})


def test_predictions_are_never_answers(pairs):
    assert pairs("text,label,label_source\na,x,model\nb,y,person\n") == [("a",), ("b", ("y",))]


def test_a_label_erased_from_an_export_is_not_answered(read):
    layout, records = read("text,label,label_source\na,,person\nb,y,person\n")
    assert (records[0].votes, layout.multi_label) == ((), ())


def test_an_empty_multi_label_cell_is_none_only_when_the_user_says_so(read, pairs):
    content = "text,label\na,x|y\nb,\n"
    layout, records = read(content)
    assert (layout.multi_label, records[1].votes) == (("label",), ())
    assert "--empty-is-none" in layout.notes[0]
    assert pairs(content, empty_is_none=True) == [("a", ("x", "y")), ("b", ())]


def test_the_ways_to_write_several_labels(pairs):
    both = [("a", ("x", "y"))]
    assert pairs("text,label\na,x#y\n", label_separator="#") == both
    assert pairs("text,label\na,\"['x', 'y']\"\n") == both
    assert pairs('text;label\na;{"choices": ["x", "y"]}\n') == both
    assert pairs("text;label\na;[{'name': 'x', 'id': 1}, {'name': 'y'}]\n") == both
    assert pairs("text,label\na,x|y\n", label_separator="") == [("a", ("x|y",))]


def test_bare_votes(read):
    content = "item,annotator,label\n1,ana,x\n1,ben,y\n"
    _, records = read(content)
    assert [(r.id, r.text, r.votes) for r in records] == [
        ("1", None, (Vote("label", ("x",), "ana"),)),
        ("1", None, (Vote("label", ("y",), "ben"),)),
    ]
    assert read(content, id_column="item", text_column="item")[1][0][:3] == ("1", "1", {})


def test_doccano(read):
    rows = {"id": 1, "text": "a", "label": ["x"], "Comments": []}, {"text": "b", "label": []}
    layout, records = read(lines(*rows), "a.jsonl")
    assert [r.votes for r in records] == [(Vote("label", ("x",)),), ()]
    assert (records[0].id, layout.multi_label, layout.columns) == ("1", (), ("Comments",))


def test_prodigy(read):
    tasks = [
        {"text": "a", "label": "x", "answer": "accept", "_annotator_id": "ana", "meta": {"n": 1}},
        {"text": "b", "label": "x", "answer": "reject"},
        {"text": "c", "label": "x", "answer": "ignore", "_annotator_id": "ben"},
        {"text": "d", "options": [{"id": "x"}], "accept": ["x", "y"], "answer": "accept"},
    ]
    layout, records = read(lines(*tasks), "a.jsonl")
    assert [r.votes for r in records] == [
        (Vote("label", ("x",), "ana"),),
        (),
        (Vote("label", None, "ben"),),
        (Vote("label", ("x", "y")),),
    ]
    assert (layout.format, records[0].fields) == ("prodigy", {"n": 1})


def test_label_studio(read):
    choice = {"from_name": "sentiment", "type": "choices", "value": {"choices": ["x"]}}
    annotations = [
        {"completed_by": 2, "was_cancelled": True, "result": []},
        {"completed_by": {"email": "ana@example.com"}, "result": [choice]},
    ]
    tasks = [
        {"id": 5, "data": {"text": "a"}, "annotations": annotations},
        {"id": 6, "data": {"text": "b"}, "predictions": [{"result": [choice]}]},
    ]
    layout, records = read(json.dumps(tasks), "a.json")
    assert [(r.id, r.votes) for r in records] == [
        ("5", (Vote("label", None, "2"), Vote("label", ("x",), "ana@example.com"))),
        ("6", ()),
    ]
    assert (layout.format, layout.questions) == ("label-studio", ("label",))
    assert records[1].suggestions == (("label", "prediction", ("x",), None),)
    named, _ = read(json.dumps(tasks), "a.json", label_columns=("sentiment",))
    assert named.questions == ("sentiment",)


def test_fasttext(pairs):
    content = "__label__x __label__y one two\nthree __label__x\nfour\n"
    assert pairs(content, "a.txt") == [("one two", ("x", "y")), ("three", ("x",)), ("four",)]


def test_rasa(pairs):
    content = """
nlu:
- intent: no
  examples: |
    - not to [Paris](city)
    - nor [Rome]{"entity": "city"}
- synonym: city
  examples: |
    - town
- intent: "007"
  examples:
  - text: |
      shaken
"""
    assert pairs(content, "nlu.yml") == [
        ("not to Paris", ("no",)),
        ("nor Rome", ("no",)),
        ("shaken", ("007",)),
    ]


def test_the_public_sets_of_votes_and_of_several_labels(read, public_data):
    _, votes = read(public_data / "crowd_dog" / "annotations.csv")
    assert (len(votes), len({r.votes[0].annotator for r in votes})) == (8070, 109)
    layout, records = read(public_data / "nlupp_banking" / "train.csv", empty_is_none=True)
    assert layout.multi_label == ("label",)
    assert {0, 1, 2} < {len(record.votes[0].labels) for record in records}


@pytest.mark.parametrize("spell", [json.dumps, lambda flags: str(np.array(flags, float))])
def test_one_hot_lists(pairs, refusal, spell):
    content = "text;label\n" + "".join(f"a;{spell(x)}\n" for x in ([0, 1, 1], [0, 0, 0]))
    assert pairs(content, label_names=("x", "y", "z")) == [("a", ("y", "z")), ("a", ())]
    assert pairs(content)[0] == ("a", ("1", "2"))
    assert "line 4" in refusal(content + "a;[0, 2, 1]\n")
    assert "--labels" in refusal(content, label_names=("x",))


def test_one_hot_columns(read, pairs, refusal):
    content = "text,x,y\na,1,1\nb,0,0\nc,,\n"
    assert "--one-hot x,y." in read(content)[0].notes[0]
    assert pairs(content, one_hot=("x", "y")) == [("a", ("x", "y")), ("b", ()), ("c",)]
    assert "line 5: 'y' holds neither" in refusal(content + "d,0,7\n", one_hot=("x", "y"))


def test_columns_of_one_name_are_one_question(pairs):
    assert pairs("Labels,text,Labels\nx,a,y\n,b,y\n") == [("a", ("x", "y")), ("b", ("y",))]


def test_labels_are_split_at_another_mark_only_where_the_parts_are_labels(pairs):
    assert pairs("text,label\na,x#y\nb,x\nc,y\n")[0] == ("a", ("x", "y"))
    assert pairs("text,label\na,C#\nb,C\nc,food#price\n")[::2] == [
        ("a", ("C#",)),
        ("c", ("food#price",)),
    ]


def test_a_zip_has_a_file_for_each_person(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for person, label in (("kim", "x"), ("lou", "y")):
            archive.writestr(f"{person}.jsonl", lines({"id": 4, "text": "a", "label": [label]}))
    assert [(r.id, r.votes) for r in read(tmp_path / "a.zip")[1]] == [
        ("4", (Vote("label", ("x",), "kim"),)),
        ("4", (Vote("label", ("y",), "lou"),)),
    ]


def test_fasttext_as_doccano_writes_it(pairs):
    content = '__label__x one __comment__hm\n"__label__y two,\n""three"" "\n'
    assert pairs(content, "a.txt") == [("one", ("x",)), ('two,\n"three"', ("y",))]
    assert pairs("one __label__x\n", "a.txt") == [("one", ("x",))]


def test_prodigy_asks_about_one_label_at_a_time(pairs):
    def answers(*tasks):
        rows = [dict(zip(("text", "label", "answer"), x.split(), strict=True)) for x in tasks]
        return pairs(lines(*rows), "a.jsonl")

    assert answers("a x accept", "b x reject") == [("a", ("yes",)), ("b", ("no",))]
    assert answers(
        *("a x accept", "b x accept", "c x reject", "d x reject"),
        *("a y accept", "b y ignore", "c y reject"),
    ) == [("a", ("x", "y")), ("b", ("x",)), ("c", ()), ("d",)]


def test_prodigy_names_numbered_options(pairs):
    task = {"text": "a", "options": [{"id": 0, "text": "cold"}], "accept": [0], "answer": "accept"}
    assert pairs(lines(task), "a.jsonl") == [("a", ("cold",))]


def test_label_studio_answers_come_only_from_choices_about_the_item(pairs):
    def task(*values):
        result = [{"from_name": "mood", "type": "choices", "value": x} for x in values]
        return {"data": {"text": "a", "label": "given"}, "annotations": [{"result": result}]}

    one, two, span = {"choices": ["x"]}, {"choices": ["x", "y"]}, {"choices": ["y"], "start": 0}
    assert pairs(lines(task(one), task(), task(span)), "a.json") == [("a", ("x",)), ("a",), ("a",)]
    assert pairs(lines(task(two), task()), "a.json") == [("a", ("x", "y")), ("a", ())]
    assert pairs('text;label\na;[{"taxonomy": [["x", "y"], ["z"]]}]\n') == [("a", ("x/y", "z"))]


def test_suggestions_are_never_answers(read, refusal):
    flags = {"suggestion_columns": ("label",), "confidence_columns": ("p",)}
    _, records = read("text,label,p\na,x|y,80%\nb,,\n", **flags)
    assert [(r.votes, r.suggestions) for r in records] == [
        ((), (("label", "label", ("x", "y"), 0.8),)),
        ((), ()),
    ]
    assert "0.85 or 85%" in refusal("text,label,p\na,x,80\n", **flags)
    _, [record] = read("text,label,label_source,confidence\na,x,model,0.5\n")
    assert (record.votes, record.suggestions) == ((), (("label", "model", ("x",), 0.5),))
