import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from labelog.errors import LabelogError
from labelog.server.learning.text.masking import EntityMasker, choose_masking, load_masker

mask = load_masker(choose_masking("patterns"))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("I paid 1,250.50 for twenty-two seats", "I paid NUMBER for NUMBER seats"),
        ("due 2024-03-01, 1/3/24 or March 3rd, 2024", "due DATE, DATE or DATE"),
        ("May I come on Monday, or on 5 May?", "May I come on DATE, or on DATE?"),
        ("el sábado 3 de marzo de 2020 a las 8:45 am", "el DATE DATE a las TIME"),
        ("wake me at 7pm or 19:30 for diez minutos", "wake me at TIME or TIME for NUMBER minutos"),
        ("ask a.b+c@example.org, see https://example.org/a?b=1.", "ask EMAIL, see URL."),
        ("to 12 Old Mill Road from calle Mayor, 7", "to ADDRESS from ADDRESS"),
        ("call 555-0100 about 192.0.2.1", "call NUMBER about ADDRESS"),
        ("someone often plays mp3 files, once", "someone often plays mp3 files, once"),
    ],
)
def test_patterns(text, masked):
    assert mask([text]) == [masked]


@given(st.text("ab 0123456789.,-/:"))
def test_no_plain_number_survives(text):
    assert not any(word.isdigit() for word in mask([text])[0].split())


def test_a_long_run_that_almost_matches_is_left_alone():
    texts = ["a." * 50_000, "1" * 100_000 + "x"]
    assert mask(texts) == texts


def test_a_pipeline_learns_from_the_placeholder():
    model = make_pipeline(EntityMasker(), CountVectorizer(), MultinomialNB())
    model.fit(["it is 15", "it is monday"], ["amount", "day"])
    assert model.predict(["friday", "977"]).tolist() == ["day", "amount"]


def test_no_masking_and_unknown_masking():
    assert load_masker(choose_masking("none"))(["7"]) == ["7"]
    with pytest.raises(LabelogError, match="use none, patterns, names"):
        choose_masking("people")
    with pytest.raises(LabelogError, match="newer labelog"):
        load_masker({"version": 99})


def test_the_tagger_masks_names_and_places_to_the_end_of_a_long_text():
    pytest.importorskip("transformers")
    filler = "and so on " * 175
    texts = ["Maria Okonkwo flew to New York on Monday.", "", filler + "said John Smith."]
    assert load_masker(choose_masking("names"))(texts) == [
        "PERSON flew to LOCATION on DATE.",
        "",
        filler + "said PERSON.",
    ]


def test_a_named_tagger_is_pinned_to_a_commit():
    pytest.importorskip("transformers")
    assert re.fullmatch("[0-9a-f]{40}", choose_masking("dslim/bert-base-NER")["revision"])
