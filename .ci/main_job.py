"""The main job, from an installed wheel with no extras: label, crash, resume, audit, predict."""

import csv
import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import labelog
from labelog.client.tui.app import make_app

LABELOG = Path(sys.executable).with_name("labelog")


def run(*arguments):
    return subprocess.run([LABELOG, *arguments], check=True, stdout=subprocess.PIPE).stdout


async def open_the_app(pilot):
    await pilot.pause()
    pilot.app.exit()


samples = files("labelog.client.demo") / "messages.csv"
truth = {
    row["text"]: row["label"] for row in csv.DictReader(samples.read_text("utf-8").splitlines())
}
run("init", "job.labelog", str(samples), "--ignore-labels")
for _ in range(2):
    command = [LABELOG, "serve", "job.labelog", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            client = labelog.connect(**json.loads(server.stdout.readline()))
            card = client.next()
            for _ in range(30):
                card = client.answer(card, truth[card.text])
            next(each for each in client.updates() if each.iteration)
            app = make_app(client, ())
            app.run(headless=True, auto_pilot=open_the_app)
            assert not app.return_code
        finally:
            server.kill()
assert json.loads(run("status", "job.labelog", "--json"))["labeled"] == 60
run("verify", "job.labelog")
run("replay", "job.labelog")
run("report", "job.labelog")
run("export", "job.labelog", "answers.xlsx")
run("train", "job.labelog", "--out", "job.model")
predicted = labelog.load_model("job.model").predict(list(truth))
assert sum(map(str.__eq__, predicted, truth.values())) > 0.6 * len(truth)
print("The wheel does the main job.")
