"""From a real file, through labeling over HTTP, to replay and predictions."""

import csv
import json
from itertools import islice

import pytest

from labelog.server.protocol import requests

DIALOGUE = [f"--label-column={name}" for name in ("topic", "act", "emotion")]


@pytest.mark.parametrize(
    ("name", "flags", "questions"),
    [
        ("dailydialog", DIALOGUE, {"topic": "", "act": "", "emotion": ""}),
        ("trec", [], {"label": "tree"}),
        ("nlupp_banking", [], {"label": "multi_label"}),
        ("fb_task_oriented_es", [], {"label": "tree"}),
    ],
)
def test_a_set_goes_from_import_to_predictions(
    name, flags, questions, public_data, tmp_path, cli, write_csv, serve
):
    with (public_data / name / "train.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    rows = rows[:400] if name == "dailydialog" else list(islice(rows[:: len(rows) // 400], 400))
    source, project = write_csv(rows, header=header), tmp_path / "p.labelog"
    cli("init", project, source, *flags, "--ignore-labels", "--encoder", "none")
    server = serve(project)
    with server.connect() as client:
        for view in client.overview().questions:
            kinds = [kind for kind in ("tree", "multi_label") if getattr(view, kind)]
            assert "".join(kinds) == questions[view.name]
        card = client.next()
        for _ in range(60 * len(questions)):
            cell = rows[int(card.item_id) - 1][header.index(card.question)]
            card = client.answer(card, filter(None, cell.split("|")))
        client.send(requests.GetScores(card.question))
        assert client.overview().progress.labeled >= 60
    server.stop()
    assert json.loads(cli("replay", project, "--json").stdout)["matches"]
    cli("train", project, "--out", tmp_path / "model")
    predicted = cli("predict", tmp_path / "model", source, "-").stdout.splitlines()
    assert len(predicted) == len(rows) and json.loads(predicted[0]).keys() >= questions.keys()


@pytest.mark.parametrize(("name", "accuracy"), [("crowd_dog", 0.843), ("crowd_product", 0.940)])
def test_combined_votes_reach_dawid_skenes_accuracy(name, accuracy, public_data, tmp_path, cli):
    project, votes = tmp_path / "p.labelog", public_data / name / "annotations.csv"
    cli("init", project, votes, "--annotator-column", "annotator", "--encoder", "none")
    cli("team", "combine", project, "--yes")
    rows = map(json.loads, cli("export", project, "-").stdout.splitlines())
    found = {row["id"]: row["label"] for row in rows}
    with (public_data / name / "gold.csv").open(newline="", encoding="utf-8") as file:
        right = [found[row["item"]] == row["label"] for row in csv.DictReader(file)]
    assert sum(right) / len(right) == pytest.approx(accuracy, abs=0.005)
