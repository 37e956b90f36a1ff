import json
import tracemalloc

import numpy as np
import pytest

import labelog
from labelog.server.learning.registry import make_model
from labelog.server.model_file import save_model

HEADER = ("text", "label")
WORDS_ONLY = "--encoder=none"


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def labeled(write_csv, messages):
    return write_csv(messages(100).items(), "labeled.csv", HEADER)


@pytest.fixture
def model(cli, labeled, tmp_path):
    cli("init", tmp_path / "p.labelog", labeled, WORDS_ONLY, "--model=logistic")
    cli("train", tmp_path / "p.labelog", "--out", tmp_path / "p.model")
    return tmp_path / "p.model"


def test_predictions_keep_order_and_ids_and_are_marked(cli, model, write_csv, tmp_path):
    rows = [("z", "late parcel", "x"), ("a", "refund", "")]
    cli("predict", model, write_csv(rows, header=("id", "text", "note")), tmp_path / "out.jsonl")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first.pop("confidence") > 0.9
    assert first == {
        "id": "z",
        "text": "late parcel",
        "label": "shipping",
        "label_source": "model",
        "label_by_model": "shipping",
        "note": "x",
    }
    assert (second["id"], second["label"]) == ("a", "billing")


def test_a_guarded_text_is_reported(cli, model, write_csv, tmp_path):
    result = cli("predict", model, write_csv([("@ana refund",)]), tmp_path / "out.csv")
    assert "Put a ' before 1 cell" in result.stderr


def test_an_empty_row_is_reported_and_shifts_no_number(cli, model):
    result = cli("predict", model, "-", input='{"text": "a"}\n{"text": ""}\n{"text": "b"}\n')
    assert [row["id"] for row in lines(result)] == ["1", "3"]
    assert "empty: 1" in result.stderr


def test_a_table_column_that_the_file_lacks_is_named(cli, write_csv, tmp_path):
    rows = [(n, n % 2, "ab"[n % 2]) for n in range(20)]
    cli("init", tmp_path / "t.labelog", write_csv(rows, header=("size", "odd", "label")))
    cli("train", tmp_path / "t.labelog", "--out", tmp_path / "t.model")
    result = cli("predict", tmp_path / "t.model", write_csv([(3, 1)], "new.csv", ("age", "Odd")))
    assert [row["label"] for row in lines(result)] == ["b"]
    assert "new.csv lacks 'size', which" in result.stderr


def test_interleaved_dialogues_get_one_label_each_and_keep_their_order(cli, write_csv, tmp_path):
    X, y = ["hi refund", "refund", "hi parcel", "parcel"], ["billing"] * 2 + ["shipping"] * 2
    learner = labelog.ActiveLearner(
        make_model("logistic"), labelog.Dataset(X, y, test_size=0), None
    )
    save_model(model := tmp_path / "d.model", {"topic": learner}, per={"topic": "dialogue"})
    rows = [("hi", n) for n in range(700)] + [(X[1 + n % 2 * 2], n) for n in range(700)]
    found = lines(cli("predict", model, write_csv(rows, header=("text", "dialogue"))))
    assert [(row["text"], row["topic"]) for row in found] == [(x, y[n % 2 * 2]) for x, n in rows]
    assert "whole dialogue" in cli("predict", model, write_csv(X)).stderr


def test_predict_overwrites_neither_its_model_nor_its_input(cli, model, labeled):
    for path in (model, labeled):
        before = path.read_bytes()
        cli("predict", model, labeled, path, "--out-format=csv", code=1)
        assert path.read_bytes() == before


def test_memory_does_not_grow_with_the_file(cli, model, write_csv, tmp_path):
    peaks = []
    for count in (1, 2_000, 10_000):
        file = write_csv(["refund " + "x" * 600] * count)
        tracemalloc.start()
        cli("predict", model, file, tmp_path / "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_without_a_file_predict_shows_the_card(cli, model):
    assert "the logistic model on 100 answers" in cli("predict", model).stdout


def test_a_masked_network_goes_from_a_project_to_predictions(cli, write_csv, tmp_path):
    pytest.importorskip("torch")
    rows = [(f"see {n}", "sum") for n in range(20)] + [(f"see {n}am", "time") for n in range(20)]
    rows += [(f"and {text}", label) for text, label in rows]
    project, file = tmp_path / "p.labelog", write_csv(rows, header=HEADER)
    cli("init", project, file, WORDS_ONLY, "--mask=patterns", "--model=gru,epochs=6")
    cli("train", project, "--out", tmp_path / "p.model", "--offsets")
    model = labelog.load_model(tmp_path / "p.model")
    assert model.predict(["see 9:45", "see forty"]) == ["time", "sum"]
    assert model.card["questions"]["label"]["model"]["parameters"]["epochs"] == 6


@pytest.mark.parametrize("source", ["file", "project"])
def test_compare_scores_each_question_with_each_model(cli, write_csv, messages, tmp_path, source):
    rows = [(text, label, f"{label}|any") for text, label in messages(100).items()]
    options = [write_csv(rows, header=("text", "topic", "tags")), WORDS_ONLY]
    options += ["--label-column=topic", "--label-column=tags"]
    if source == "project":
        cli("init", tmp_path / "p.labelog", *options)
        options = [tmp_path / "p.labelog"]
    options += ["--model=default", "--model=logistic"]
    results = lines(cli("compare", *options, "--json"))
    assert [(row["question"], row["model"]) for row in results] == [
        (question, model) for question in ("topic", "tags") for model in ("default", "logistic")
    ]
    for row in results:
        assert (row["train"], row["validation"], row["test"], row["accuracy"]) == (70, 10, 20, 1)
    assert np.trace(results[0]["confusion"]) == 20
    assert np.sum(results[2]["confusion"], axis=(1, 2)).tolist() == [20] * 4
    shown = cli("compare", *options).stdout
    assert all(part in shown for part in ("micro-F1", "too few test items"))
    assert "±" not in shown


def test_compare_shows_matrices_and_loss_curves(cli, write_csv, messages, tmp_path):
    pytest.importorskip("torch")
    file = write_csv([(text, f"[/$_{y}$") for text, y in messages(60).items()], header=HEADER)
    plot = tmp_path / "plot.svg"
    shown = cli("compare", file, WORDS_ONLY, "--model=gru,epochs=3", "--plot", plot).stdout
    assert all(part in shown for part in ("1 [/$_billing$", "loss by epoch", "with offsets"))
    assert "epoch" in plot.read_text()


def test_masking_lets_a_model_learn_what_only_the_kind_of_entity_tells(cli, write_csv):
    rows = [(f"see {n}", "sum") for n in range(50)] + [(f"see {n}am", "time") for n in range(50)]
    rows = [(f"{'and ' * (n % 2)}{text}", label) for n, (text, label) in enumerate(rows)]
    options = write_csv(rows, header=HEADER), WORDS_ONLY, "--model=bayes", "--json"
    assert lines(cli("compare", *options))[0]["accuracy"] < 0.8
    assert lines(cli("compare", *options, "--mask=patterns"))[0]["accuracy"] == 1


def test_too_few_answers_are_explained(cli, write_csv, messages, make_project):
    assert "no answers yet" in cli("compare", make_project(), code=1).stderr
    few = write_csv(messages(3).items(), header=HEADER)
    assert "too few" in cli("compare", few, WORDS_ONLY, code=1).stderr


def test_a_cluster_gives_the_same_results(cli, model, labeled, write_csv, messages):
    distributed = pytest.importorskip("distributed")
    two = [labeled, WORDS_ONLY, "--json", "--model=logistic", "--model=default"]
    commands = [
        ("predict", model, write_csv(messages(3000))),
        ("compare", *two),
        ("simulate", *two, "--budget=20"),
    ]
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        for command in commands:
            here, there = (
                [row | {"seconds": 0} for row in lines(cli(*command, *where))]
                for where in ([], ["--cluster", cluster.scheduler_address])
            )
            assert here == there != []
