"""The main job, from a wheel with no extras: label to a goal, crash, audit, hand in, predict."""

import csv
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import labelog
from labelog.client.tui.app import make_app

LABELOG = Path(sys.executable).with_name("labelog")
SAMPLES = files("labelog.client.demo") / "messages.csv"
TRUTH = {x["text"]: x["label"] for x in csv.DictReader(SAMPLES.read_text("utf-8").splitlines())}
GOAL = 0.8


def run(*arguments):
    return subprocess.run([LABELOG, *arguments], check=True, stdout=subprocess.PIPE).stdout


def status():
    return json.loads(run("status", "job.labelog", "--json"))


@contextmanager
def server_that_crashes():
    command = [LABELOG, "serve", "job.labelog", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield labelog.connect(**json.loads(server.stdout.readline()))
        finally:
            server.kill()


def wait_until(client, condition):
    deadline = time.monotonic() + 300
    while not condition(overview := client.overview()):
        assert not overview.activity.problems and time.monotonic() < deadline, overview.activity
        time.sleep(0.1)


def answer_ten(client):
    """Then waits for the model, which would otherwise fall behind a hand as quick as this."""
    before, card = client.overview().iteration, client.next()
    for _ in range(10):
        card = card and client.answer(card, TRUTH[card.text])
    wait_until(client, lambda now: now.iteration > before or now.goal.phase != "teaching")


async def open_the_app(pilot):
    await pilot.pause()
    pilot.app.exit()


def accuracy_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        labels = {row["text"]: row["label"] for row in csv.DictReader(file)}
    return sum(labels[text] == label for text, label in TRUTH.items()) / len(TRUTH)


run("init", "job.labelog", str(SAMPLES), "--ignore-labels", "--accuracy", str(GOAL))
with server_that_crashes() as client:
    answer_ten(client)
    app = make_app(client, ())
    app.run(headless=True, auto_pilot=open_the_app)
    assert not app.return_code
assert status()["labeled"] == 10

with server_that_crashes() as client:
    wait_until(client, lambda now: "+" in now.encoder and not now.provisional)
    while not client.overview().goal.met:
        answer_ten(client)
finished = status()
assert finished["labeled"] < len(TRUTH) == finished["encoded"]

run("verify", "job.labelog")
run("replay", "job.labelog")
run("report", "job.labelog")
run("export", "job.labelog", "labeled.csv")
assert accuracy_of("labeled.csv") >= GOAL

run("train", "job.labelog", "--out", "job.model")
for name in ("labeled.xlsx", "labeled.parquet"):
    run("export", "job.labelog", name)
    run("predict", "job.model", name, "predicted.csv")
    assert accuracy_of("predicted.csv") > 0.7
print(f"The wheel does the main job, with {finished['labeled']} answers for {len(TRUTH)} items.")
