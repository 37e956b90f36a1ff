import json
from contextlib import ExitStack, closing

import pytest

from labelog.server.fitting.learners import Trainer
from labelog.server.handlers.dispatching import handle
from labelog.server.handlers.service import Call, Service
from labelog.server.protocol import requests
from labelog.server.trainer.messages import Foreseen, Retrained
from labelog.store.reader import Reader


class Desk:
    """One person's requests to a project in this process, with no trainer behind it."""

    def __init__(self, service, name="owner", role="admin", session=""):
        self.service, self.state, self._who = service, service.state, (name, role, session)

    def __call__(self, request, key=None):
        return handle(Call(self.service, *self._who, key), request)

    def invite(self, name):
        self(requests.Invite(name))
        return Desk(self.service, name, "annotator")

    def session(self, name):
        return Desk(self.service, *self._who[:2], name)

    def next(self):
        return self(requests.Next()).card

    def answer(self, card, *labels):
        return self(requests.Answer(card.ticket, labels)).card

    def skip(self, card):
        return self(requests.Skip(card.ticket)).card

    def label(self, item_id, *labels, question=None):
        self.answer(self(requests.GetCard(item_id, question)), *labels)

    def finish(self, label_of):
        """Answers until nothing is left, and gives the cards."""
        cards, card = [], self.next()
        while card:
            cards.append(card)
            card = self.answer(card, label_of(card))
        return cards

    def counts(self):
        progress = self(requests.GetOverview()).progress
        return progress.labeled, progress.skipped, progress.unlabeled


@pytest.fixture
def desk():
    with ExitStack() as stack:
        yield lambda path, **options: Desk(stack.enter_context(closing(Service(path, **options))))


@pytest.fixture
def retrain():
    """Does for a desk what the trainer's process would, and gives the iteration."""

    def run(desk):
        with Reader(desk.service.writer.path) as reader:
            trainer, take = Trainer(reader), desk.service.trainer.take
            take(Retrained(*trainer.retrain()))
            forecast, step = trainer.foresight.forecast(trainer.checking, may_check=True)
            take(Foreseen(forecast, step, trainer.state.finish.changed))
        return desk.state.iteration

    return run


@pytest.fixture
def exported(cli):
    def export(project, *flags):
        lines = cli("export", project, "-", *flags).stdout.splitlines()
        return [json.loads(line) for line in lines]

    return export
