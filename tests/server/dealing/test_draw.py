import json
import sqlite3
from collections import Counter
from contextlib import closing

import labelog
from labelog.server.protocol import requests as ask


def answer(person, truth, count):
    cards, card = [], person.next()
    while len(cards) < count:
        cards.append(card)
        card = person.answer(card, truth[card.text])
    return cards


def test_answering_search_results_leaves_the_test_set_uniform(make_project, messages, desk, cli):
    truth, project = messages(900), make_project(900, "--model", "bayes")
    admin = desk(project)
    for number, label in enumerate(truth.values(), 1):
        if label == "billing":
            admin.label(str(number), label)
    answer(admin, truth, 300)
    with labelog.open(project) as opened:
        dataset = opened.at().dataset
        rows = dataset.get_test_indices()
        tested = Counter(dataset.classes[index] for index in dataset.y[rows])
    order = admin.service.dealer.draws.test_order
    assert sorted(order[: len(rows)]) == sorted(rows)
    assert 0.2 < tested["billing"] / len(rows) < 0.5
    with closing(sqlite3.connect(project)) as db:
        assert db.execute("SELECT count(*) FROM answers WHERE test").fetchone() == (len(rows),)
    cli("verify", project)


def test_after_a_revert_test_cards_keep_their_pace(make_project, messages, desk):
    truth, admin = messages(600), desk(make_project(600))
    first = [card.test for card in answer(admin, truth, 200)]
    admin(ask.Revert(by="owner", preview=False))
    assert (admin.state.cards, admin.state.test_cards) == (0, 0)
    assert [card.test for card in answer(admin, truth, 200)] == first


def test_reverted_test_answers_refill_between_other_cards(make_project, messages, desk):
    truth, admin = messages(600), desk(make_project(600))
    answer(admin, truth, 100)
    for entry in admin(ask.GetConversation(100)):
        if entry.test:
            admin(ask.Revert(seq=entry.seq, preview=False))
    marks = "".join("t" if card.test else "." for card in answer(admin, truth, 120))
    assert "tt" not in marks and marks.count("t") == 21


def test_status_never_pairs_an_old_score_with_a_new_count(
    make_project, messages, desk, retrain, cli
):
    truth, project = messages(500), make_project(500, "--test-share", 0.3)
    admin = desk(project)
    answer(admin, truth, 110)
    before = retrain(admin)
    answer(admin, truth, 20)
    status = json.loads(cli("status", project, "--json").stdout)["questions"]["label"]
    assert (status["scored_on"], status["test_items"]) == (33, 39)
    assert "test items: 33" in cli("status", project).stdout
    old, new = admin(ask.Diff(before, retrain(admin))).scores["label"]
    assert old.test_items == new.test_items == 39
    admin(ask.Revert(seq=admin(ask.GetConversation(1))[0].seq, preview=False))
    assert not json.loads(cli("status", project, "--json").stdout)["questions"]["label"]["scores"]
