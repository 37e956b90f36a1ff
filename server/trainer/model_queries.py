"""The requests that need the live model or the encoder, answered between two retrains."""

from dataclasses import asdict
from functools import singledispatchmethod
from pathlib import Path
from typing import Any

from labelog.errors import LabelogError
from labelog.server.audit import search
from labelog.server.audit.source_views import source_views
from labelog.server.dealing.deals import Deal
from labelog.server.fitting.datasets import make_dataset, plan_features, usable_rows
from labelog.server.fitting.guessing import guesses_by_answer
from labelog.server.fitting.learners import Trainer
from labelog.server.fitting.part_choice import setting_events
from labelog.server.fitting.project_encoder import load_project_encoder
from labelog.server.learning import registry
from labelog.server.learning.encoders import Content, Encoder
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.intervals import Interval
from labelog.server.learning.metrics.scores import decide, score_detail
from labelog.server.protocol import replies, requests
from labelog.server.protocol.catalog import WRITERS
from labelog.server.protocol.requests import Reply, Request
from labelog.server.trainer import messages
from labelog.server.trainer.slow_queries import SlowQueries
from labelog.server.views.label_shares import PREDICTED_ROWS, ShareCounter, rows_by_value
from labelog.server.views.overview import score_view
from labelog.store import events
from labelog.store.question import Question
from labelog.store.reader import Reader


class Queries:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._reader, self._state = trainer, trainer.reader, trainer.state
        self._encoders: dict[int, Encoder] = {}
        self._blind: tuple[object, Any] = (None, None)

    @staticmethod
    def needs_model(request: Request[Any]) -> bool:
        own = messages.Recommend | messages.Guess
        return isinstance(
            request, own | requests.GetScores | requests.GetWords | requests.GetShares
        )

    @singledispatchmethod
    def answer(self, request: Request[Any], blind: bool) -> Any:
        raise AssertionError(request)

    @answer.register
    def _recommend(self, request: messages.Recommend, blind: bool) -> Deal:
        self._learner(self._state.questions[-1])
        return self._trainer.deals([request.row])[0]

    @answer.register
    def _guess(self, request: messages.Guess, blind: bool) -> messages.Guessed:
        question = self._state.questions[request.question]
        return guesses_by_answer(question, self._learner(question), self._trainer.draws)

    @answer.register
    def _check(self, request: messages.CheckSettings, blind: bool) -> tuple[events.Event, ...]:
        return setting_events(self._reader, self._state, **vars(request.change))

    @answer.register
    def _options(self, request: requests.GetOptions, blind: bool) -> replies.Options:
        return replies.Options(
            {name: registry.summary("selector", name) for name in registry.selector_names()},
            {name: registry.summary("model", name) for name in registry.model_names()},
            tuple(WRITERS),
        )

    @answer.register
    def _scores(self, request: requests.GetScores, blind: bool) -> replies.ScoreDetail:
        question = self._state.question(request.question)
        learner = self._learner(question, blind)
        dataset, (trained_on, score) = learner.dataset, learner.history[-1]
        rows = dataset.get_test_indices()
        predicted = decide(learner.predict_proba(dataset.rows(rows)), dataset.multi_label)
        detail = score_detail(dataset.targets(rows), predicted, dataset.classes)
        classes = tuple(
            replies.ClassScore(
                each.label,
                each.support,
                _estimate(each.precision, each.precision_interval),
                _estimate(each.recall, each.recall_interval),
            )
            for each in detail.classes
        )
        return replies.ScoreDetail(
            score_view(self._state.iteration, trained_on, asdict(score)),
            classes,
            tuple(replies.Confusion(*each) for each in detail.confusions),
            source_views(dataset),
        )

    @answer.register
    def _shares(self, request: requests.GetShares, blind: bool) -> tuple[replies.Shares, ...]:
        question = self._state.question(request.question)
        groups = rows_by_value(self._reader, self._state, request.by) if request.by else {}
        counter = self.share_counter(question, blind, PREDICTED_ROWS)
        return counter.among(), *(counter.among(rows, value) for value, rows in groups.items())

    def share_counter(self, question: Question, blind: bool, most: int) -> ShareCounter:
        state, trainer, learner = self._state, self._trainer, self._learner(question, blind)
        usable = usable_rows(state, trainer.draws, trainer.examples.encoder is not None)

        def predict(rows: Indices) -> Floats:
            return learner.predict_proba(learner.dataset.rows(rows))

        return ShareCounter(state, question, predict, usable, blind, most)

    @answer.register
    def _words(self, request: requests.GetWords, blind: bool) -> dict[str, tuple[str, ...]]:
        from labelog.server.learning.text.word_proposals import propose_words

        question = self._state.question(request.question)
        learner = self._learner(question, blind)
        proposed = propose_words(learner.dataset, learner.model, max(request.limit, 0))
        return {learner.dataset.classes[index]: tuple(words) for index, words in proposed.items()}

    @answer.register
    def _search(self, request: messages.Nearest, blind: bool) -> list[tuple[int, float]]:
        features = self._state.features
        if not features.spec:
            raise LabelogError("This project has no encoder: choose one, or search by words.")
        if not features.encoded.any():
            raise LabelogError("No item has a vector yet: they are made while you label or serve.")
        if isinstance(request.to, int):
            return search.neighbors(self._reader, self._state, request.to, request.limit)
        if self._state.project.kind != "text":
            raise LabelogError(
                "Only texts can be searched by meaning: ask for an item's neighbors."
            )
        if features.seq not in self._encoders:
            self._encoders = {features.seq: load_project_encoder(self._reader, self._state)}
        (vector,) = self._encoders[features.seq].encode([Content(request.to)])
        return search.nearest(self._reader, self._state, vector, request.limit)

    def _learner(self, question: Question, blind: bool = False) -> ActiveLearner:
        state, trainer, number = self._state, self._trainer, question.asked.question
        if number >= len(trainer.learners):
            raise LabelogError("There is no model yet: give the project some labels first.")
        live = trainer.learners[number]
        if not (blind and question.awaiting):
            return live
        if self._blind[0] != (key := (number, live.dataset)):
            pool, seed = plan_features(state, trainer.draws)[1], state.project.seed
            dataset = make_dataset(
                state, trainer.draws, question, trainer.examples, pool, blind=True
            )
            model = registry.make_model(state.model.name, seed=seed)
            self._blind = key, ActiveLearner(model, dataset, None, seed=seed).fit()
        learner: ActiveLearner = self._blind[1]
        return learner


def answer_once(path: Path, request: Request[Reply], blind: bool) -> Reply:
    """For a single command, with no trainer running."""
    with Reader(path) as reader:
        reply: Reply
        if SlowQueries.takes(request):
            reply = SlowQueries(reader).answer(request, blind)
            return reply
        trainer = Trainer(reader)
        if Queries.needs_model(request):
            trainer.fit()
        reply = Queries(trainer).answer(request, blind)
        return reply


def _estimate(share: float | None, interval: Interval | None) -> replies.Estimate | None:
    return None if share is None or interval is None else replies.Estimate(share, *interval)
