"""Keeps one ActiveLearner per question in step with the log."""

from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from labelog.server.dealing.checking import Checking
from labelog.server.dealing.deals import Deal, Queue, Ranking
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset, mask_digest, plan_features, usable_rows
from labelog.server.fitting.foresight import Foresight
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.learning import registry
from labelog.server.learning.adapters import as_selector
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.views.cards import RECOMMENDATIONS
from labelog.store import events
from labelog.store.codec import pack
from labelog.store.naming import find_label
from labelog.store.question import UNLABELED, Question
from labelog.store.reader import Reader

PROBES = 16
BATCH = 10
LONGEST_QUEUE = 400


class Trainer:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.state = reader, reader.state()
        self.draws = Draws(self.state)
        self.learners: list[ActiveLearner] = []
        self.examples = StoredExamples(reader, self.state, None)
        self.checking = Checking.current(self.state)
        self._parts: object = None
        self._selector = self.state.selector_name
        self._cards_at_last_queue = self.state.cards

    def follow(self) -> None:
        self.reader.catch_up(self.state)
        self.draws = self.draws.current(self.state)
        self.checking = Checking.current(self.state, self.checking)

    def fit(self) -> events.ModelRetrained:
        """Fits every question. The server numbers the iteration when it writes it down."""
        state = self.state
        encoder, pool = plan_features(state, self.draws)
        parts: list[object] = [encoder, state.model, len(state.redacted), len(state.questions)]
        if any(question.asked.per != "item" for question in state.questions):
            # A dialogue's example changes with each of its rows that is added or encoded.
            parts += [state.size, np.count_nonzero(state.features.encoded)]
        # If a fit raises, no half-fitted learner is left for a request or for the next fit.
        learners, self.learners, fits = self.learners, [], []
        if parts != self._parts:
            learners, self.examples = [], StoredExamples(self.reader, state, encoder)
        for number, question in enumerate(state.questions):
            dataset = make_dataset(state, self.draws, question, self.examples, pool)
            if number == len(learners):
                seed, model = state.project.seed, state.model
                estimator = registry.make_model(model.name, seed=seed)
                selector = self._make_selector(question)
                learners.append(ActiveLearner(estimator, dataset, selector, seed=seed))
            learner = learners[number]
            learner.dataset = dataset
            del learner.fit().history[:-1]
            fits.append(describe_fit(number, learner))
        self.learners, self._parts = learners, parts
        return events.ModelRetrained(
            0, state.seq, state.project.seed, encoder, pool, tuple(fits), libraries(), pooled=True
        )

    def retrain(self) -> tuple[events.ModelRetrained, Queue]:
        event, queue, fits = self.fit(), self.queue(), []
        state, selectors = self.state, [as_selector(each.selector) for each in self.learners]
        sought = [
            None if each.sought is None else find_label(question.labels, str(each.sought))
            for question, each in zip(state.questions, selectors, strict=True)
        ]
        usable = usable_rows(state, self.draws, self.examples.encoder is not None)
        self.foresight = Foresight(state, self.draws, self.predict, usable, sought[0])
        for fit, question, selector, label in zip(
            event.fits, state.questions, selectors, sought, strict=True
        ):
            estimate = self.foresight.estimate(question)
            fits.append(
                replace(fit, selector_choice=selector.choice, estimate=estimate, sought=label)
            )
        return replace(event, fits=tuple(fits)), queue

    def predict(self, question: Question, rows: Indices) -> Floats:
        learner = self.learners[question.asked.question]
        return learner.predict_proba(learner.dataset.rows(rows))

    def queue(self) -> Queue:
        """The next items, from each question's selector in turn, enough to last until the next."""
        state = self.state
        if self._selector != state.selector_name:
            self._selector = state.selector_name
            for question, learner in zip(state.questions, self.learners, strict=False):
                learner.change_selector(self._make_selector(question))
        pace, self._cards_at_last_queue = state.cards - self._cards_at_last_queue, state.cards
        count = min(BATCH + 3 * max(pace, 0) + len(state.due), LONGEST_QUEUE)
        picks = [learner.select(count).tolist() for learner in self.learners]
        turn = state.cards % len(picks)
        mixed = chain.from_iterable(zip_longest(*picks[turn:], *picks[:turn]))
        rows = [row for row in dict.fromkeys(mixed) if row is not None][:count]
        order, first = self.draws.test_order, state.questions[0]
        upcoming = order[: 4 * (state.test_cards + count)]
        tests = upcoming[first.own[upcoming] == UNLABELED][: 2 + count // 2].tolist()
        if checking := self.checking:
            draws = checking.check.draws[: len(checking.outcomes) + count].tolist()
            tests += [row for row in draws if row not in checking.outcomes][:count]
        deals = self.deals(rows + tests)
        return Queue(deals[: len(rows)], deals[len(rows) :])

    def _make_selector(self, question: Question) -> Any:
        name, sought = self.state.selector_name, self.state.sought
        if sought and sought[0] != question.asked.question:
            name = name.partition("=")[0]
        return registry.make_selector(name, seed=self.state.project.seed)

    def deals(self, rows: list[int]) -> tuple[Deal, ...]:
        ranked = [
            rankings(question, learner.predict_proba(learner.dataset.rows(rows)))
            for question, learner in zip(self.state.questions, self.learners, strict=False)
        ]
        return tuple(
            Deal(row, self._reason(row), ranking)
            for row, ranking in zip(rows, zip(*ranked, strict=True), strict=True)
        )

    def _reason(self, row: int) -> str:
        for question, learner in zip(self.state.questions, self.learners, strict=False):
            if reason := learner.reasons.get(row):
                return f"{question.asked.name}: {reason}" if len(self.learners) > 1 else reason
        return ""


def describe_fit(question: int, learner: ActiveLearner) -> events.Fit:
    """What the log keeps of a fitted learner, with enough of its predictions to check a rebuild."""
    pool = learner.dataset.pool
    probes: Indices = pool[:: max(len(pool) // PROBES, 1)][:PROBES]
    probabilities = learner.predict_proba(learner.dataset.rows(probes))
    if not probabilities.shape[1]:
        probes, probabilities = probes[:0], np.zeros((0, 1))
    trained_on, score = learner.history[-1]
    return events.Fit(
        question,
        registry.describe_model(learner.model),
        trained_on,
        mask_digest(learner.dataset),
        asdict(score),
        pack(probes),
        probabilities.max(axis=1).astype("<f4").tobytes(),
        pack(probabilities.argmax(axis=1)),
    )


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("labelog", "numpy", "scipy", "scikit-learn")}


def rankings(question: Question, probabilities: Floats) -> list[Ranking]:
    ids = np.array([label.id for label in question.labels.live], np.int64)
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :RECOMMENDATIONS]
    values = np.take_along_axis(probabilities, best, axis=1).astype(float).round(4)
    pairs = zip(ids[best].tolist(), values.tolist(), strict=True)
    return [tuple(zip(labels, shares, strict=True)) for labels, shares in pairs]
