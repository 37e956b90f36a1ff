"""Any sequence of imports, edits, answers and redactions ends as a plain model says it should."""

import csv
import shutil
from contextlib import nullcontext
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from labelog import LabelogError
from labelog.server.api import sources
from labelog.server.api.project_file import ProjectFile
from labelog.server.handlers.dispatching import handle
from labelog.server.handlers.service import Call, Service
from labelog.server.protocol import requests as ask
from labelog.server.protocol.records import ReadOptions

labels = st.sampled_from("xyz")
cells = st.sampled_from(["x", "y", "z", ""])
places = st.integers(0, 20)


def quietly(done, whole):
    pass


class Item:
    """Its answers are pairs: "import", "person" or "final", and a label, or None once retired."""

    def __init__(self, text):
        self.text, self.answers, self.erased = text, [], False

    def standing(self):
        standing = {}
        for kind, label in self.answers:
            standing = {} if (kind, label) == ("final", None) else standing | {kind: label}
        return {kind: label for kind, label in standing.items() if label}

    def label(self):
        given = set((standing := self.standing()).values())
        return standing.get("final") or (given.pop() if len(given) == 1 else "")


class Files(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(mkdtemp())
        self.path, self.live, self.items = self.folder / "p.labelog", set("xyz"), []
        self.source = {f"text {at} of many": label for at, label in enumerate(["x", "y", "", ""])}
        self.last_read, self.sheet = {}, None
        file = self.write("source.csv", [("text", "label"), *self.source.items()])
        sources.create(self.path, [file], ReadOptions(), quietly, labels="x,y,z", encoder="none")
        self.service = Service(self.path)
        self.expect_source()

    def write(self, name, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return str(self.folder / name)

    def send(self, request):
        return handle(Call(self.service, "owner", "admin"), request)

    def add(self, file):
        flags = {"options": ReadOptions(), "ignore_labels": None}
        sources.add(str(self.path), [file], quietly, lambda _: nullcontext(self.send), **flags)

    def refused_if(self, condition):
        return pytest.raises(LabelogError) if condition else nullcontext()

    def expect_cell(self, item, label, kind="import"):
        if label and not item.erased:
            self.live.add(label)
            if label != item.label() and (kind, label) not in item.standing().items():
                item.answers.append((kind, label))

    def expect_source(self):
        self.items += map(Item, list(self.source)[len(self.items) :])
        for item in self.items:
            if self.source[item.text] != self.last_read.get(item.text):
                self.expect_cell(item, self.source[item.text])
        self.last_read = dict(self.source)

    def export(self, name):
        (self.folder / name).unlink(missing_ok=True)
        with ProjectFile(self.path) as project:
            project.export(self.folder / name, quietly, all=True, votes=len(self.items) % 2 == 0)
        with (self.folder / name).open(encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    @rule(changes=st.lists(st.tuples(places, cells), max_size=2), more=st.lists(cells, max_size=1))
    def edit_and_add_the_source(self, changes, more):
        for place, label in changes:
            self.source[list(self.source)[place % len(self.source)]] = label
        self.source |= {f"text {len(self.source)} of many": label for label in more}
        self.add(self.write("source.csv", [("text", "label"), *self.source.items()]))
        self.expect_source()

    @rule(place=places, label=labels)
    def answer(self, place, label):
        item = self.items[at := place % len(self.items)]
        with self.refused_if(item.erased or label not in self.live):
            self.send(ask.Answer(self.send(ask.GetCard(str(at + 1))).ticket, (label,)))
            standing = item.standing()
            alone = standing.keys() <= {"person"} and standing.get("person") != label
            item.answers.append(("person" if alone else "final", label))

    @rule(label=labels)
    def retire(self, label):
        with self.refused_if(label not in self.live):
            self.send(ask.ChangeLabel("retire", label))
            self.live.remove(label)
            for item in self.items:
                item.answers = [(kind, None if x == label else x) for kind, x in item.answers]

    @rule(place=places)
    def redact(self, place):
        item = self.items[at := place % len(self.items)]
        with self.refused_if(item.erased):
            self.send(ask.Redact(str(at + 1), preview=False))
            item.erased = True

    @precondition(lambda self: not all(item.erased for item in self.items))
    @rule()
    def make_a_spreadsheet(self):
        self.sheet = self.export("sheet.csv")
        self.had = [len(item.answers) for item in self.items]

    @precondition(lambda self: self.sheet)
    @rule(place=places, step=st.integers(1, 2))
    def edit_and_add_the_spreadsheet(self, place, step):
        row = self.sheet[place % len(self.sheet)]
        row["label"] = "xyz"[("xyz".find(row["label"]) + step) % 3]
        self.add(self.write("sheet.csv", [row, *(each.values() for each in self.sheet)]))
        item = self.items[at := int(row["id"]) - 1]
        corrects = len(item.answers) == self.had[at] and item.standing().keys() - {"import"}
        self.expect_cell(item, row["label"], "final" if corrects else "import")
        self.had = [len(item.answers) for item in self.items]

    @invariant()
    def the_export_is_the_models(self):
        found = {row["text"]: row["label"] for row in self.export("now.csv")}
        assert found == {item.text: item.label() for item in self.items if not item.erased}
        assert {each.name for each in self.service.state.questions[0].labels.live} == self.live

    def teardown(self):
        self.service.close()
        with ProjectFile(self.path) as project:
            project.verify()
        stored = self.path.read_bytes()
        assert all((item.text.encode() in stored) != item.erased for item in self.items)
        shutil.rmtree(self.folder)


TestAnyFiles = Files.TestCase
TestAnyFiles.settings = settings(settings.default, max_examples=20, stateful_step_count=25)
