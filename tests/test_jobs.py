"""Each walk in docs/jobs.md, from its file to what is handed in, checked against the truth."""

import csv
import json
import random
import re
import shlex
import time
from pathlib import Path

import pytest

from labelog.server.protocol import requests

PAGE = (Path(__file__).parents[1] / "docs" / "jobs.md").read_text("utf-8")


@pytest.fixture
def walk(cli, tmp_path, monkeypatch):
    """Runs a section's commands. In the terminal, someone answers `cards` times or to the end."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("labelog.client.cli.label._need_terminal", lambda: None)

    def run(title, label_of, cards=10**6, labels=()):
        answered = []

        def person(client, greeting=()):
            if labels:
                client.send(requests.AddLabels(labels))
            while len(answered) < cards and (card := client.next()):
                answered.append(card)
                client.answer(card, label_of(card.text))
                if len(answered) % 10 == 0:
                    client.send(requests.GetScores())  # Waits for a model, as a slower hand would.
                    time.sleep(0.05)

        monkeypatch.setattr("labelog.client.tui.app.run", person)
        section, said = PAGE.split(f"## {title}\n")[1].split("\n## ")[0], {}
        for line in re.findall("^labelog (.*)", "".join(section.split("```")[1::2]), re.M):
            name, *arguments = shlex.split(line)
            creates = name in ("init", "label", "explore") and ".labelog" not in line.split()[-1]
            words_only = ["--encoder", "none"] * creates
            said[name] = cli(name, *arguments, *words_only, input="y\n").stdout
        return answered, said

    return run


def rows(name):
    return [json.loads(line) for line in Path(name).read_text("utf-8").splitlines()]


def test_a_classifier(walk, messages, write_csv):
    truth, new = messages(300), messages(100, seed=1)
    write_csv(truth, "messages.csv")
    write_csv(new, "new.csv")
    walk("A classifier", truth.get, cards=50)
    with Path("predictions.csv").open(encoding="utf-8-sig") as file:
        assert sum(new[row["text"]] == row["label"] for row in csv.DictReader(file)) >= 95
    assert [truth[row["text"]] == row["label"] for row in rows("answers.jsonl")] == [True] * 50


def test_a_fully_labeled_file(walk, messages, write_csv):
    write_csv(truth := messages(600), "messages.csv")
    answered, _ = walk("A fully labeled file", truth.get)
    assert len(answered) < 300
    assert sum(truth[row["text"]] == row["label"] for row in rows("labeled.jsonl")) >= 570
    assert "With 95% confidence" in Path("report.html").read_text("utf-8")


def test_coding_a_survey(walk, messages, write_csv):
    truth = messages(400)
    regions = [(text, "north" if label == "login" else "south") for text, label in truth.items()]
    write_csv(regions, "survey.csv", ("answer", "region"))
    answered, said = walk("Coding a survey", truth.get, 80, ("billing", "shipping", "login"))
    assert answered[0].beside.keys() == {"region"} and Path("coded.xlsx").exists()
    (north,) = (line for line in said["status"].splitlines() if "north" in line)
    assert [float(x) > 85 for x in re.findall(r"([\d.]+)% \(", north)] == [False, False, True]


def test_screening_papers(walk, messages):
    made = list(messages(900).items())
    papers = [text for n, (text, label) in enumerate(made) if label != "login" or n % 5 == 0]
    relevant = {text for text, label in made if label == "login"} & set(papers)
    ris = "TY  - JOUR\nTI  - Paper {0}\nAB  - {1}\nDO  - 10.1000/{0}\nER  - \n\n"
    nbib = "PMID- {0}\nTI  - Paper {0}\nAB  - {1}\nLID - 10.1000/{0} [doi]\n\n"
    numbered = list(enumerate(papers, 1))
    Path("scopus.ris").write_text("".join(ris.format(*each) for each in numbered[:400]))
    Path("pubmed.nbib").write_text("".join(nbib.format(*each) for each in numbered[350:]))
    answered, _ = walk(
        "Screening papers",
        lambda text: "include" if text.split("\n")[-1] in relevant else "exclude",
    )
    assert len({card.text for card in answered}) == len(answered) < len(papers)
    decisions = Path("decisions.ris").read_text("utf-8-sig")
    assert decisions.count("TY  -") == len(papers) + 50
    assert decisions.count("labelog label: include") >= 0.95 * len(relevant)


def test_checking_a_language_model(walk, messages, write_csv):
    truth, pick = messages(600), random.Random(0)
    guessed = [(x, label if pick.random() < 0.8 else "billing") for x, label in truth.items()]
    write_csv(guessed, "guessed.csv", ("text", "llm"))
    answered, _ = walk("Checking a language model", truth.get)
    assert all(bool(card.suggestions) != card.test for card in answered)
    assert sum(truth[row["text"]] == row["label"] for row in rows("checked.jsonl")) >= 570


def test_auditing_a_team(walk, messages, write_csv, cli):
    truth = messages(90)
    votes = [
        (number, text, who, "login" if who == "second" and number % 3 == 0 else label)
        for number, (text, label) in enumerate(truth.items())
        for who in ("first", "second")
    ]
    file = write_csv(votes, header=("id", "text", "annotator", "label"))
    cli("init", "team.labelog", file, "--encoder", "none")
    _, said = walk("Auditing a team", None)
    assert "alpha" in said["agreement"] and "verify. Head:" in said["verify"]
    cli("export", "team.labelog", "out.jsonl")
    assert {row["text"]: row["label"] for row in rows("out.jsonl")} == truth
