"""Plans a language model's calls: which items come next, and the examples for each."""

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset, plan_features
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Indices
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.learning.suggestions.choosing import most_instructive, similar_answered
from labelog.server.learning.suggestions.suggested_rows import suggestions_in
from labelog.server.protocol.suggestion_requests import Plan, Planned, PlanSuggestions
from labelog.store import naming
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

EXAMPLES = 8
LONGEST_PLAN = 500


class PromptPlanner:
    """`state` is kept up to date by the caller. One planner reuses its model's work on the pool."""

    def __init__(self, reader: Reader, state: State) -> None:
        self._reader, self._state, self._model = reader, state, DefaultModel()

    def plan(self, request: PlanSuggestions) -> Plan:
        state, source = self._state, naming.clean(request.source, "source's name")
        question, draws = state.question(request.question), Draws(state)
        if state.project.kind == "image":
            raise LabelogError("Prompts hold no images: import labels with --suggestion-column.")
        if not question.labels.live:
            raise LabelogError(f"{question.asked.name!r} has no labels to suggest: add some first.")
        encoder, pool = plan_features(state, draws)
        examples = StoredExamples(self._reader, state, encoder)
        dataset = make_dataset(state, draws, question, examples, pool)
        waiting = self._waiting(question, dataset, source, request.skip)
        rows = waiting[: min(max(request.count, 0), LONGEST_PLAN)]
        if request.selective and 0 < len(rows) < len(waiting):
            choice = dataset, source, waiting, draws.reserved
            rows = most_instructive(self._model, *choice, len(rows))
        similar = similar_answered(dataset, rows, draws.groups, draws.reserved, EXAMPLES)
        return Plan(len(waiting), tuple(map(Planned, self._ids(rows), map(self._ids, similar))))

    def _waiting(
        self, question: Question, dataset: Dataset, source: str, skip: tuple[str, ...]
    ) -> Indices:
        """Shuffled anew as they dwindle, so that those which a model refuses never lead the way."""
        waiting = question.leader == np.arange(self._state.size)
        waiting[list(question.redacted | self._state.redacted)] = False
        waiting[[item.row for item in self._reader.items.where("id", skip)]] = False
        for each in suggestions_in(dataset.X):
            if each.source == source:
                waiting &= ~each.covered
        rows = np.flatnonzero(waiting)
        return rows[np.argsort(shuffle_keys(rows, dataset.seed, f"prompts/{len(rows)}"))]

    def _ids(self, rows: Indices) -> tuple[str, ...]:
        return tuple(item.id for item in self._reader.items.take(rows.tolist()))
