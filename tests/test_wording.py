import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelog.wording import printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2J", "␛[2J"),
        ("\x9b31m", "<U+009B>31m"),
        ("gpj.\u202eexe", "gpj.<U+202E>exe"),
        ("a\r\nb\rc\td", "a\nb\nc    d"),
        ("\ud800", "\ufffd"),
    ],
)
def test_controls_become_visible(text, shown):
    assert printable(text) == shown


@pytest.mark.parametrize("text", ["[/x] ñ", "日本語", "مرحبا", "می\u200cخواهم", "👩\u200d💻"])
def test_ordinary_text_is_untouched(text):
    assert printable(text) == text


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_one_line_holds_no_control_and_no_break(text):
    shown = printable(text, one_line=True)
    assert not any(unicodedata.category(character) == "Cc" for character in shown)
    assert len(shown.splitlines()) <= 1
    assert printable(shown) == shown
