import csv
import json
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

from labelog.client.commands.compare import compare
from labelog.client.commands.predict import predict
from labelog.client.commands.simulate import simulate
from labelog.errors import LabelogError
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.registry import make_model
from labelog.server.model_file import save_model

WORDS = {"[/food]": ["soup", "rice"], "sport": ["goal", "race"]}


def run(command, *arguments, **more):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, **more)
    assert result.exit_code == 0, result.output
    return result


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def rows(count):
    rng = np.random.default_rng(0)
    labels = rng.choice(list(WORDS), count).tolist()
    return [(f"the {rng.choice(WORDS[label])} of {n}", label) for n, label in enumerate(labels)]


def write(path, header, body):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *body])
    return path


@pytest.fixture
def labeled(tmp_path):
    return write(tmp_path / "labeled.csv", ["text", "label"], rows(100))


@pytest.fixture
def model(tmp_path):
    dataset = Dataset(*zip(*rows(40), strict=True), test_size=0)
    learner = ActiveLearner(make_model("logistic"), dataset, None).fit()
    save_model(tmp_path / "m.model", {"label": learner})
    return tmp_path / "m.model"


def test_predictions_keep_the_order_and_ids_and_are_marked_as_the_models(model, tmp_path):
    file = write(
        tmp_path / "new.csv", ["id", "text", "note"], [("z", "goal", "x"), ("a", "soup", "")]
    )
    run(predict, model, file, tmp_path / "out.jsonl")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first.pop("confidence") > 0.9
    assert first == {
        "id": "z",
        "text": "goal",
        "label": "sport",
        "label_source": "model",
        "note": "x",
    }
    assert (second["id"], second["label"]) == ("a", "[/food]")


def test_an_empty_row_is_reported_and_shifts_no_number(model):
    result = run(predict, model, "-", input='{"text": "soup"}\n{"text": ""}\n{"text": "goal"}\n')
    assert [row["id"] for row in lines(result)] == ["1", "3"]
    assert "empty: 1" in result.stderr


def test_predict_overwrites_neither_its_model_nor_its_input(model, labeled):
    for path in (model, labeled):
        before = path.read_bytes()
        with pytest.raises(LabelogError):
            run(predict, model, labeled, path, "--out-format", "csv")
        assert path.read_bytes() == before


def test_memory_does_not_grow_with_the_file(model, tmp_path):
    peaks = []
    for count in (1, 2_000, 12_000):
        file = write(tmp_path / "big.csv", ["text"], [["soup " + "x" * 600]] * count)
        tracemalloc.start()
        run(predict, model, file, tmp_path / "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_without_a_file_predict_shows_the_card(model):
    assert "logistic on 40 answers" in run(predict, model).stdout


def test_compare_scores_each_question_with_each_model(tmp_path):
    body = [(text, label, label + "|" + text.split()[1]) for text, label in rows(100)]
    file = write(tmp_path / "two.csv", ["text", "topic", "tags"], body)
    options = [file, "--label-column=topic", "--label-column=tags", "--encoder=none"]
    options += ["--model=default", "--model=logistic"]
    results = lines(run(compare, *options, "--json"))
    assert [(row["question"], row["model"]) for row in results] == [
        (question, model) for question in ("topic", "tags") for model in ("default", "logistic")
    ]
    for row in results:
        assert (row["train"], row["validation"], row["test"], row["accuracy"]) == (70, 10, 20, 1)
    assert np.trace(results[0]["confusion"]) == 20
    assert np.sum(results[2]["confusion"], axis=(1, 2)).tolist() == [20] * 6
    assert "micro-F1" in run(compare, *options, "--plot", tmp_path / "plot.svg").stdout
    assert (tmp_path / "plot.svg").stat().st_size


def test_compare_shows_matrices_and_loss_curves(labeled, tmp_path):
    pytest.importorskip("torch")
    options = "--encoder=none", "--model=gru,epochs=3", "--plot", tmp_path / "plot.png"
    shown = run(compare, labeled, *options).stdout
    assert all(part in shown for part in ("1 [/food]", "loss by epoch", "with offsets"))


def test_masking_lets_a_model_learn_what_only_the_kind_of_entity_tells(tmp_path):
    body = [(f"see {n}", "sum") for n in range(100, 150)]
    body += [(f"see www.site{n}.example", "link") for n in range(25)]
    body += [(f"see {n}.{n}", "sum") for n in range(25)]
    body += [(f"see {n}am", "time") for n in range(50)]
    options = write(tmp_path / "e.csv", ["text", "label"], body), "--encoder=none", "--model=bayes"
    (plain,) = lines(run(compare, *options, "--json"))
    (masked,) = lines(run(compare, *options, "--json", "--mask=patterns"))
    assert plain["accuracy"] < 0.9
    assert masked["accuracy"] == 1


def test_too_few_answers_are_explained(tmp_path):
    with pytest.raises(LabelogError, match="too few"):
        run(compare, write(tmp_path / "few.csv", ["text", "label"], rows(3)), "--encoder=none")


def test_a_cluster_gives_the_same_results(model, labeled, tmp_path):
    distributed = pytest.importorskip("distributed")
    many = write(tmp_path / "many.csv", ["text", "label"], rows(3000))
    two = [labeled, "--encoder=none", "--json", "--model=logistic", "--model=default"]
    commands = [(predict, model, many), (compare, *two), (simulate, *two, "--budget=20")]
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        for command in commands:
            here, there = (
                [row | {"seconds": 0} for row in lines(run(*command, *where))]
                for where in ([], ["--cluster", cluster.scheduler_address])
            )
            assert here == there != []
