"""Any sequence of commands is refused just where it should be, and replays to the same state."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from labelog import LabelogError
from labelog.server.handlers.dispatching import handle
from labelog.server.handlers.service import Call, Service
from labelog.server.protocol import requests as ask
from labelog.server.protocol.records import Layout, Record, Source, Vote
from labelog.server.transfer.creating import Setup, create_project
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan, QuestionPlan
from labelog.store import events, snapshots
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.store.tally import Tally
from labelog.store.verify import verify

people = st.sampled_from(["owner", "ana", "ben"])
labels = st.sampled_from("abcd")
items = st.integers(1, 6).map(str)
questions = st.sampled_from(["label", "tags"])
MISFITS = {("label", 0), ("label", 2)}


def source(name, records):
    return Source(Layout(name, name, "test", questions=("label",)), iter(records))


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.path = Path(mkdtemp(), "p.labelog")
        texts = [
            Record(None, text, {}, dialogue=talk)
            for text, talk in zip("pqrspq", "xxxyyy", strict=True)
        ]
        plans = (
            QuestionPlan("label", list("abc")),
            QuestionPlan("tags", list("abc"), multi_label=True, per="dialogue"),
        )
        setup = Setup(test_share=0.4, encoder="none")
        create_project(
            self.path, iter([source("first", texts)]), ImportPlan(questions=plans), setup, "owner"
        )
        self.service, self.past = Service(self.path), {}
        self.asked = "label"

    def send(self, who, request):
        call = Call(self.service, who, "annotator" if who == "ana" else "admin")
        if not self.refuses(who, request):
            return handle(call, request)
        before = self.service.state.seq
        with pytest.raises(LabelogError):
            handle(call, request)
        assert self.service.state.seq == before
        return None

    def refuses(self, who, request):
        state = self.service.state
        question = state.question(getattr(request, "question", None) or self.asked)
        known, live = question.labels.by_name, {each.name for each in question.labels.live}
        match request:
            case ask.Answer(labels=given) | ask.Bulk(labels=given):
                return set(given) - known.keys() or (question.asked.name, len(given)) in MISFITS
            case ask.GetCard(item_id="3", question="label") | ask.Redact():
                return 2 in state.redacted
            case ask.AddLabels(labels=(label,)):
                return label in live
            case ask.ChangeLabel(label=label) | ask.LabelWord(label=label) if label not in known:
                return True
            case ask.ChangeLabel("merge", label, to):
                return known.get(to) in (None, known[label])
            case ask.ChangeLabel("rename", label, to):
                return to in live and known[to] != known[label]
            case ask.Revert(by=name) | ask.Revoke(name=name):
                unknown = name not in state.people and name not in state.roles
                return (
                    name not in state.people
                    if request.path == "/revert"
                    else name == "owner" or unknown
                )
            case ask.Undo():
                standing = set(state.actions.get(who, ())) - state.withdrawn
                return not standing or self.brings_back_a_taken_name(max(standing))
        return False

    def brings_back_a_taken_name(self, seq):
        change = self.service.writer.event(seq).event
        if not isinstance(change, events.LabelsChanged):
            return False
        before = self.service.writer.state(seq - 1).questions[change.question].labels.live
        now = self.service.state.questions[change.question].labels.live
        back = [old for old in before if old.id in {each.id for each in change.labels}]
        return any(old.name == each.name and old.id != each.id for old in back for each in now)

    @rule(
        who=people,
        given=st.none() | st.lists(labels, max_size=2),
        item=st.none() | items,
        question=questions,
    )
    def answer(self, who, given, item, question):
        card = (
            self.send(who, ask.GetCard(item, question)) if item else self.send(who, ask.Next()).card
        )
        if card:
            self.asked = card.question
            self.send(
                who,
                ask.Skip(card.ticket) if given is None else ask.Answer(card.ticket, tuple(given)),
            )

    @rule(who=people, label=labels)
    def answer_next(self, who, label):
        self.answer(who, [label], None, None)

    @rule(who=people, request=st.sampled_from([ask.Undo(), ask.Undo(), ask.Unskip()]))
    def take_back(self, who, request):
        self.send(who, request)

    @rule(
        who=people,
        request=st.one_of(
            st.builds(
                ask.ChangeLabel,
                st.sampled_from(["rename", "merge", "retire"]),
                labels,
                labels,
                questions,
            ),
            st.builds(ask.AddLabels, st.tuples(labels), questions),
            st.builds(
                ask.Bulk, st.tuples(items, items), st.tuples(labels), questions, st.just(False)
            ),
            st.builds(ask.Revert, by=people, preview=st.just(False)),
            st.builds(ask.CombineVotes, questions, st.just(False)),
            st.builds(ask.LabelWord, st.just("word"), labels, st.booleans(), questions),
            st.builds(ask.SetOverlap, st.sampled_from([0, 1])),
            st.builds(ask.Invite, people),
            st.builds(ask.Revoke, people),
            st.builds(ask.Redact, st.just("3"), preview=st.just(False)),
        ),
    )
    def administer(self, who, request):
        self.send(who, request)

    @rule(text=st.sampled_from("pqz"), label=st.none() | labels, annotator=st.none() | people)
    def add(self, text, label, annotator):
        record = Record(None, text, {}, (Vote("label", label and (label,), annotator),))
        name = f"file {self.service.state.seq}"
        import_sources(self.service.writer, "owner", [source(name, [record])], ImportPlan())

    @rule()
    def restart(self):
        self.service.close()
        self.service = Service(self.path)

    @invariant()
    def live_equals_replayed(self):
        live = self.service.state
        self.past[live.seq] = snapshots.dump(live)
        assert live.tally.counts() == Tally(live.questions, live.size).counts()
        for question in live.questions:
            own, awaiting = question.own.copy(), set(question.awaiting)
            for row in range(live.size):
                question.settle(row)
            assert np.array_equal(own, question.own) and awaiting == question.awaiting

    def teardown(self):
        state = self.service.state
        self.service.close()
        with Reader(self.path) as reader:
            folded = State()
            for seq, live in self.past.items():
                reader.catch_up(folded, seq)
                assert snapshots.dump(folded) == snapshots.dump(reader.state(seq)) == live
            verify(reader)
        with closing(sqlite3.connect(self.path)) as db:
            query = (
                "SELECT label FROM answers WHERE question = 'label' AND NOT withdrawn ORDER BY seq"
            )
            in_sql = [label for (label,) in db.execute(query)]
        question = state.questions[0]
        standing = [
            x
            for x in map(question.answers.__getitem__, range(len(question.answers.table)))
            if not x.withdrawn and question.names(x) != ()
        ]
        for answer, label in zip(standing, in_sql, strict=True):
            assert question.names(answer) in (None, (label,))
        shutil.rmtree(self.path.parent)


TestAnyCommands = Project.TestCase
TestAnyCommands.settings = settings(settings.default, max_examples=60, stateful_step_count=30)
