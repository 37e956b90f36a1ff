import re
from dataclasses import replace

import numpy as np
import pytest

from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.models.default.terms import terms
from labelog.server.learning.text.phrases import JUDGMENTS, phrases_to_encode, readable_name
from labelog.server.learning.text.word_proposals import propose_words


@pytest.mark.parametrize("multi_label", [False, True])
def test_each_label_is_offered_its_own_words(kit, multi_label):
    dataset = kit.dataset(kit.world(), range(40), multi_label=multi_label)
    proposed = propose_words(dataset, kit.fit(dataset), 3)
    assert set(proposed[1]) == {"parcel", "courier", "late"}
    assert set(proposed[3]) == {"receipt", "bill", "tax"}


def test_a_word_that_was_settled_is_not_offered_again(kit):
    world = kit.world()
    hints = replace(world.hints, words={1: ("Parcel",)}, rejected_words={1: ("late",)})
    dataset = kit.dataset(world, range(20), hints=hints)
    proposed = propose_words(dataset, kit.fit(dataset), 8)[1]
    assert proposed[0] == "courier"
    assert "late" not in proposed and not re.search("parcel", " ".join(proposed))


def test_rows_without_text_have_no_words(kit):
    world = kit.world()
    dataset = kit.dataset(world, range(20), X=Examples([""] * 400, world.X.vectors))
    assert propose_words(dataset, kit.fit(dataset), 3) == {0: [], 1: [], 2: [], 3: []}


def test_answers_on_test_items_do_not_shape_the_proposals(kit):
    world = kit.world()
    dataset = kit.dataset(world, range(200), test=np.arange(400) >= 20)
    before = propose_words(dataset, kit.fit(dataset), 6)
    dataset.y[20:200] = 0
    assert propose_words(dataset, kit.fit(dataset), 6) == before


def test_terms_are_stems_marks_and_pairs():
    assert terms("Cancelling? 好吗") == [
        *("cancel", "?", "好", "吗"),
        *(" cancel", "cancel ?", "? 好", "好 吗"),
    ]


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("alarm/setAlarm_time", "alarm set alarm time"),
        ("好", "好"),
        (7, ""),
        ("B", ""),
        ("c-1", ""),
    ],
)
def test_names_are_read_as_words(name, phrase):
    assert readable_name(name) == phrase


def test_names_descriptions_and_accepted_words_are_encoded_once_each():
    hints = Hints(descriptions={1: "Money back"}, words={0: ("late", "late fee")})
    assert phrases_to_encode(["late_fee", "2"], hints) == [
        "late fee",
        "Money back",
        "late",
        *JUDGMENTS,
    ]
