"""Models that may use every answer and need every vector: to take away, to fill in, to review."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset, plan_features, usable_rows
from labelog.server.fitting.folding import folded_names
from labelog.server.fitting.project_encoder import load_project_encoder
from labelog.server.fitting.stored_examples import StoredExamples, contents
from labelog.server.fitting.suggested import fold_suggestions, hide_test_suggestions
from labelog.server.learning import registry
from labelog.server.learning.dataset import POOL_SIZE, Dataset
from labelog.server.learning.encoders import (
    Content,
    Encoder,
    encode_in_batches,
    phrases_to_encode,
    unpinned,
)
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.scores import ENOUGH_TEST_ITEMS, score
from labelog.server.learning.models.offsets import cross_validated_offsets
from labelog.server.learning.suggestions.distillation import distilled
from labelog.server.model_file import answers_from, save_model, saved_form
from labelog.server.model_file.families import SavedModel
from labelog.server.protocol.records import Given, Progress
from labelog.server.views.overview import score_view
from labelog.store.protection import protected
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


class FinalModels:
    """Makes the vectors that the file lacks, in memory, or does without them and says so."""

    def __init__(
        self,
        reader: Reader,
        state: State,
        progress: Progress | None = None,
        model: str | None = None,
        *,
        blind: bool = False,
    ) -> None:
        """`blind` models are for annotators, and lack the answers that someone is yet to see."""
        self._model, self._blind = model or state.model.name, blind
        self._saved: dict[ActiveLearner, SavedModel | ActiveLearner] = {}
        self._reader, self._progress, self.draws = reader, progress, Draws(state)
        self.state = self._stored = state
        self.notes: list[str] = []
        self.encoder_spec = state.features.spec
        self._learners: dict[tuple[int, float | None], ActiveLearner] = {}
        encoder, self._pool = plan_features(state, self.draws)
        usable = usable_rows(state, self.draws, with_vectors=False)
        if self.encoder_spec and (usable & ~state.features.encoded).any() and self._encoder:
            self.state = replace(state, features=replace(state.features, encoded=usable))
            self._pool = min(int(usable.sum()), POOL_SIZE)
            self.examples: StoredExamples = _Completed(reader, self.state, self._encode)
        else:
            self.examples = StoredExamples(reader, state, encoder)
            self.encoder_spec = self.encoder_spec if encoder else None

    def dataset(
        self, question: Question, *, scored: bool = False, fold_under: float | None = 0.0
    ) -> Dataset:
        """`fold_under=None` folds rare classes as the question itself asks."""
        dataset = make_dataset(
            self.state,
            self.draws,
            question,
            self.examples,
            self._pool,
            scored=scored,
            blind=self._blind,
        )
        _fold(dataset, folded_names(question, fold_under))
        if self.encoder_spec and self.state.project.kind == "text":
            known = dataset.hints.vectors
            missing = [
                x for x in phrases_to_encode(dataset.classes, dataset.hints) if x not in known
            ]
            if missing and self._encoder:
                known.update(zip(missing, self._encode([*map(Content, missing)]), strict=True))
        return dataset

    def learner(self, question: Question, fold_under: float | None = None) -> ActiveLearner:
        key = (question.asked.question, fold_under)
        if key not in self._learners:
            if not len(question.settling()):
                raise LabelogError(f"{question.asked.name!r} has no answers yet: label some first.")
            self._learners[key] = self._fit(self.dataset(question, fold_under=fold_under))
        return self._learners[key]

    def _fit(self, dataset: Dataset) -> ActiveLearner:
        model = registry.make_model(self._model, seed=dataset.seed)
        return ActiveLearner(model, dataset, None, seed=dataset.seed).fit()

    def _offsets(self, learner: ActiveLearner, wanted: bool) -> Floats | None:
        return cross_validated_offsets(learner, self.draws.groups) if wanted else None

    def _scores(
        self, question: Question, fold_under: float | None, offsets: bool
    ) -> dict[str, Any]:
        """Those of a twin that was kept from the test answers, and then saved in the same way."""
        dataset = self.dataset(question, scored=True, fold_under=fold_under)
        rows = dataset.get_test_indices()
        scores: dict[str, Any] = {"test_items": len(rows)}
        if len(rows) >= ENOUGH_TEST_ITEMS:
            hide_test_suggestions(dataset, self.draws.groups)
            twin = distilled(self._fit(dataset))
            found = saved_form(twin).predict_proba(dataset.rows(rows))
            if (added := self._offsets(twin, offsets)) is not None:
                found = found + added
            measured = score(dataset.targets(rows), found, dataset.classes)
            measures = score_view(0, 0, asdict(measured)).measures
            for name, each in measures.items():
                scores[name] = round(each.value, 4)
                if each.low < each.high:
                    scores[f"{name}_interval"] = [round(each.low, 4), round(each.high, 4)]
        return scores

    def predict(self, question: Question, rows: Sequence[int], fold: float | None) -> list[Given]:
        """Exactly what the model's file would, but for suggestions, which a file cannot see."""
        learner = self.learner(question, fold)
        if learner not in self._saved:
            self._saved[learner] = learner if question.suggestions else saved_form(learner)
        probabilities = self._saved[learner].predict_proba(learner.dataset.rows(rows))
        return answers_from(probabilities, learner.dataset.classes, question.asked.multi_label)

    def save(
        self,
        path: Path,
        iteration: int | None = None,
        *,
        fold_under: float | None = None,
        offsets: bool = False,
    ) -> dict[str, Any]:
        state = self.state
        answered = [each for each in state.questions if len(each.settling())] or state.questions
        learners = {each.asked.name: distilled(self.learner(each, fold_under)) for each in answered}
        scores = {each.asked.name: self._scores(each, fold_under, offsets) for each in answered}
        facts = {
            "project": self._reader.path.name,
            "iteration": iteration or state.iteration,
            "events": state.seq,
            "head": state.hash.hex(),
            "scores": scores,
        }
        project = state.project
        return save_model(
            path,
            learners,
            self._pinned_spec(),
            facts,
            kind=project.kind,
            masking=project.masking,
            offsets={name: self._offsets(each, offsets) for name, each in learners.items()},
            per={each.asked.name: each.asked.per for each in answered},
            text_columns=state.sources[0].text_columns if state.sources else (),
            protected=protected(self._reader, state, path),
        )

    @cached_property
    def _encoder(self) -> Encoder | None:
        try:
            return load_project_encoder(self._reader, self._stored, self._progress)
        except LabelogError as error:
            stored = self._stored.features.encoded.any()
            used = "the vectors in the project" if stored else "word features"
            self.notes.append(f"Only {used} were used. {error}")
            return None

    def _pinned_spec(self) -> dict[str, Any] | None:
        spec = self.encoder_spec
        if spec and spec == unpinned(spec) and self._encoder:
            return self._encoder.spec
        return spec

    def _encode(self, batch: list[Content]) -> Floats:
        assert self._encoder
        return encode_in_batches(self._encoder, batch, self._progress).astype(np.float32)


class _Completed(StoredExamples):
    def __init__(
        self, reader: Reader, state: State, encode: Callable[[list[Content]], Floats]
    ) -> None:
        (first,) = encode(contents(reader, np.flatnonzero(state.features.encoded)[:1].tolist()))
        super().__init__(reader, state, state.features.seq, len(first))
        self._encode = encode

    def _load(self, rows: Indices) -> tuple[list[str], Any]:
        texts, vectors = super()._load(rows)
        missing = ~vectors.any(axis=1) & self._state.features.encoded[rows]
        if missing.any():
            vectors[missing] = self._encode(contents(self._reader, rows[missing].tolist()))
        return texts, vectors


def _fold(dataset: Dataset, names: dict[str, str]) -> None:
    if all(old == new for old, new in names.items()):
        return
    classes = list(dict.fromkeys(names.values()))
    places = np.array([classes.index(names[old]) for old in dataset.classes])
    fold_suggestions(dataset, places)
    if dataset.multi_label:
        onto = sparse.csr_array(np.eye(len(classes), dtype=np.int8)[places])
        dataset.indicator = (dataset.indicator @ onto).sign()
    else:
        dataset.y = np.where(dataset.y >= 0, places[np.maximum(dataset.y, 0)], dataset.y)
    old, words = dataset.hints, dict[int, tuple[str, ...]]()
    for index, accepted in old.words.items():
        words[int(places[index])] = words.get(int(places[index]), ()) + accepted
    descriptions = {int(places[index]): text for index, text in old.descriptions.items()}
    dataset.classes = classes
    dataset.hints = replace(old, descriptions=descriptions, words=words, rejected_words={})
