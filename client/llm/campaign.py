"""Gets suggestions for many items, a few calls at once. Each is on disk before the next call."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from labelog.client.connection import Client
from labelog.client.llm.completions import NoSuggestionError
from labelog.client.llm.language_model import LanguageModel
from labelog.errors import LabelogError
from labelog.server.protocol import suggestion_requests as requests
from labelog.server.protocol.suggestion_requests import Planned, PromptMaterial

ROUND = 200
SELECTIVE_ROUND = 60
"""Smaller, so that each choice of items learns from the suggestions before it."""
HOPELESS = 20
"""So many calls in a row with no suggestion end the run."""


class Campaign:
    def __init__(
        self, project: Client, source: str, question: str | None, limit: int | None
    ) -> None:
        self._project = project
        self._request = requests.PlanSuggestions(source, 0, question=question)
        left = project.send(self._request).left
        self.total = left if limit is None else min(left, limit)
        self._request = replace(self._request, selective=self.total < left)
        self.added = 0
        self.failures: Counter[str] = Counter()
        """How many items got no suggestion, by cause."""
        self._failed: list[str] = []
        self._failed_in_a_row = 0
        self._round = self._plan()

    @property
    def done(self) -> int:
        return self.added + len(self._failed)

    def first_prompt(self) -> PromptMaterial | None:
        return next(filter(None, map(self._material, self._round)), None)

    def run(self, model: LanguageModel, parallel: int, progress: Callable[[], None]) -> None:
        with ThreadPoolExecutor(parallel) as threads:
            try:
                while self._round:
                    self._run_round(model, threads, parallel, progress)
                    self._round = self._plan()
            finally:
                model.stop()

    def _run_round(
        self,
        model: LanguageModel,
        threads: ThreadPoolExecutor,
        parallel: int,
        progress: Callable[[], None],
    ) -> None:
        waiting: Iterator[Planned] = iter(self._round)
        calls: dict[Future[None], Planned] = {}
        while True:
            # The first call goes alone, so that a wrong key or name costs one.
            while len(calls) < (parallel if self.done else 1) and (item := next(waiting, None)):
                calls[threads.submit(self._ask, model, item)] = item
            if not calls:
                return
            for call in wait(calls, 0.5, FIRST_COMPLETED).done:
                self._count(calls.pop(call), call)
            progress()

    def _ask(self, model: LanguageModel, item: Planned) -> None:
        # Fetched only now, so that an item that was redacted meanwhile is not sent.
        if (material := self._material(item)) is None:
            raise NoSuggestionError("the text had been redacted")
        suggestion = requests.ItemSuggestion(item.item_id, *model.suggest(material))
        adding = requests.AddSuggestions(self._request.source, (suggestion,), material.question)
        if not self._project.send(adding).count:
            raise NoSuggestionError("the project changed during the call: run this again")

    def _count(self, item: Planned, call: Future[None]) -> None:
        try:
            call.result()
            self.added, self._failed_in_a_row = self.added + 1, 0
        except NoSuggestionError as error:
            self._failed.append(item.item_id)
            self.failures[str(error)] += 1
            self._failed_in_a_row += 1
        if self._failed_in_a_row >= HOPELESS:
            raise LabelogError(f"Stopped, as {HOPELESS} calls in a row gave no suggestion.")

    def _plan(self) -> tuple[Planned, ...]:
        size = max(SELECTIVE_ROUND, self.done // 10) if self._request.selective else ROUND
        if (count := min(size, self.total - self.done)) <= 0:
            return ()
        return self._project.send(replace(self._request, count=count, skip=(*self._failed,))).items

    def _material(self, item: Planned) -> PromptMaterial | None:
        request = requests.GetPromptMaterial(item.item_id, item.similar, self._request.question)
        return self._project.send(request)
