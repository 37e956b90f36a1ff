import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

from labelog.client.cli.simulate import simulate
from labelog.errors import LabelogError
from labelog.server.experiments.savings import saving
from labelog.server.learning import encoders
from labelog.server.learning.encoders import text
from labelog.server.learning.metrics.plot import Band

TOPICS = {"[/b]": "sun rain wind", "NA": "goal team match", "007": "loan bank cash"}


def write(path, count, seed=0, several=False):
    random = np.random.default_rng(seed)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for row in range(count):
            labels = random.choice(list(TOPICS), row % 3 if several else 1, replace=False)
            words = [random.choice(TOPICS[label].split()) for label in labels]
            writer.writerow([" ".join([*words, "about", f"item{seed}x{row}"]), "|".join(labels)])
    return path


@pytest.fixture
def train(tmp_path):
    return write(tmp_path / "train.csv", 300)


def run(*arguments, encoder=("--encoder", "none")):
    return CliRunner().invoke(simulate, [*encoder, *map(str, arguments)], catch_exceptions=False)


def rows_of(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def test_a_line_per_iteration_of_each_run_and_the_same_again(train, tmp_path):
    arguments = [train, "--test", write(tmp_path / "test.csv", 50, seed=1), "--budget", 45]
    arguments += ["--batch", 20, "--seed", 3, "--repeats", 2, "--selector", "margin"]
    rows = rows_of(*arguments)
    assert [(row["selector"], row["seed"], row["labels"], row["test_labels"]) for row in rows] == [
        ("margin", seed, labels, 0) for seed in (3, 4) for labels in (20, 40, 45)
    ]
    assert min(rows[-1]["macro_f1"], rows[-1]["accuracy"]) > 0.9
    assert rows_of(*arguments) == rows


def test_without_a_test_file_test_cards_use_up_the_budget(train):
    last = rows_of(train, "--budget", 100, "--batch", 25, "--selector", "random")[-1]
    assert (last["labels"], last["test_labels"]) == (100, 10)


def test_the_test_files_labels_never_reach_the_model(train, tmp_path):
    (test := tmp_path / "test.csv").write_text("text,label\n" + "new words,other\n" * 40)
    rows = rows_of(train, "--test", test, "--budget", 999, "--batch", 100, "--model", "bayes")
    assert (rows[-1]["labels"], rows[-1]["accuracy"]) == (300, 0)


def test_a_file_that_runs_out_is_labeled_to_the_end_with_repeats_asked_once(train):
    train.write_text(train.read_text() + train.read_text().partition("\n")[2] + "no answer,\n")
    result = run(train, "--budget", 999, "--batch", 100, "--model", "bayes")
    assert "ran out after 300 labels" in result.stderr


def test_disputed_items_are_left_out_as_in_a_project(write_csv):
    rows = [(n, f"item {n}", who, "ab"[n % 2]) for n in range(40) for who in ("ann", "bo")]
    rows += [(40, "a tie", "ann", "a"), (40, "a tie", "bo", "b")]
    train = write_csv(rows, header=("id", "text", "annotator", "label"))
    assert rows_of(train, "--budget", 99, "--batch", 99, "--model", "bayes")[-1]["labels"] == 40


def test_a_test_file_may_repeat_ids_and_texts_and_spell_labels_otherwise(write_csv):
    rows = [(n, f"{'red' if n % 2 else 'blue'} {n}", "ab"[n % 2]) for n in range(40)]
    train = write_csv(rows, "train.csv", ("id", "text", "label"))
    test = write_csv([(n, x, y.upper()) for n, x, y in rows[:9]], "t.csv", ("id", "text", "label"))
    output = run(train, "--test", test, "--budget", 40, "--model", "bayes").stdout
    assert "on 9 test items" in output
    assert "1.000" in output
    same = write_csv([row[1:] for row in rows], "same.csv", ("text", "label"))
    assert "on 40 test items" in run(same, "--test", same, "--budget", 9).stdout


def test_several_labels_an_item(tmp_path):
    train = write(tmp_path / "train.csv", 300, several=True)
    rows = rows_of(train, "--budget", 120, "--batch", 40, "--selector", "default")
    assert rows[-1]["micro_f1"] > 0.8


def test_screening_counts_the_positives_and_deals_no_test_cards(train):
    last = rows_of(train, "--budget", 50, "--selector", "relevance=007")[-1]
    assert last["found"] > 30
    assert last["test_labels"] == 0


def test_the_report_compares_with_random_and_draws_an_image(train, tmp_path):
    models, plot = ["--model", "bayes", "--model", "svm"], tmp_path / "curves.svg"
    output = run(train, "--budget", 30, "--selector", "margin", *models, "--plot", plot).stdout
    assert "against random" in output
    assert all(
        "svm, margin" in text and "bayes, random" in text for text in (output, plot.read_text())
    )


def test_a_saving_is_measured_at_the_score_that_both_reach():
    fast, slow = (Band([10, 20, 30], y, y, y) for y in ([0.4, 0.8, 0.9], [0.2, 0.4, 0.6]))
    assert saving(fast, slow) == "saves 15 labels: 0.60 at 15, not 30"
    assert saving(slow, fast) == "costs 15 labels: 0.60 at 30, not 15"


def test_a_plain_classifier_learns_from_the_vectors(train, write_csv):
    own = "--budget", 20, "--model", "sklearn.svm:SVC", "--selector", "margin"
    rows = [(n, n % 2, "ab"[n % 2]) for n in range(100)]
    result = run(write_csv(rows, header=("size", "odd", "label")), *own, "--json", encoder=())
    assert json.loads(result.stdout.splitlines()[-1])["accuracy"] == 1
    assert "too few test items" in result.stderr
    with pytest.raises(LabelogError, match="no vectors"):
        run(train, *own)


def test_each_text_is_encoded_once_for_all_runs(train, monkeypatch):
    def encode(contents):
        seen.extend(content.text for content in contents)
        return np.array([[len(content.text), 1] for content in contents], dtype="f4")

    seen = []
    monkeypatch.setattr(text, "load", lambda spec, *_: SimpleNamespace(spec=spec, encode=encode))
    run(train, "--budget", 20, "--repeats", 2, encoder=())
    items = [each for each in seen if "about item" in each]
    assert 300 == len(set(items)) <= len(items) < 305


def test_words_serve_where_the_default_encoder_cannot_be_had(train, monkeypatch):
    def refuse(*arguments):
        raise LabelogError("No network.")

    monkeypatch.setattr(encoders, "load_encoder", refuse)
    assert "word features" in run(train, "--budget", 10, encoder=()).stderr
    with pytest.raises(LabelogError, match="No network"):
        run(train, "--budget", 10, encoder=("--encoder", "some/encoder"))


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        ("text\na b\nc d\n", [], "no labeled items"),
        ("text,label\na b,x\n", ["--test-share", 0.001], "--test"),
        ("text,p,q\na b,x,y\n", ["--label-column", "p", "--label-column", "q"], "2 questions"),
        ("text,label\na b,x\n", ["--selector", "relevance=y"], "no label 'y'"),
        ("", ["--selector", "best"], "no selector 'best'"),
        ("", ["--plot", "curves.txt"], ".png"),
        ("", ["--plot", "missing/curves.png"], "no folder"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, arguments, cause):
    (path := tmp_path / "in.csv").write_text(content)
    with pytest.raises(LabelogError, match=cause):
        run(path, "--budget", 10, *arguments)


@pytest.mark.parametrize("several", [False, True])
def test_a_run_ends_at_its_goal_of_accuracy(tmp_path, several):
    file = write(tmp_path / "train.csv", 400, several=several)
    (row,) = rows_of(file, "--accuracy", 0.9, "--seed", 2)
    assert (row["selector"], row["seed"], row["met"]) == ("default", 2, True)
    assert 0 < row["check_answers"] < row["answers"] < 200 and row["true_accuracy"] >= 0.9


def test_a_run_ends_at_its_goal_of_recall(train):
    (row,) = rows_of(train, "--recall", 0.8, "--selector", "relevance=NA")
    assert row["met"] and row["answers"] < 200 and row["true_recall"] >= 0.8


def test_a_budget_can_run_out_before_the_goal(train):
    printed = run(train, "--accuracy", 0.99, "--budget", 20).stdout
    assert "20 of 300" in printed and "not met" in printed


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "give --budget"),
        (["--accuracy", 95], "such as 0.95"),
        (["--accuracy", 0.9, "--recall", 0.9], "one goal"),
        (["--recall", 0.9, "--selector", "random"], "use relevance"),
        (["--accuracy", 0.9, "--plot", "curves.png"], "drop --test and --plot"),
    ],
)
def test_a_goal_that_cannot_be_simulated_is_refused(train, arguments, remedy):
    with pytest.raises(LabelogError, match=remedy):
        run(train, *arguments)
