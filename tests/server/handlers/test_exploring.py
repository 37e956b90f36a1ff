import json

import pytest

from labelog import LabelogError
from labelog.server.protocol import explore_requests as ask
from labelog.server.protocol import requests
from labelog.server.protocol.explore_requests import NamedGroup
from labelog.store import snapshots
from labelog.store.reader import Reader


def counts(you):
    return {x.name: x.count for x in you(requests.GetOverview()).questions[0].labels}


def ids(count):
    return tuple(str(number + 1) for number in range(count))


def confirm(you, page, unticked=0):
    tickets = [item.ticket for item in page.items]
    return you(ask.AnswerPage(tuple(tickets[unticked:]), page.labels, tuple(tickets[:unticked])))


def test_groups_are_the_topics_and_the_unnamed_ones_lead(make_project, desk, messages):
    you, truth = desk(make_project(120, labels=None)), list(messages(120).values())
    groups = you(ask.Explore(3)).groups
    topics = [{truth[int(each) - 1] for each in group.item_ids} for group in groups]
    assert sorted(map(len, topics)) == [1, 1, 1] and sum(group.size for group in groups) == 120
    assert all(group.terms and "about" not in group.terms for group in groups)

    you(ask.NameGroups((NamedGroup("first", groups[0].item_ids, groups[0].terms),)))
    (label,) = you(requests.GetOverview()).questions[0].labels
    assert (label.count, label.description) == (0, ", ".join(groups[0].terms))
    assert [group.labels for group in you(ask.Explore(3)).groups] == [(), (), ("first",)]


@pytest.mark.parametrize("texts", [["a"], ["a", "b"], ["?", "!", "日本", "a b", "a  b"]])
def test_a_tiny_pool_can_be_explored(make_project, desk, texts):
    you = desk(make_project(texts))
    for groups in (None, 1, 50):
        found = you(ask.Explore(groups))
        assert sum(group.size for group in found.groups) == found.whole


def test_a_file_is_explored_whole_with_its_duplicates(cli, write_csv, messages):
    file = write_csv([*messages(60), *messages(5)])
    lines = cli("explore", file, "--groups", 3, "--encoder", "none", "--json").stdout.splitlines()
    groups = [json.loads(line) for line in lines]
    assert sorted((x for group in groups for x in group["item_ids"]), key=int) == list(ids(65))
    assert [group["size"] for group in groups] == [len(group["item_ids"]) for group in groups]
    assert [path.name for path in file.parent.iterdir()] == [file.name]


def test_a_page_is_one_action_and_has_no_reserved_or_held_item(make_project, desk):
    you = desk(make_project(60, "--test-share", "0.4"))
    held, reserved = you.invite("ana").next(), you.service.dealer.draws.reserved
    page = you(ask.GetPage(("login",), ids(60)))
    assert len(page.items) == 10 and held.item_id not in [item.item_id for item in page.items]
    assert not any(reserved[int(item.item_id) - 1] for item in page.items)

    assert "8 items on a page" in confirm(you, page, unticked=2).recorded.summary
    (entry,) = you(requests.Blame(page.items[2].item_id))
    assert entry.summary == "login (seen on a page)" and counts(you)["login"] == 8
    you(requests.Undo())
    assert counts(you)["login"] == 0


def test_a_page_takes_no_ticket_of_a_card_and_overwrites_no_newer_answer(make_project, desk):
    you = desk(make_project(12, "--test-share", "0"))
    with pytest.raises(LabelogError, match="not from one page"):
        you(ask.AnswerPage((you.next().ticket,), ("login",)))
    page, ana = you(ask.GetPage(("login",), ids(3))), you.invite("ana")
    ana.label("1", "billing")
    confirm(you, page)
    assert counts(you) == {"billing": 1, "shipping": 0, "login": 2}
    with pytest.raises(LabelogError, match="Only an admin"):
        ana(ask.GetPage(("billing",), ids(3), again=True))


def test_the_models_pages_have_one_label_each(make_project, desk, messages):
    you, truth = desk(make_project(150)), messages(150)
    for number, label in enumerate(list(truth.values())[:30]):
        you.label(str(number + 1), label)
    page = you(ask.GetPage())
    assert page.sure and {truth[item.text] for item in page.items} == set(page.labels)
    confirm(you, page, unticked=1)
    again = you(ask.GetPage(page.labels))
    assert again.items and not {x.item_id for x in again.items} & {x.item_id for x in page.items}


def test_a_split_loses_no_answer_and_can_be_undone(make_project, desk):
    project = make_project(12, "--test-share", "0")
    you = desk(project)
    ana = you.invite("ana")
    for item_id in ids(6):
        (ana if item_id in "14" else you).label(item_id, "billing")
    parts = (NamedGroup("refund", ("1", "2", "3")), NamedGroup("fee", ("4", "5", "6")))
    you(ask.NameGroups(parts, split="billing"))
    assert counts(you)["billing"] == 6
    (split,) = you(ask.GetSplits())
    assert [(x.labels, x.item_ids) for x in split.batches] == [
        ((x.name,), x.item_ids) for x in parts
    ]

    for batch in split.batches:
        confirm(you, you(ask.GetPage(batch.labels, batch.item_ids, again=True)))
    (split,) = you(ask.GetSplits())
    assert split.spent and counts(you)["refund"] == counts(you)["fee"] == 3
    ana.label("7", "fee")
    for _ in range(3):
        you(requests.Undo())
    assert counts(you) == {"billing": 7, "shipping": 0, "login": 0} and not you(ask.GetSplits())
    with Reader(project) as reader:
        assert snapshots.dump(reader.state()) == snapshots.dump(you.state)


def test_the_least_typical_item_of_a_label_comes_first(make_project, desk, messages):
    you, truth = desk(make_project(40, "--test-share", "0")), list(messages(40).values())
    stray = str(truth.index("login") + 1)
    for item_id, label in zip(ids(40), truth, strict=True):
        you.label(item_id, "billing" if item_id == stray else label)
    assert you(ask.GetLabelItems("billing")).items[0].item_id == stray


def test_an_audit_shows_the_wording_that_held(make_project, desk):
    you = desk(make_project(8, "--test-share", "0"))
    you(ask.Instruct("Go by the first sentence."))
    you(requests.ChangeLabel("describe", "billing", "About money"))
    you.label("1", "billing")
    you(ask.Instruct("Go by the last."))
    you(ask.Pin("2", "billing"))
    you(ask.Pin("3", "billing", "counter-example"))
    you(requests.Redact("3", preview=False))
    (entry,) = you(requests.Blame("1"))
    assert entry.wording == {"": "Go by the first sentence.", "billing": "About money"}
    guide = you.invite("ana")(ask.GetGuide())
    assert [x.item_id for x in (*guide.labels[0].examples, *guide.labels[0].counter_examples)] == [
        "2"
    ]
    assert b"Go by the last." in you(requests.GetReport())
    for _ in range(3):
        you(requests.Undo())
    assert you(ask.GetGuide()).instructions == "Go by the first sentence."


def test_a_reserved_item_cannot_be_pinned(make_project, desk):
    you = desk(make_project(20, "--test-share", "0.5"))
    with pytest.raises(LabelogError, match="kept for testing"):
        you(ask.Pin(str(you.service.dealer.draws.reserved.argmax() + 1), "login"))


def test_search_filters_and_keeps_others_answers_from_annotators(cli, write_csv, desk, tmp_path):
    rows = [("red car", "web", "x"), ("red bus", "mail", "y"), ("re: red", "web", "y")]
    file, project = write_csv(rows, header=("text", "via", "secret")), tmp_path / "p.labelog"
    flags = ("--labels", "a,b c", "--show-column", "via", "--text-column", "text")
    cli("init", project, file, *flags, "--encoder", "none")
    you = desk(project)
    ana = you.invite("ana")
    you.label("1", "b c")
    ana.label("2", "b c")

    def found(who, query):
        return "".join(match.item_id for match in who(requests.Search(query)).items)

    queries = ('label:"b c"', "red by:ana", "via:WEB", "secret:y red", "re:")
    assert [found(you, query) for query in queries] == ["12", "2", "13", "23", "3"]
    assert [found(ana, query) for query in queries] == ["2", "2", "13", "", "3"]
    with pytest.raises(LabelogError, match="your own name"):
        found(ana, "by:owner")


def test_a_careless_stretch_is_named_and_reverted(make_project, desk, messages, cli):
    you, truth = desk(make_project(120, "--test-share", "0")), list(messages(120).values())
    for place, label in enumerate(truth):
        careless = ("billing", "shipping", "login")[place % 3]
        you.label(str(place + 1), careless if 50 <= place < 80 else label)
    review = you(requests.Review())
    assert all(match.instead == (truth[int(match.item_id) - 1],) for match in review.items[:10])
    (note,) = review.notes
    assert review.items and note.encode() in you(requests.GetReport())
    you(requests.Revert("owner", preview=False, **requests.Revert.events(note.split()[-1])))
    assert 20 <= you.counts()[2] <= 31 and not you(requests.Review()).notes


def test_a_label_keeps_its_key_up_to_thirty(make_project, desk):
    you = desk(make_project(3, labels=",".join(f"l{n}" for n in range(1, 31))))
    you(requests.ChangeLabel("retire", "l3"))
    you(requests.AddLabels(("new",)))
    you(requests.ChangeLabel("merge", "l1", "l2"))
    keys = {x.name: x.digit for x in you(requests.GetOverview()).questions[0].labels}
    assert keys == {f"l{n}": n for n in range(2, 31) if n != 3} | {"new": 3}


def test_with_several_labels_pages_splits_and_review_keep_the_others(
    cli, write_csv, desk, messages, tmp_path
):
    rows = [(text, f"{label}|all") for text, label in messages(90).items()]
    topic, rows[0] = rows[0][1].split("|")[0], (rows[0][0], "all")
    file = write_csv([*rows[:70], *((text, "") for text, _ in rows[70:])], header=("text", "label"))
    cli("init", tmp_path / "p.labelog", file, "--encoder", "none", "--test-share", "0")
    you = desk(tmp_path / "p.labelog")
    (first, *_) = you(requests.Review()).items
    assert (first.item_id, set(first.instead)) == ("1", {topic, "all"})
    page = you(ask.GetPage())
    assert all(set(page.labels) == set(dict(rows)[x.text].split("|")) for x in page.items)

    you(ask.NameGroups((NamedGroup("some", ids(70)),), split="all"))
    (split,) = you(ask.GetSplits())
    assert {frozenset(batch.labels) - {"some"} for batch in split.batches} == {
        frozenset(labels) for labels in ([], ["billing"], ["shipping"], ["login"])
    }
