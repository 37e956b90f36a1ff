import json

import pytest

from labelog.server.fitting.takeaway import FinalModels
from labelog.store.reader import Reader


@pytest.fixture
def init(tmp_path, cli, write_csv):
    def make(rows, header, *flags, code=0):
        file, project = write_csv(rows, header=header), tmp_path / "p.labelog"
        return cli("init", project, file, "--encoder", "none", *flags, code=code).stderr

    return make


@pytest.fixture
def project(tmp_path):
    return tmp_path / "p.labelog"


def status(cli, project):
    return json.loads(cli("status", project, "--json").stdout)


@pytest.mark.parametrize("served", [False, True])
def test_only_what_is_new_in_a_file_is_added(init, project, cli, write_csv, serve, served):
    rows = [("a", "x"), ("b", ""), ("a", "x")]
    assert "3 items · 1 duplicate" in init(rows, ("text", "label"))
    if served:
        serve(project)
    assert "Added 0 items" in cli("add", project, write_csv(rows, header=("text", "label"))).stderr
    grown = write_csv([("new", "y"), *rows, ("a", "")], header=("text", "label"))
    assert "Would add 2 items" in cli("add", project, grown, "--dry-run").stderr
    assert status(cli, project)["items"] == 3
    assert "New labels: y" in cli("add", project, grown).stderr
    assert [status(cli, project)[key] for key in ("items", "labeled")] == [5, 4]
    cli("verify", project)


def test_a_known_id_with_another_text_is_reported_and_kept(init, project, cli, write_csv, exported):
    init([("007", "a"), ("7", "b")], ("id", "text"))
    other = write_csv([("7", "changed"), ("8", "c")], "other.csv", ("id", "text"))
    assert "known id and a different text ('7')" in cli("add", project, other).stderr
    assert [(x["id"], x["text"]) for x in exported(project, "--all")] == [
        ("007", "a"),
        ("7", "b"),
        ("8", "c"),
    ]


def test_a_fault_far_down_leaves_nothing_behind(init, project, cli, write_csv):
    init(["first"], ("text",))
    rows = [(f"n{number}", f"text {number}") for number in range(25_000)] + [("n0", "again")]
    refusal = cli("add", project, write_csv(rows, "big.csv", ("id", "text")), code=1).stderr
    assert "'n0' stands for two different items" in refusal
    with Reader(project) as reader:
        assert reader.db.table("item_rows").count == reader.state().size == 1


@pytest.mark.parametrize(
    ("rows", "header", "flags", "cause"),
    [
        ([], ("text",), (), "items.csv"),
        ([("a", "x")], ("text", "label"), ("--labels", "y,z"), "not among those that you listed"),
        ([("a", "x")], ("text", "label"), ("--text-column", "body"), "body"),
        (["a"], ("text",), ("--model", "nope"), "no model 'nope'"),
    ],
)
def test_bad_input_gets_one_sentence_and_no_project(init, tmp_path, rows, header, flags, cause):
    (line,) = init(rows, header, *flags, code=1).splitlines()
    assert cause in line
    assert [each.name for each in tmp_path.iterdir()] == ["items.csv"]


def test_init_and_export_overwrite_nothing_precious(init, project, cli, tmp_path):
    init([("a", "x")], ("text", "label"))
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert "never overwritten" in init([("a", "x")], ("text", "label"), code=1)
    for target in before:
        cli("export", project, target, "--format", "csv", code=1)
        cli("train", project, "--out", target, code=1)
        cli("report", project, target, code=1)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before
    assert "not a labelog project" in cli("status", tmp_path / "items.csv", code=1).stderr


def test_ignored_labels_give_the_label_set_alone_also_later(init, project, cli, tmp_path, exported):
    init([("a", "x"), ("b", "y")], ("text", "label"), "--ignore-labels")
    cli("add", project, tmp_path / "items.csv")
    assert status(cli, project)["questions"]["label"]["labels"] == {"x": 0, "y": 0}
    assert [row["label"] for row in exported(project, "--all")] == [None, None]
    cli("add", project, tmp_path / "items.csv", "--import-labels")
    assert [row["label"] for row in exported(project)] == ["x", "y"]


def test_duplicates_keep_imported_answers_that_differ(init, project, exported):
    init([("a", ""), ("a", "x"), ("a", "y"), ("a", "")], ("text", "label"))
    assert [row["label"] for row in exported(project)] == ["x", "x", "y", "x"]


def test_a_label_in_another_case_joins_the_known_one(init, project, cli, write_csv, exported):
    init([("a", "Refund")], ("text", "label"))
    more = write_csv([("b", " refund")], "more.csv", ("text", "label"))
    assert "'refund' was taken as 'Refund'" in cli("add", project, more).stderr
    assert {row["label"] for row in exported(project)} == {"Refund"}


@pytest.mark.parametrize(
    ("blank", "flags", "scored"), [(0, (), True), (1, (), False), (1, ("--random-sample",), True)]
)
def test_imported_answers_are_scored_only_if_a_fair_sample(
    init, project, cli, messages, blank, flags, scored
):
    init([*messages(200).items(), *[("no answer", "")] * blank], ("text", "label"), *flags)
    assert (status(cli, project)["questions"]["label"]["test_items"] > 5) == scored


def test_a_dialogue_falls_on_one_side_of_the_test_split(init, project):
    rows = [
        (f"turn {turn} of {talk}", talk, "xy"[turn % 2]) for talk in range(80) for turn in range(4)
    ]
    init(rows, ("text", "dialogue", "label"))
    with Reader(project) as reader:
        settling = reader.state().questions[0].settling()
    tested = settling["row"][settling["test"]]
    assert len(tested) == 4 * len(set(tested // 4)) > 0


def test_filled_rows_are_the_models_and_never_come_back_as_answers(
    init, project, cli, messages, exported, tmp_path
):
    truth = messages(90)
    init([(text, truth[text] * (at < 45)) for at, text in enumerate(truth)], ("text", "label"))
    rows = exported(project, "--fill", 0)
    assert [row["label_source"] for row in rows] == ["import"] * 45 + ["model"] * 45
    assert {row["text"]: row["label"] for row in rows} == truth
    cli("export", project, tmp_path / "filled.csv", "--fill", 0)
    cli("add", project, tmp_path / "filled.csv")
    cli("init", tmp_path / "again.labelog", tmp_path / "filled.csv", "--encoder", "none")
    assert (
        status(cli, project)["labeled"] == status(cli, tmp_path / "again.labelog")["labeled"] == 45
    )


def test_rare_labels_fold_into_their_parent(init, project, cli, exported, tmp_path):
    labels = ["a/x"] * 20 + ["b/y"] * 20 + ["a/rare"]
    init([(f"{label} {at}", label) for at, label in enumerate(labels)], ("text", "label"))
    assert exported(project, "--fold-under", 0.05)[-1]["label"] == "a"
    card = cli("train", project, "--out", tmp_path / "m", "--fold-under", 0.05, "--json").stdout
    assert json.loads(card)["questions"]["label"]["labels"] == ["a", "a/x", "b/y"]


def test_a_shared_greeting_leaks_no_dialogue_into_training(init, project, desk, tmp_path):
    (tmp_path / "q.toml").write_text('[[question]]\nname="label"\nlabels=["x"]\nper="dialogue"')
    rows = [(text, talk) for talk in range(40) for text in ("Hello", f"about {talk}")]
    init(rows, ("text", "dialogue"), "--questions", tmp_path / "q.toml", "--test-share", 0.4)
    admin = desk(project)
    admin.finish(lambda card: "x")
    whole = FinalModels(admin.service.writer, admin.state)
    dataset = whole.dataset(admin.state.questions[0], scored=True)
    tested = set(dataset.get_test_indices() // 2)
    assert len(tested) > 5 and not tested & set(dataset.get_train_indices() // 2)


def test_a_grown_file_of_turns_adds_only_its_new_sentences(init, project, cli, write_csv):
    init(["One. Two.", "Three."], ("text",), "--split-sentences")
    grown = write_csv(["Zero.", "One. Two.", "Three."])
    assert "Added 1 item" in cli("add", project, grown).stderr


def test_none_of_these_is_an_answer_that_a_duplicate_does_not_overrule(init, project, exported):
    init([("a", ""), ("a", "x|y")], ("text", "label"), "--empty-is-none")
    assert [row["label"] for row in exported(project)] == [[], ["x", "y"]]


def test_votes_with_no_ids_meet_on_their_text(init, project, cli):
    votes = [(text, who, "x") for text in "ab" for who in ("ana", "ben")]
    init(votes, ("text", "who", "label"), "--annotator-column", "who")
    assert json.loads(cli("agreement", project, "--json").stdout)["items"] == 2


def test_no_imported_answer_is_replaced_in_silence(init, project, cli, write_csv):
    header = ("id", "text", "label")
    assert "two different answers" in init([("1", "a", "x"), ("1", "a", "y")], header, code=1)
    init([("1", "a", "x")], header)
    changed = write_csv([("1", "a", "y")], header=header)
    assert "1 of them in place of earlier ones" in cli("add", project, changed).stderr


def test_files_that_were_read_differently_are_added_apart(init, project, cli, write_csv, tmp_path):
    init([("a", "x")], ("text", "label"), "--ignore-labels")
    other = write_csv([("b", "y")], "other.csv", ("text", "label"))
    assert "one at a time" in cli("add", project, other, tmp_path / "items.csv", code=1).stderr


def test_an_imported_skip_is_offered_last(tmp_path, project, cli, desk):
    tasks = [{"text": "a", "answer": "ignore"}, {"text": "b", "answer": "accept", "accept": ["x"]}]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    cli("init", project, tmp_path / "t.jsonl", "--encoder", "none", "--format", "prodigy")
    admin = desk(project)
    assert admin.counts() == (1, 1, 0)
    assert [card.text for card in admin.finish(lambda card: "x")] == ["a"]


def test_a_file_name_need_not_be_unicode(project, cli, write_csv):
    file = write_csv(["a"], "caf\udce9.csv")
    cli("init", project, file, "--encoder", "none")
    assert "Added 0 items" in cli("add", project, file).stderr
    assert "can't be written" in cli("team", "invite", project, "\udce9", code=1).stderr


def test_a_goal_is_set_at_creation_and_shares_are_told_by_a_column(init, project, cli, messages):
    rows = [(text, label, "ab"[at % 2]) for at, (text, label) in enumerate(messages(40).items())]
    header = ("text", "label", "shop")
    assert "just one" in init(rows, header, "--accuracy", 0.9, "--recall", 0.9, code=1)
    init(rows, header, "--accuracy", 0.9)
    with Reader(project) as reader:
        assert reader.state().finish.goal.target == 0.9
    assert "label by shop:" in cli("status", project, "--by", "shop").stdout
    facts = json.loads(cli("status", project, "--by", "shop", "--json").stdout)
    groups = facts["questions"]["label"]["shares_by"]
    assert sorted((each["value"], each["items"]) for each in groups) == [("a", 20), ("b", 20)]
