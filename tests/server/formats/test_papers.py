import pytest
import rispy

from labelog.server.formats.writing import write_rows
from labelog.server.protocol.records import Given, Heading, Row, Vote

MOSS, OWLS = "Moss on the roofs of old barns", "Counting owls by their calls"
ABSTRACT = "We weighed the moss of forty roofs."
FORMS = {
    "a.csv": f"Article Title,Abstract,Year,DOI\n{MOSS},{ABSTRACT},2019,https://doi.org/10.5555/AB1\n"
    f"{OWLS},[No abstract available],2022,\n",
    "tabs.txt": f"PT\tTI\tID\tAB\tPY\tDI\nJ\t{MOSS}\tA; B\t{ABSTRACT}\t2019\t10.5555/ab1\t\n"
    f"J\t{OWLS}\tA; B\t\t2022\t\t\n".encode("utf-16"),
    "ris.txt": f"Provider: a library\n\n1.\nTY  - JOUR\nT1  - {MOSS}\nN2  - We weighed the moss\n"
    f"of forty roofs.\n\nY1  - 2019/05//\nDO  - 10.5555/ab1\nER  -\nSee more\n"
    f"\ufeffTY - BOOK\nstray\nTI - {OWLS}\nPY - 2022\n",
    "pubmed.csv": f"\nPMID- 17\nDP  - 2019 May\nTI  - Moss on the roofs\n      of old barns\n"
    f"LID - e12 [pii]\nLID - 10.5555/ab1 [doi]\nAB  - {ABSTRACT}\n\n"
    f"PMID- 18\nDP  - 2022\nTI  - {OWLS}\n",
    "saved": f"FN A list\nVR 1.0\nPT J\nTI Moss on the roofs\n   of old barns\nID A; B\n"
    f"AB {ABSTRACT}\nPY 2019\nDI 10.5555/ab1\nER\n\nPT J\nTI {OWLS}\nPY 2022\nER\n\nEF",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_papers(read, name):
    layout, records = read(FORMS[name], name)
    assert [(r.id, r.text, r.paper) for r in records] == [
        (None, f"{MOSS}\n\n{ABSTRACT}", ("doi:10.5555/ab1", "title:mossontheroofsofoldbarns|2019")),
        (None, OWLS, ("title:countingowlsbytheircalls|2022",)),
    ]
    assert [records[0].fields[column] for column in layout.text_columns] == [MOSS, ABSTRACT]


def test_a_tag_names_its_column_and_an_abstract_shows_its_title(read):
    layout, records = read(FORMS["tabs.txt"], "a.txt", text_column="AB")
    assert records[0].text == ABSTRACT
    assert layout.show_columns == layout.beside_columns == ("title",)


def test_passages_and_editorials_are_not_one_paper(read):
    passages = f"text,title,doi\nThe first of them,{MOSS},10.5555/a\nAnd then,{MOSS},10.5555/a\n"
    assert not any(record.paper for record in read(passages, text_column="text")[1])
    assert not any(record.paper for record in read(passages)[1])
    assert not any(record.paper for record in read(FORMS["a.csv"], split_sentences=True)[1])
    assert read("title,abstract,year\nEditorial,,2020\n")[1][0].paper == ()


def test_minus_one_is_unscreened_only_where_that_is_known(read, pairs, refusal):
    rows = "a,x,1\nb,x,0\nc,x,-1\n"
    for column, options in (("included", {}), ("verdict", {"unlabeled": "-1"})):
        found = pairs(f"title,abstract,{column}\n{rows}", label_columns=(column,), **options)
        assert [row[1:] for row in found] == [(("1",),), (("0",),), ()]
    assert "--unlabeled" in refusal(f"title,abstract,label\n{rows}")
    assert pairs(f"title,abstract,label\n{rows}", unlabeled="")[2][1] == ("-1",)
    assert read(f"text,shop,label\n{rows}")[1][2].votes == (Vote("label", ("-1",)),)


def test_ris_goes_back_with_its_tags_and_the_decisions(read, tmp_path):
    source = (
        f"TY  - CONF\nTI  - {MOSS}\nAU  - Ash, T.\nAU  - Elm, U.\nVL  - 4\nN1  - Seen\nER  - \n"
    )
    layout, [paper] = read(source, "a.ris")
    given = [Given(("include",), "person"), Given(("exclude",), "model", 0.75)]
    rows = [Row(str(n), paper.text, paper.fields, {"label": x}) for n, x in enumerate(given)]
    write_rows(tmp_path / "b.ris", Heading(("label",), (), layout.columns, confidence=True), rows)
    kept, guessed = rispy.load(tmp_path / "b.ris")
    assert (kept["type_of_reference"], kept["authors"]) == ("CONF", ["Ash, T.", "Elm, U."])
    assert "ASReview_relevant" in kept["notes"] and "ASReview_irrelevant" not in guessed["notes"]
    _, records = read(tmp_path / "b.ris")
    assert [(r.id, r.fields, r.votes) for r in records] == [
        ("0", paper.fields, (Vote("label", ("include",)),)),
        ("1", paper.fields, ()),
    ]


def test_decisions_in_the_notes_of_asreview(pairs):
    notes = ("ASReview_relevant", "ASReview_irrelevant", "ASReview_not_seen")
    content = "".join(f"TY  - JOUR\nTI  - a\nN1  - {note}\nER  - \n" for note in notes)
    assert pairs(content, "a.ris") == [("a", ("relevant",)), ("a", ("irrelevant",)), ("a",)]
