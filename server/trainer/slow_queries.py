"""The requests that fit models of their own. They run beside the retraining, never in its way."""

from functools import singledispatchmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from labelog.server.audit import diff, exploration, mistakes
from labelog.server.fitting.prompt_planning import PromptPlanner
from labelog.server.fitting.takeaway import FinalModels
from labelog.server.model_file import LoadedModel, load_model
from labelog.server.model_file.predictions import predictions
from labelog.server.protocol import replies, requests
from labelog.server.protocol.explore_replies import Groups
from labelog.server.protocol.explore_requests import Explore, GetLabelItems
from labelog.server.protocol.requests import Request
from labelog.server.protocol.suggestion_requests import Plan, PlanSuggestions
from labelog.store.reader import Reader


class SlowQueries:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._state = reader, reader.state()
        self._models: dict[object, LoadedModel] = {}
        self._planner = PromptPlanner(reader, self._state)

    @staticmethod
    def takes(request: Request[Any]) -> bool:
        fitting = requests.Review | requests.Diff | requests.Predict | requests.Train
        return isinstance(request, fitting | PlanSuggestions | Explore | GetLabelItems)

    def answer(self, request: Request[Any], blind: bool) -> Any:
        self._reader.catch_up(self._state)
        return self._answer(request, blind)

    @singledispatchmethod
    def _answer(self, request: Request[Any], blind: bool) -> Any:
        raise AssertionError(request)

    @_answer.register
    def _plan(self, request: PlanSuggestions, blind: bool) -> Plan:
        return self._planner.plan(request)

    @_answer.register
    def _review(self, request: requests.Review, blind: bool) -> replies.Matches:
        question = self._state.question(request.question)
        return mistakes.likely_mistakes(self._reader, self._state, question, request.limit)

    @_answer.register
    def _explore(self, request: Explore, blind: bool) -> Groups:
        return exploration.explore(self._reader, self._state, request)

    @_answer.register
    def _label_items(self, request: GetLabelItems, blind: bool) -> replies.Matches:
        return exploration.label_items(self._reader, self._state, request)

    @_answer.register
    def _train(self, request: requests.Train, blind: bool) -> bytes:
        with TemporaryDirectory() as folder:
            FinalModels(self._reader, self._state).save(Path(folder, "model"))
            return Path(folder, "model").read_bytes()

    @_answer.register
    def _diff(self, request: requests.Diff, blind: bool) -> replies.Difference:
        return diff.difference(self._reader, request.before, request.after, request.limit)

    @_answer.register
    def _predict(
        self, request: requests.Predict, blind: bool
    ) -> tuple[dict[str, replies.Prediction], ...]:
        state = self._state
        blind = blind and any(question.awaiting for question in state.questions)
        if (key := (state.last_model_input, blind)) not in self._models:
            other = (state.last_model_input, not blind)
            self._models = {x: model for x, model in self._models.items() if x == other}
            with TemporaryDirectory() as folder:
                FinalModels(self._reader, state, blind=blind).save(Path(folder, "model"))
                self._models[key] = load_model(Path(folder, "model"))
        return predictions(self._models[key], request.texts)
