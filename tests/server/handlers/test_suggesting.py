import json
import random

import pytest

import labelog
from labelog import LabelogError
from labelog.server.protocol import requests as ask
from labelog.server.protocol.explore_requests import Instruct, Pin
from labelog.server.protocol.suggestion_requests import (
    AddSuggestions,
    GetPromptMaterial,
    PlanSuggestions,
    WithdrawSuggestions,
)


def suggest(admin, labels, source="llm", confidences=None):
    return admin(AddSuggestions.of(source, labels, confidences or {}, None))


def prompts(admin, **options):
    plan = admin(PlanSuggestions("llm", **options))
    return {x.item_id: admin(GetPromptMaterial(x.item_id, x.similar)) for x in plan.items}


def test_a_label_that_the_project_lacks_is_reported_and_not_added(make_project, desk):
    admin = desk(make_project())
    outcome = suggest(admin, {1: "Billing", 2: "spam", 3: "spam"})
    assert outcome.count == 1 and "'spam' (2)" in outcome.message
    assert len(admin(ask.GetOverview()).questions[0].labels) == 3
    assert admin(ask.GetCard("1")).suggestions[0].labels == ("billing",)
    assert admin.counts() == (0, 0, 30)


def test_a_faulty_request_adds_nothing(make_project, desk):
    admin = desk(make_project())
    for labels, confidences, message in [
        ({1: "login", 99: "login"}, {}, "No item"),
        ({1: "login", 2: []}, {}, "exactly one"),
        ({1: "login"}, {1: 80}, "0 to 1"),
    ]:
        with pytest.raises(LabelogError, match=message):
            suggest(admin, labels, confidences=confidences)
    with pytest.raises(LabelogError, match="no suggestions from 'llm'"):
        admin(WithdrawSuggestions("llm"))


def test_iterations_replay_through_merges_and_withdrawals(
    make_project, messages, desk, retrain, cli
):
    project, truth = make_project(60), dict(enumerate(messages(60).values(), 1))
    admin = desk(project)
    suggest(admin, truth)
    suggest(admin, {1: "login"}, "other")
    retrain(admin)
    card = admin.next()
    assert card.recommendations[0].label == truth[int(card.item_id)]
    admin.answer(card, "login")
    for change in [
        ask.ChangeLabel("merge", "login", "billing"),
        ask.ChangeLabel("retire", "shipping"),
        ask.AddLabels(("new",)),
        WithdrawSuggestions("llm"),
        ask.Undo(),
    ]:
        admin(change)
        last = retrain(admin)
    with labelog.open(project) as opened:
        assert all(opened.at(iteration=n).rebuild().matches for n in range(1, last + 1))


@pytest.mark.parametrize("kind", ["default", "logistic"])
def test_the_model_file_learns_from_suggestions(make_project, messages, desk, cli, tmp_path, kind):
    project = make_project(150, "--model", kind, labels="0,1,2")
    numbers = {"billing": "0", "shipping": "1", "login": "2"}
    truth = {item: numbers[x] for item, x in enumerate(messages(150).values(), 1)}
    admin = desk(project)
    admin.label("1", truth[1])
    suggest(admin, truth)
    cli("train", project, "--out", tmp_path / "taught.model")
    model, new = labelog.load_model(tmp_path / "taught.model"), messages(20, seed=1)
    assert model.card["questions"]["label"]["answers"] == 1
    assert [x["label"].labels for x in model.answer([*new])] == [
        (numbers[x],) for x in new.values()
    ]


def test_prompts_hold_no_test_answer_and_nothing_masked_or_redacted(make_project, messages, desk):
    truth = {
        f"{text} ana@example.org {'x' * n}": x for n, (text, x) in enumerate(messages(60).items())
    }
    admin = desk(make_project(list(truth), "--mask", "patterns", "--test-share", 0.3))
    cards = admin.finish(lambda card: truth[card.text])
    tests = {card.item_id for card in cards if card.test}
    planned = admin(PlanSuggestions("llm")).items
    assert tests and not tests & {item for each in planned for item in each.similar}
    assert admin(GetPromptMaterial("1", tuple(tests))).examples == ()

    erased = planned[0].similar[0]
    admin(ask.Redact(erased, preview=False))
    assert admin(GetPromptMaterial(erased)) is None
    assert len(admin(GetPromptMaterial(planned[0].item_id, planned[0].similar)).examples) == 7
    found, labels = prompts(admin), list(truth.values())
    assert len(found) == 59 and "example.org" not in repr(found)
    for item, material in found.items():
        assert material.item.text not in [each.text for each in material.examples]
        assert material.examples[-1].labels == (labels[int(item) - 1],)


def test_a_dialogue_is_one_prompt_with_several_labels(tmp_path, write_csv, cli, desk, retrain):
    rows = [(text, talk) for talk in range(12) for text in ("hello", f"problem {talk}")]
    questions = tmp_path / "questions.toml"
    asked = {"name": "tags", "labels": ["a", "b"], "per": "dialogue", "multi_label": True}
    questions.write_text(
        "[[question]]" + "".join(f"\n{k} = {json.dumps(v)}" for k, v in asked.items())
    )
    flags = ("--dialogue-column", "talk", "--encoder", "none", "--questions", questions)
    cli("init", tmp_path / "talks.labelog", write_csv(rows, header=("text", "talk")), *flags)
    admin = desk(tmp_path / "talks.labelog")
    assert prompts(admin)["3"].item.text == "hello\nproblem 1"
    suggest(admin, {2: ["a", "b"], 3: []})
    retrain(admin)
    assert len(prompts(admin)) == 10
    chosen = prompts(admin, count=4, selective=True)
    assert len(chosen) == 4 and not {"1", "3"} & chosen.keys()


def test_a_trial_on_the_test_items_scores_the_source_and_leaves_the_projects_score(
    make_project, desk
):
    pick = random.Random(0)
    truth = {str(item): pick.choice(["billing", "login"]) for item in range(1, 601)}
    admin = desk(make_project([f"case {item}" for item in truth], "--test-share", 0.5))
    card, tests = admin.next(), []
    while len(tests) < 40:
        tests += [card.item_id] * card.test
        card = admin.answer(card, truth[card.item_id])
    assert len(set(prompts(admin, count=50, selective=True)) & set(tests)) == 15
    suggest(admin, {item: truth[item] for item in tests})
    scores = admin(ask.GetScores())
    assert scores.sources[0].score.measures["accuracy"].value == 1
    assert scores.score.measures["accuracy"].value < 0.75


def test_the_guidelines_are_in_the_prompt(make_project, messages, desk):
    admin = desk(make_project(30, "--test-share", 0))
    admin(Instruct("Go by what the customer wants."))
    admin(Pin("2", "billing", "counter-example"))
    material = admin(GetPromptMaterial("1"))
    assert material.instructions == "Go by what the customer wants."
    assert [x.text for x in material.labels[0].counter_examples] == [list(messages(30))[1]]
    assert admin(GetPromptMaterial("2")).labels[0].counter_examples == ()
