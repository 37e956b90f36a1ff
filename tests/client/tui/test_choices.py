import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelog.client.tui.choices import choices_for, find
from labelog.client.tui.commands.command import quoted
from labelog.client.tui.commands.menu import COMMANDS
from labelog.server.protocol.replies import Card, LabelView, QuestionView

NAMES = ["card_arrival", "cash_withdrawal_charge", "Card", "PlayMusic", "évaluation", "7", "007"]
names = st.text(min_size=1).filter(lambda name: name == name.strip() and name.isprintable())


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("card", "Card"),
        ("arr", "card_arrival"),
        ("cha cas", "cash_withdrawal_charge"),
        ("cwc", "cash_withdrawal_charge"),
        ("music", "PlayMusic"),
        ("eval", "évaluation"),
        ("7", "7"),
        ("00", "007"),
    ],
)
def test_a_few_letters_find_a_label(typed, first):
    assert find(typed, NAMES)[0] == first


def test_equally_close_labels_keep_the_models_order():
    assert find("top", ["top_up_failed", "automatic_top_up"]) == [
        "top_up_failed",
        "automatic_top_up",
    ]
    assert find("top", ["automatic_top_up", "top_up_failed"]) == [
        "automatic_top_up",
        "top_up_failed",
    ]


@given(st.lists(names, min_size=1, unique=True))
def test_any_label_comes_first_when_typed_in_full(labels):
    assert all(find(label, labels)[0] == label for label in labels)


@given(names, names)
def test_any_two_labels_can_be_given_to_a_command(first, second):
    assert COMMANDS["merge"].arguments(f"{quoted(first)} {quoted(second)} ") == [first, second]


def test_a_label_that_is_a_digit_has_that_digit_for_its_key():
    question = QuestionView("label", tuple(LabelView(str(n), 0, digit=n + 1) for n in range(3)))
    choices = choices_for(Card("1", "", "label", "", ""), question, rows=5)
    assert [(choice.key, choice.label) for choice in choices] == [
        ("0", "0"),
        ("1", "1"),
        ("2", "2"),
    ]
