"""`kill -9` at random moments. The long run: pytest tests/faults/test_kills.py --kills 1000 -s"""

import itertools
import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from labelog.client.connection import Client, UnreachableError
from labelog.errors import LabelogError
from labelog.server.audit.guarantees import verify_project as verify
from labelog.server.protocol import requests as ask
from labelog.server.protocol.explore_requests import AnswerPage, GetPage
from labelog.server.protocol.suggestion_requests import AddSuggestions
from labelog.store import events
from labelog.store.reader import Reader

ITEMS, BATCH, KILLS_PER_PROJECT = 4000, 1500, 40
FORMAT_1 = Path(__file__).parents[1] / "store" / "version_1" / "project.sql"


class Labeler(threading.Thread):
    """Answers without end, and sends each request again until it is acknowledged."""

    def __init__(self, server, name, token):
        super().__init__(name=name, daemon=True)
        self.client = Client(server.url, token, patience=0)
        self.acknowledged, self.suggested, self.stopping, self.failure = [], 0, False, None

    def run(self):
        try:
            for step in itertools.count():
                if self.stopping:
                    return
                if self.name == "suggester":
                    self.suggest(step)
                elif self.name == "pager" and step % 20 == 19:
                    self.answer_a_page(step)
                elif card := self.send(ask.Next(), None).card:
                    self.send(ask.Answer(card.ticket, ("login",)), str(step))
                    self.acknowledged.append((card.item_id, self.name))
                time.sleep(0.02)
        except Exception as error:
            self.failure = error

    def answer_a_page(self, step):
        with suppress(LabelogError):  # There is no model yet, or a check has begun.
            if cards := self.send(GetPage(("login",)), None).items:
                self.send(AnswerPage(tuple(x.ticket for x in cards), ("login",)), str(step))
                self.acknowledged += [(card.item_id, self.name) for card in cards]

    def suggest(self, step):
        self.send(AddSuggestions.of("guess", {step % ITEMS + 1: "login"}, {}, None), str(step))
        self.suggested += 1
        time.sleep(0.3)

    def send(self, request, key):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(UnreachableError):
                return self.client.send(request, key)
            time.sleep(0.05)
        raise TimeoutError


class Storm:
    def __init__(self, server, pick, new_batch):
        self.server, self.pick, self.new_batch, self.kills = server, pick, new_batch, Counter()
        with server.connect() as admin:
            tokens = {name: admin.send(ask.Invite(name)) for name in ("a", "b", "pager")}
            tokens["suggester"] = admin.send(ask.Invite("suggester", admin=True))
            admin.send(ask.SetGoal(0.95))  # Each import voids it, so checks begin again and again.
        self.labelers = [Labeler(server, *person) for person in tokens.items()]
        for labeler in self.labelers:
            labeler.start()

    def command(self, *arguments):
        command = [sys.executable, "-m", "labelog", *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def kill(self, process, moment, within):
        time.sleep(self.pick.uniform(*within))
        if process.poll() is None:
            process.kill()
            process.wait()
            self.kills[moment] += 1
            self.check()

    def during_answers(self):
        self.kill(self.server.process, "answers", (0, 0.3))

    def during_training_and_encoding(self):
        with self.server.connect() as client:
            before = client.overview().iteration
            next(each for each in client.updates() if each.iteration > before)
        for trainer in psutil.Process(self.server.process.pid).children():
            if self.pick.random() < 0.3:
                trainer.kill()
                self.kills["the trainer alone"] += 1
                self.check()
        self.kill(self.server.process, "retrains and encoding", (0, 0.5))

    def during_an_import_through_the_server(self):
        importer = self.command("add", self.server.project, self.new_batch())
        self.kill(self.server.process, "an import through the server", (0.3, 1.0))
        self.kill(importer, "an import's client", (0, 0.05))

    def during_shutdown_import_and_start(self):
        self.server.process.terminate()
        self.kill(self.server.process, "shutdown", (0, 0.3))
        self.kill(
            self.command("add", self.server.project, self.new_batch()), "an import", (0.15, 0.5)
        )
        self.kill(self.command("serve", self.server.project, "--port", 0), "start", (0.2, 0.6))

    def during_an_upgrade(self):
        old = self.server.project.with_name(f"old-{self.pick.random()}.labelog")
        with closing(sqlite3.connect(old)) as db:
            db.executescript(FORMAT_1.read_text("utf-8"))
        process = self.command("revert", old, "--undo", "--yes")
        while process.poll() is None and not old.with_name(f"{old.name}-wal").exists():
            time.sleep(0.001)
        self.kill(process, "an upgrade", (0, 0.02))
        with Reader(old) as reader:
            assert (reader.format, verify(reader).events) in {(1, 92), (2, 92), (2, 93)}

    def check(self):
        suggested = self.labelers[-1].suggested
        acknowledged = [each for labeler in self.labelers for each in list(labeler.acknowledged)]
        with Reader(self.server.project) as reader:
            assert (verify(reader).items - ITEMS) % BATCH == 0, "part of an import is there"
            stored = Counter(reader.db.execute("SELECT item_id, annotator FROM answers"))
            assert len(reader.every(events.SuggestionsAdded)) >= suggested, "a suggestion is lost"
        assert not set(acknowledged) - stored.keys(), "an acknowledged answer is lost"
        assert len(stored) == stored.total(), "an answer is doubled"

    def finish(self):
        for labeler in self.labelers:
            labeler.stopping = True
            labeler.join(120)
            assert not labeler.failure
        self.server.stop()
        with closing(sqlite3.connect(self.server.project)) as db:
            stored = Counter(db.execute("SELECT item_id, annotator FROM answers"))
        assert stored == Counter(x for labeler in self.labelers for x in labeler.acknowledged)
        with Reader(self.server.project) as reader:
            assert len(reader.every(events.SuggestionsAdded)) == self.labelers[-1].suggested
            pages = [x for x in reader.every(events.AnswersAdded).values() if x.source == "page"]
            goals = len(reader.every(events.GoalMet))
        return Counter(answers=stored.total(), pages=len(pages), goals_met=goals)


def test_no_acknowledged_answer_is_lost_or_doubled(
    request, make_project, serve, messages, write_csv
):
    wanted, pick = (
        request.config.getoption("kills"),
        random.Random(request.config.getoption("kill_seed")),
    )
    kills, work = Counter(), Counter()
    encoders = itertools.cycle(["default", "none"])  # A check waits until all is encoded.

    def new_batch():
        seed = pick.randrange(1, 2**40)
        return write_csv(messages(BATCH, seed), f"{seed}.csv")

    while kills.total() < wanted:
        project = make_project(ITEMS, "--encoder", next(encoders), name=f"{kills.total()}.labelog")
        storm = Storm(serve(project), pick, new_batch)
        rounds = [getattr(storm, name) for name in vars(Storm) if name.startswith("during")]
        while storm.kills.total() < min(wanted - kills.total(), KILLS_PER_PROJECT):
            for each in pick.sample(rounds, len(rounds)):
                each()
                storm.server.kill()
                storm.server.start()
        work += storm.finish()
        kills += storm.kills
    print(f"{kills.total()} kills over {dict(work)}: {dict(kills)}")
    assert work["answers"]
