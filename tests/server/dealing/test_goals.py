import json
import random

import numpy as np
import pytest

from labelog.errors import LabelogError
from labelog.server.dealing.checking import Checking
from labelog.server.finishing.doubts import LEVELS
from labelog.server.fitting.freezing import freeze
from labelog.server.protocol import requests as ask
from labelog.server.views.label_shares import ShareCounter
from labelog.store import events
from labelog.store.naming import find_label


def work(person, truth, retrain, until=lambda: False, skip=lambda card: False):
    """Answers until no card is left, with a retrain every few cards."""
    cards = []
    while not until() and (card := person.next()):
        cards.append(card)
        person.skip(card) if skip(card) else person.answer(card, *truth(card))
        if len(cards) % 10 == 0:
            retrain(person)
    return cards


@pytest.fixture
def finished(make_project, messages, desk, retrain):
    truth, project = messages(800), make_project(800)
    admin = desk(project)
    admin(ask.SetGoal(0.95))
    return admin, truth, project, work(admin, lambda card: [truth[card.text]], retrain)


def goal(person):
    return person(ask.GetOverview()).goal


def test_a_goal_is_met_on_blind_cards_and_the_model_labels_the_rest(
    finished, cli, exported, tmp_path
):
    admin, truth, project, cards = finished
    checked = [card for card in cards if "labels for the rest" in card.reason]
    assert goal(admin).met and 30 < len(checked) < len(cards) < 200
    assert all(card.test and not card.recommendations for card in checked)
    rows = exported(project)
    assert len(rows) == 800 and sum(row["label"] == truth[row["text"]] for row in rows) >= 760
    assert sum(row["label_source"] == "model" for row in rows) == 800 - len(cards)
    status = json.loads(cli("status", project, "--json").stdout)
    assert (status["labeled"], status["goal"]["met"], status["goal"]["target"]) == (
        len(cards),
        True,
        0.95,
    )
    assert status["questions"]["label"]["test_items"] < len(cards) / 5
    cli("verify", project, "--models")
    cli("report", project, tmp_path / "report.html")
    assert "With 95% confidence, at least 95% of the 800" in (tmp_path / "report.html").read_text()


def test_undo_takes_back_the_models_labels_and_the_goal(finished, exported):
    admin, _, project, cards = finished
    assert admin(ask.Undo()).card and goal(admin) is None
    assert len(exported(project)) == len(cards)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (ask.AddTexts(("something new",)), "items were added"),
        (ask.ChangeLabel("merge", "login", "billing"), "the labels changed"),
        (ask.Revert(by="owner", preview=False), "answers were reverted"),
    ],
)
def test_what_voids_a_guarantee_says_so_and_the_work_resumes(finished, exported, change, cause):
    admin, _, project, _ = finished
    admin(ask.ChangeLabel("rename", "shipping", "delivery"))
    assert goal(admin).met
    admin(change)
    assert not goal(admin).met and cause in goal(admin).warning and admin.next()
    assert "model" not in {row["label_source"] for row in exported(project)}


def test_correcting_drawn_answers_reopens_the_check(finished, cli):
    admin, truth, project, cards = finished
    for card in (card for card in cards if "for the rest" in card.reason):
        admin.label(card.item_id, "login" if truth[card.text] != "login" else "billing")
    assert goal(admin).phase == "checking"
    cli("verify", project)


def test_a_guarantee_that_the_draws_do_not_support_fails_to_verify(
    make_project, messages, desk, retrain, cli
):
    truth, project = messages(800), make_project(800)
    admin = desk(project)
    admin(ask.SetGoal(0.95))
    work(admin, lambda card: [truth[card.text]], retrain, lambda: admin.state.finish.check)
    admin.service.writer.append("labelog", events.GoalMet(b"", 0, 0, 1.0, (100, 0, 700, 0)))
    assert "does not follow from its draws" in cli("verify", project, code=1).stderr


def test_labels_given_in_bulk_are_checked_like_the_models(
    make_project, messages, desk, retrain, exported
):
    truth, project = messages(400), make_project(400)
    admin = desk(project)
    admin(ask.Bulk(tuple(map(str, range(1, 101))), ("login",), preview=False))
    admin(ask.SetGoal(0.95))
    work(admin, lambda card: [truth[card.text]], retrain)
    assert goal(admin).met
    assert sum(row["label"] == truth[row["text"]] for row in exported(project)) >= 380


def test_skips_count_against_the_goal(make_project, messages, desk, retrain):
    truth, admin = messages(200), desk(make_project(200))
    admin(ask.SetGoal(0.95))
    work(
        admin,
        lambda card: [truth[card.text]],
        retrain,
        skip=lambda card: "login" in truth[card.text],
    )
    assert not goal(admin).met and "count as errors" in goal(admin).warning


def test_a_team_finishes_several_questions_with_duplicates(
    tmp_path, cli, write_csv, messages, desk, retrain, exported
):
    truth, project = messages(500), tmp_path / "team.labelog"
    (questions := tmp_path / "questions.toml").write_text(
        """
        [[question]]
        name = "topic"
        labels = ["billing", "shipping", "login"]
        [[question]]
        name = "tags"
        labels = ["money", "account"]
        multi_label = true
        """
    )
    file = write_csv([*truth, *list(truth)[:100]])
    cli("init", project, file, "--questions", questions, "--encoder", "none")
    tags = {"billing": ["money", "account"], "login": ["account"], "shipping": []}
    admin = desk(project)
    team, pick = [admin, admin.invite("guest")], random.Random(0)
    admin(ask.SetGoal(0.9))
    for step in range(1000):
        if card := (person := pick.choice(team)).next():
            topic = truth[card.text]
            person.answer(card, *([topic] if card.question == "topic" else tags[topic]))
        if step % 20 == 0:
            retrain(admin)
        if admin.state.finish.met:
            break
    rows = exported(project)
    right = [(row["topic"], row["tags"]) == (x := truth[row["text"]], tags[x]) for row in rows]
    assert step < 500 and len(rows) == 600 and sum(right) >= 540
    cli("verify", project)


def test_screening_stops_at_its_recall(make_project, messages, desk, retrain, exported):
    made = messages(1500).items()
    truth = {
        x: "included" if y == "login" else "excluded"
        for n, (x, y) in enumerate(made)
        if y != "login" or n % 4 == 0
    }
    project = make_project(list(truth), labels="included,excluded")
    admin = desk(project)
    admin(ask.SetGoal(0.9, "recall"))
    cards = work(admin, lambda card: [truth[card.text]], retrain)
    found = admin(ask.GetOverview()).questions[0].screening
    assert goal(admin).met and len(cards) < 0.75 * len(truth)
    assert (found.label, found.read) == ("included", len(cards))
    assert found.found >= 0.9 * list(truth.values()).count("included")
    assert admin(ask.GetChart()).points[-1].value == found.found
    assert {x["label"] for x in exported(project) if x["label_source"] == "model"} == {"excluded"}


def test_test_cards_come_when_asked_for(make_project, messages, desk):
    truth, admin = messages(300), desk(make_project(300))
    card, marks = admin(ask.DealTests(12)).card, []
    for _ in range(20):
        marks.append(card.test)
        card = admin.answer(card, truth[card.text])
    assert marks == [True] * 12 + [False] * 8


def test_test_cards_come_after_the_goal_and_leave_it_met(finished, cli, exported, retrain):
    admin, truth, project, before = finished
    admin.skip(admin(ask.DealTests(6)).card)
    cards = work(admin, lambda card: [truth[card.text]], retrain)
    assert 5 <= len(cards) <= 6 and all(card.test for card in cards) and goal(admin).met
    by_model = sum(row["label_source"] == "model" for row in exported(project))
    assert by_model == 800 - len(before) - len(cards)
    assert f"the other {by_model}." in goal(admin).sentence
    cli("verify", project)


def test_shares_cover_the_truth_also_by_a_side_column(
    tmp_path, cli, write_csv, messages, desk, retrain
):
    truth, project = messages(900), tmp_path / "shares.labelog"
    rows = [
        (text, "north" if y == "login" or n % 2 else "south")
        for n, (text, y) in enumerate(truth.items())
    ]
    file = write_csv(rows, header=("text", "region"))
    cli("init", project, file, "--labels", "billing,shipping,login", "--encoder", "none")
    admin = desk(project)
    admin(ask.DealTests(40))
    work(admin, lambda card: [truth[card.text]], retrain, lambda: admin.state.cards == 100)
    assert 0.85 < admin(ask.GetOverview()).questions[0].estimate <= 1
    for shares in admin(ask.GetShares("region")):
        labels = [truth[text] for text, region in rows if shares.value in (None, region)]
        assert shares.items == len(labels)
        for each in shares.shares:
            assert each.share.low <= labels.count(each.label) / len(labels) <= each.share.high
            assert each.share.high - each.share.low < 0.25
    with pytest.raises(LabelogError, match="choose among region"):
        admin(ask.GetShares("country"))


def test_frozen_labels_that_are_not_the_models_fail_to_rebuild(
    make_project, messages, desk, retrain, cli
):
    truth, project = messages(300), make_project(300)
    admin = desk(project)
    work(admin, lambda card: [truth[card.text]], retrain, lambda: admin.state.cards == 10)
    admin(ask.SetGoal(0.95))
    guessed = freeze(admin.state, lambda _, rows: np.eye(3)[rows % 3], (1.0,) * LEVELS, None)
    admin.service.writer.append("labelog", guessed)
    assert "not those of iteration 1" in cli("verify", project, "--models", code=1).stderr


def test_labels_given_in_bulk_are_neither_answers_nor_finds(make_project, desk):
    admin = desk(make_project(100))
    admin(ask.Bulk(tuple(map(str, range(1, 101))), ("login",), preview=False))
    admin(ask.SetGoal(0.9, "recall"))
    login = find_label(admin.state.questions[0].labels, "login")
    check = freeze(admin.state, lambda _, rows: np.eye(3)[rows % 3], (1.0,) * LEVELS, login)
    admin.service.writer.append("labelog", check)
    admin.skip(admin.next())
    assert Checking.current(admin.state).counts() == (0, 1, 99, 0)


@pytest.mark.parametrize("overlap", [False, True])
def test_a_teammate_who_left_does_not_hold_up_the_check(
    make_project, messages, desk, retrain, cli, overlap
):
    truth, project = messages(800), make_project(800)
    admin = desk(project)
    guest = admin.invite("guest")
    admin(ask.SetGoal(0.95))
    work(admin, lambda card: [truth[card.text]], retrain, lambda: admin.state.finish.check)
    admin(ask.SetOverlap(0.1, 2)) if overlap else guest.next()
    cards = work(admin, lambda card: [truth[card.text]], retrain)
    assert goal(admin).met and len(cards) < 150
    cli("verify", project)


def test_the_draws_of_a_met_goal_narrow_the_shares(finished):
    admin, truth, _, cards = finished
    (shares,) = admin(ask.GetShares())
    assert shares.drawn == sum("for the rest" in card.reason for card in cards)
    for each in shares.shares:
        assert each.share.low <= list(truth.values()).count(each.label) / 800 <= each.share.high
        assert each.share.high - each.share.low < 0.06


def test_shares_add_up_with_no_model_and_no_draws(make_project, desk):
    state = desk(make_project(30)).state
    shares = ShareCounter(state, state.questions[0]).among().shares
    assert sum(each.share.value for each in shares) == pytest.approx(1, abs=0.001)
