"""Projects of any size for the timed benchmarks, and a real server on them."""

import csv
import json
import random
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from texts import write_csv

from labelog.store import events
from labelog.store.batches import suggestions_added
from labelog.store.writer import SNAPSHOT_SPACING, Writer

LABELOG = [sys.executable, "-m", "labelog"]


def run(*arguments, allowed=(0,)):
    """Seconds that a command takes, from the start of its process to the end."""
    started = time.perf_counter()
    done = subprocess.run([*LABELOG, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in allowed:
        raise RuntimeError(f"labelog {arguments[0]} failed: {done.stderr}")
    return time.perf_counter() - started


def make_project(folder, data, items):
    """A project with no answers, its source file, and each row's true label."""
    source, project = folder / f"{items}.csv", folder / f"{items}.labelog"
    if not source.exists():
        write_csv(source, data, items)
    project.unlink(missing_ok=True)
    run("init", project, source, "--ignore-labels")
    with source.open(encoding="utf-8", newline="") as file:
        return project, source, [sys.intern(row["label"]) for row in csv.DictReader(file)]


def add_suggestions(project, truth):
    """From a made-up source that is right four times in five."""
    draw = random.Random(0)
    with Writer(project) as writer:
        ids = writer.live.questions[0].labels.by_name
        said = (label if draw.random() < 0.8 else draw.choice(truth) for label in truth)
        suggested = {row: ((ids[label],), None) for row, label in enumerate(said)}
        writer.append("bench", suggestions_added(0, "made up", suggested))


def write_history(project, truth, count):
    """Appends answers, with a stand-in for a retrain after every 50, and snapshots as a server
    would. Asking for so many over HTTP would take hours.
    """
    with Writer(project) as writer:
        state, ids = writer.live, writer.live.questions[0].labels.by_name
        open_rows = (state.questions[0].own == -1).nonzero()[0].tolist()
        rows = random.Random(0).sample(open_rows, count)
        for start in range(0, count, 50):
            shown = tuple((label, 0.1) for label in range(9))
            answers = [
                events.ItemLabeled(row, 0, (ids[truth[row]],), "torn", shown, state.iteration, 2.0)
                for row in rows[start : start + 50]
            ]
            seen = state.seq + len(answers)
            retrain = events.ModelRetrained(state.iteration + 1, seen, 0, None, 0, (), {})
            writer.append("bench", *answers, retrain)
            if state.seq - writer.snapshot_seq > SNAPSHOT_SPACING:
                writer.save_snapshot()
                writer.checkpoint()
        return state.seq, state.iteration


@contextmanager
def serving(project):
    command = [*LABELOG, "serve", str(project), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


def peak_megabytes(process):
    """The server's peak and its trainer's, added up. Linux only."""
    total = 0
    for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children()]:
        with open(f"/proc/{each.pid}/status") as status:  # noqa: PTH123
            total += next(int(x.split()[1]) for x in status if x.startswith("VmHWM"))
    return total / 1024
