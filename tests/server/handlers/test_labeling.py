import pytest

from labelog import LabelogError
from labelog.server.protocol import requests as ask


def test_a_file_with_no_labels_can_be_taken_to_the_end(make_project, desk, messages, exported):
    project, truth = make_project(30, labels=None), messages(30)
    you = desk(project)
    card = you.next()
    assert card.recommendations == ()
    you(ask.AddLabels(("billing", "shipping", "login")))
    for place in range(30):
        card = you.skip(card) if place % 5 == 0 else you.answer(card, truth[card.text])
    assert (card, you.counts(), you(ask.Next()).own_skips) == (None, (24, 6, 0), 6)
    you(ask.Unskip())
    assert len(you.finish(lambda card: truth[card.text])) == 6
    assert you.counts() == (30, 0, 0)
    assert {row["text"]: row["label"] for row in exported(project)} == truth


def test_the_card_stays_until_it_is_answered(make_project, desk):
    you = desk(make_project())
    assert you.next() == you.next() != you.session("other").next()


def test_undo_goes_back_any_depth_after_a_restart(make_project, serve):
    server, seen = serve(make_project()), []
    with server.connect() as client:
        card = client.next()
        for place in range(6):
            seen.append(card.item_id)
            card = client.skip(card) if place == 2 else client.answer(card, "login")
        server.kill()
        server.start()
        assert [client.undo().item_id for _ in seen] == seen[::-1]
        assert client.overview().progress.unlabeled == 30
        with pytest.raises(LabelogError, match="nothing of yours"):
            client.undo()


def test_a_request_sent_twice_is_applied_once(make_project, desk):
    you = desk(make_project())
    you.answer(you.next(), "login")
    answer = ask.Answer(you.next().ticket, ("billing",))
    assert you(answer, "a") == you(answer, "a")
    assert you(answer).recorded is None
    assert you(ask.Undo(), "b") == you(ask.Undo(), "b")
    assert you.counts() == (1, 0, 29)


@pytest.mark.parametrize(
    ("labels", "cause"), [(("nope",), "no label 'nope'"), ((), "exactly one"), (("a", "b"), "one")]
)
def test_a_bad_answer_changes_nothing(make_project, desk, labels, cause):
    you = desk(make_project())
    card, before = you.next(), you.state.seq
    with pytest.raises(LabelogError, match=cause):
        you.answer(card, *labels)
    assert (you.state.seq, you.next()) == (before, card)


def test_a_ticket_works_for_its_holder_alone(make_project, desk):
    you = desk(make_project())
    with pytest.raises(LabelogError, match="not dealt to you"):
        you.invite("ana").answer(you.next(), "login")


def test_one_card_in_ten_is_a_blind_test_card_from_the_reserve(make_project, desk):
    you, tests = desk(make_project(400)), []
    card = you.next()
    for _ in range(100):
        assert card.test == you.service.dealer.draws.reserved[int(card.item_id) - 1]
        assert card.test != bool(card.recommendations)
        tests.append(card.test)
        card = you.answer(card, "login")
    assert sum(tests) == 10


def test_a_corrected_test_answer_stays_blind_and_stays_a_test(make_project, desk):
    you = desk(make_project(100))
    test = next(card for card in you.finish(lambda card: "login") if card.test)
    again = you(ask.GetCard(test.item_id))
    assert (again.current, again.recommendations) == (("login",), ())
    you.answer(again, "billing")
    assert you.state.questions[0].settled(int(test.item_id) - 1).test


def test_a_duplicate_is_asked_once_and_exported_twice(make_project, desk, exported):
    project = make_project(["same", "other", "same"])
    assert len(desk(project).finish(lambda card: "login")) == 2
    assert [row["id"] for row in exported(project)] == ["1", "2", "3"]


def test_answers_follow_their_label_and_undo_brings_it_back(make_project, desk, exported):
    project = make_project(["a", "b", "c"])
    you = desk(project)
    for item, label in zip("123", ("billing", "shipping", "login"), strict=True):
        you.label(item, label)
    steps = [["billing", "shipping", "login"]]
    for change, after in [
        (("rename", "billing", "money"), ["money", "shipping", "login"]),
        (("merge", "shipping", "money"), ["money", "money", "login"]),
        (("merge", "money", "login"), ["login"] * 3),
        (("retire", "login"), []),
    ]:
        you(ask.ChangeLabel(*change))
        assert [row["label"] for row in exported(project)] == after
        steps.append(after)
    assert you.counts() == (0, 0, 3)
    for before in steps[-2::-1]:
        you(ask.Undo())
        assert [row["label"] for row in exported(project)] == before


def test_a_card_from_before_a_rename_can_still_be_answered(make_project, desk):
    you = desk(make_project())
    card = you.next()
    you(ask.ChangeLabel("rename", "login", "access"))
    assert you(ask.Answer(card.ticket, ("login",))).recorded.labels == ("access",)


def test_labels_keep_their_digits_when_another_goes(make_project, desk):
    you = desk(make_project())
    you(ask.ChangeLabel("merge", "shipping", "billing"))
    you(ask.AddLabels(("other",)))
    digits = {each.name: each.digit for each in you(ask.GetOverview()).questions[0].labels}
    assert digits == {"billing": 1, "login": 3, "other": 4}


def test_labels_that_differ_in_case_are_one(make_project, desk):
    with pytest.raises(LabelogError, match="no new label"):
        desk(make_project())(ask.AddLabels((" Login ",)))


@pytest.fixture
def dialogues(tmp_path, cli, write_csv):
    rows = [("Hi there. I lost my card.", "d1"), ("Which one?", "d1"), ("Nice day. Yes.", "d2")]
    (tmp_path / "q.toml").write_text(
        '[[question]]\nname = "intent"\nlabels = ["talk/greet", "talk/chat", "help/card"]\n'
        '[[question]]\nname = "tags"\nlabels = ["a", "b"]\nmulti_label = true\n'
        '[[question]]\nname = "polarity"\nlabels = ["up", "down"]\nper = "turn"\n'
    )
    file = write_csv(rows, header=("text", "dialogue"))
    flags = ("--questions", tmp_path / "q.toml", "--split-sentences", "--encoder", "none")
    cli("init", tmp_path / "d.labelog", file, *flags)
    return tmp_path / "d.labelog"


def test_questions_come_in_turn_and_a_turns_question_once(dialogues, desk, exported):
    you, cards = desk(dialogues), []
    answers = {"intent": ("talk",), "tags": (), "polarity": ("up",)}
    while card := you.next():
        cards.append(card)
        you.answer(card, *answers[card.question])
    assert [card.question for card in cards[:3]] == ["intent", "tags", "polarity"]
    turns = sorted(card.text for card in cards if card.question == "polarity")
    assert turns == ["Hi there. I lost my card.", "Nice day. Yes.", "Which one?"]
    assert {c.context for c in cards if c.text == "Which one?"} == {("Hi there. I lost my card.",)}
    rows = exported(dialogues)
    assert [(x["intent"], x["tags"], x["polarity"]) for x in rows] == [("talk", [], "up")] * 5


def test_none_of_these_differs_from_a_skip(dialogues, desk):
    you = desk(dialogues)
    tags = you.state.question("tags")
    first, second = (you.service.writer.items[row].id for row in (0, 1))
    you.label(first, question="tags")
    you.skip(you(ask.GetCard(second, "tags")))
    assert tags.mask()[:3].tolist() == [0, -2, -1]


def test_retiring_a_label_does_not_bring_back_the_answer_it_corrected(make_project, desk):
    admin = desk(make_project(["only"]))
    admin.label("1", "login")
    admin.label("1", "billing")
    admin(ask.ChangeLabel("retire", "billing"))
    assert admin.counts() == (0, 0, 1) and admin.next().text == "only"


def test_a_retired_labels_answers_come_back_by_undo_and_never_by_its_name(make_project, desk):
    admin = desk(make_project(["only"]))
    admin.label("1", "login")
    admin(ask.ChangeLabel("merge", "login", "billing"))
    admin(ask.ChangeLabel("retire", "billing"))
    admin(ask.AddLabels(("billing",)))
    assert admin.counts() == (0, 0, 1)
    admin(ask.Undo())
    admin(ask.Undo())
    assert admin.counts() == (1, 0, 0)


def test_undo_takes_back_a_new_label_and_not_the_answer_before_it(make_project, desk):
    admin = desk(make_project(["only"]))
    admin.label("1", "login")
    admin(ask.AddLabels(("tpyo",)))
    assert admin(ask.Undo()).undone.summary == "added tpyo"
    assert admin.counts() == (1, 0, 0)
    assert len(admin(ask.GetOverview()).questions[0].labels) == 3


def test_undo_says_when_someone_elses_later_change_stands(make_project, desk):
    admin = desk(make_project(["only"]))
    admin(ask.ChangeLabel("rename", "login", "access"))
    admin.invite("ana")(ask.ChangeLabel("rename", "access", "account"))
    assert "a later change to it stands" in admin(ask.Undo()).undone.summary
