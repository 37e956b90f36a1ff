import io
import json
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from labelog.client.tui.news import News
from labelog.client.tui.transcript import KEPT, Transcript
from labelog.client.tui.typesetting import fit_name, fit_names, line, spread, table, wrap
from labelog.client.tui.views.conversation import snippet
from labelog.client.tui.views.item import ItemView, draw_image
from labelog.client.tui.views.score_tables import draw_confusions
from labelog.server.protocol import replies
from labelog.server.protocol.replies import Card, ClassScore, Confusion, Entry, Estimate, Score

awkward = st.text("ab [/]\n\t\x1b\x9b\u202e日本語مرحبا\u0301", max_size=80)


def card(text, **more):
    return Card("1", text, "label", "", "", **more)


def overview(labels=0, accuracy=0.5, problems=()):
    score = Score(labels, labels, 40, True, {"accuracy": Estimate(accuracy, 0, 1)})
    questions = (replies.QuestionView("label", (), score=score),)
    progress, activity = replies.Progress(0, 0, 0, 0, 0), replies.Activity(problems=problems)
    return replies.Overview(
        "p", "ana", "admin", "text", progress, questions, 0, 0, "", "", None, activity
    )


@given(awkward, awkward, st.integers(8, 60))
def test_any_text_stays_printable_and_within_its_width(first, second, width):
    lines = [
        *wrap(first, width, first="● "),
        *table([(first, second)], width),
        *ItemView(card(first, context=(second,)), "text").draw(width, 5),
        fit_name(first, width),
        spread(first, second, width),
    ]
    assert all(line.cell_len <= width and line.plain.isprintable() for line in lines)


@given(st.sets(st.text("ab_", min_size=1, max_size=30), max_size=12), st.integers(8, 24))
def test_names_that_differ_are_never_cut_to_the_same_text(names, width):
    short = fit_names(tuple(sorted(names)), width)
    shown = {short.get(name, name) for name in names}
    assert len(shown) == len(names) and all(len(name) <= width for name in shown)


def test_a_cut_name_keeps_the_word_in_which_it_differs():
    short = fit_names(("reminder/cancel_reminder", "reminder/snooze_reminder"), 18)
    assert list(short.values()) == ["remin/cance_remin…", "remin/snooz_remin…"]
    short = fit_names(("reminder/cancel_reminder", "reminder/canceled_reminder"), 18)
    assert list(short.values()) == ["…cancel_reminder", "…canceled_reminder"]


def test_a_card_names_its_columns_and_a_blind_one_has_no_marks():
    columns = {"parts": {"title": "Fee", "body": "Why a fee?"}, "beside": {"via": "web"}}
    lines = ItemView(card("Fee\nWhy a fee?", **columns), "text", ["why"]).draw(40, 5)
    assert [each.plain[2:] for each in lines] == ["via: web", "title: Fee", "body: Why a fee?"]
    assert "reverse" in [span.style for span in lines[2].spans]
    (blind,) = ItemView(card("Why?", test=True), "text", ["why"]).draw(40, 5)
    assert "reverse" not in [span.style for span in blind.spans]


def test_signs_of_disputed_width_leave_the_layout_whole():
    assert line("👩\u200d👧 ❤\ufe0f").plain == "👩👧 ❤"
    assert line("क्\u200dष").plain == "क्\u200dष"
    assert all(len(part.plain) <= 20 for part in wrap("का की " * 20, 20))


def test_paging_shows_every_word_of_a_long_text():
    words = {f"w{n}" for n in range(1500)}
    view, seen = ItemView(card(" ".join(sorted(words))), "text"), set()
    while True:
        seen.update(word for line in view.draw(40, 8) for word in line.plain.split())
        if not view.scroll(1):
            break
    assert words <= seen


def test_labeled_words_are_underlined_and_named():
    text, note = ItemView(card("A Fee for coffee", highlights={"fee": "bill"}), "text").draw(40, 5)
    marked = [text.plain[span.start : span.end] for span in text.spans if "underline" in span.style]
    assert marked == ["Fee"] and "fee → bill" in note.plain


def test_a_table_row_is_a_record():
    lines = ItemView(card(json.dumps({"age": "41.50", "town": None})), "table").draw(40, 5)
    assert [line.plain.split()[1:] for line in lines] == [["age", "41.50"], ["town", "missing"]]
    assert snippet(json.dumps({"x": 1 / 300, "town": None})) == "x: 0.00333, town: –"


def test_an_image_has_two_pixels_to_a_cell():
    image, file = Image.new("RGB", (4, 2), "blue"), io.BytesIO()
    image.putpixel((0, 0), (255, 0, 0))
    image.save(file, "PNG")
    (row,) = draw_image(file.getvalue(), 4, 1)
    assert [span.style for span in row.spans[:2]] == ["#ff0000 on #0000ff", "#0000ff on #0000ff"]
    assert "can't be shown" in draw_image(b"no image", 4, 1)[0].plain


def test_the_confusion_matrix_adds_up_to_the_test_items():
    classes = (
        ClassScore("a", 10, None, Estimate(0.7, 0, 1)),
        ClassScore("b", 5, None, None),  # Too few items for a recall.
    )
    detail = replies.ScoreDetail(Score(1, 9, 15, True), classes, (Confusion("a", "b", 3),))
    rows = [line.plain.split() for line in draw_confusions(detail, 78)]
    assert ["1", "a", "7", "3"] in rows and ["2", "b", "·", "5"] in rows


def test_retrains_are_mentioned_now_and_then_and_problems_once():
    news = News(overview())
    told = [
        words for n in range(1, 300) for words in news.retrains(overview(n, 0.5 + 0.2 * (n > 130)))
    ]
    assert [words.split()[2] for words in told] == ["100", "131", "231"]
    troubled = overview(problems=("No encoder.",))
    assert (news.problems(troubled), news.problems(troubled)) == (["No encoder."], [])


def test_the_transcript_is_bounded():
    transcript, entry = (
        Transcript(overview()),
        Entry(0, "", "ana", "", "", "", "text", labels=("a",)),
    )
    for number in range(5000):
        transcript.add(replace(entry, item_id=str(number)))
    assert len(transcript.tail(40, 10**6)) == 2 * KEPT
    assert transcript.tail(40, 3)[0].plain == "#4999 text"  # No answer is shown without its item.
