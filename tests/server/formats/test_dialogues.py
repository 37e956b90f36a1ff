import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelog.server.formats.dialogues import CONTEXT_CHARACTERS, sentences


def test_a_turn_has_the_last_turns_of_its_own_dialogue(read):
    _, records = read("text,dialogue\na,1\nx,2\nb,1\nc,1\nd,1\ne,1\nalone,\n")
    assert ["".join(record.context) for record in records] == ["", "", "a", "ab", "abc", "bcd", ""]
    assert (records[1].dialogue, records[1].fields) == ("2", {"dialogue": "2"})


def test_turns_follow_their_times(read):
    rows = "c,1,2025-01-02T10:00Z,{}\nx,2,2025-01-01T09:00Z,{}\na,1,2025-01-01T10:00Z,{}\n"
    _, records = read("text,dialogue,created_at,id\n" + rows.format(7, 8, 9))
    assert [(r.text, r.context) for r in records] == [("a", ()), ("c", ("a",)), ("x", ())]
    layout, records = read("text,dialogue,created_at,n\n" + rows.format(7, 8, 9))
    assert not any(record.context for record in records) and "sort them" in layout.notes[0]


def test_a_thread_without_times_follows_its_ids(pairs):
    assert pairs("id,conversation_id,text\n10,9,reply\n9,9,post\n") == [("post",), ("reply",)]


def test_context_is_bounded(read):
    _, records = read(f"text,chat\n{'a' * 5000},1\nb,1\n", dialogue_column="chat")
    assert len(records[1].context[0]) == CONTEXT_CHARACTERS


def test_sentences_keep_their_source_id_and_get_their_own(read):
    content = "id,text,label,dialogue\nt1,Hi.,x,1\nt2,No. Why not?,y,1\n"
    layout, records = read(content, split_sentences=True)
    assert [(r.id, r.turn, r.text, r.context, r.votes[0].labels) for r in records] == [
        ("t1.1", "t1", "Hi.", (), ("x",)),
        ("t2.1", "t2", "No.", ("Hi.",), ("y",)),
        ("t2.2", "t2", "Why not?", ("Hi.", "No."), ("y",)),
    ]
    assert layout.columns == ("dialogue", "source_id") and records[2].fields["source_id"] == "t2"


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Lee paid 3.50 at 5 p.m. today.", "Did he?!", '"Yes."', "So am I.", "Good"],
        ["Mike's Mechanics .", "Well . . .", "Can I help you ?"],
        ["Hola.", "¿Qué tal, Sra. Díaz? :)"],
        ["届きません。", "なぜですか？"],
    ],
)
def test_where_sentences_end(expected):
    assert sentences(" ".join(expected)) == expected


@given(st.text('ab .!?\n。"1').filter(str.strip))
def test_splitting_loses_nothing(text):
    assert all(sentences(text))
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
