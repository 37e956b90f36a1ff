"""A project as it was: its masks at once, and its models rebuilt and checked on demand."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset, mask_digest, plan_features
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.learning import registry
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Indices
from labelog.server.learning.registry import MissingPartError
from labelog.store import events
from labelog.store.codec import unpack
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.server.learning.loop import ActiveLearner
    from labelog.server.learning.predictor import Predictor

TOLERANCE = 1e-3
"""How far a rebuilt probability may lie from the recorded one."""


class RebuildError(LabelogError):
    """The model that was rebuilt is not the one that the log recorded."""


class Rebuilt(NamedTuple):
    learner: "ActiveLearner"
    difference: float
    """The largest one between its probabilities and the recorded ones."""
    matches: bool
    redacted: int = 0
    """How many of the items that it had used were redacted since, and are left out."""


class Past:
    """One question at one point in the log.

    A model of your own must be given again as `model`; so must the rows `X` of a script's loop,
    unless they were plain texts.
    """

    def __init__(
        self,
        reader: Reader,
        state: State,
        question: Question,
        retrain: events.ModelRetrained | None = None,
        *,
        model: Any = None,
        X: Any = None,
    ) -> None:
        self._reader, self._state, self._question = reader, state, question
        self._retrain, self._model, self._X = retrain, model, X
        self.question = question.asked.name
        self.event = state.seq
        self.time = state.time
        self.iteration = retrain.iteration if retrain else state.iteration

    @cached_property
    def dataset(self) -> Dataset:
        return self._dataset(self._state)

    def _dataset(self, state: State) -> Dataset:
        retrain, draws = self._retrain, Draws(state)
        encoder, pool = (retrain.encoder, retrain.pool) if retrain else plan_features(state, draws)
        examples = StoredExamples(self._reader, state, encoder)
        pooled = retrain is None or retrain.pooled
        dataset = make_dataset(state, draws, self._question, examples, pool, pooled=pooled)
        if retrain and retrain.script:
            dataset.X = self._X if self._X is not None else examples[: state.size].texts
        return dataset

    @cached_property
    def item_ids(self) -> list[str]:
        """The id of each row of `dataset`."""
        return [item.id for page in self._reader.items.pages(0, self._state.size) for item in page]

    @cached_property
    def model(self) -> "Predictor":
        """The iteration's model, with a column for each of `dataset.classes`."""
        rebuilt = self.rebuild()
        if rebuilt.redacted:
            warnings.warn(self.explain(rebuilt), stacklevel=3)
        elif not rebuilt.matches:
            raise RebuildError(self.explain(rebuilt))
        return rebuilt.learner.predictor

    @property
    def fit(self) -> events.Fit:
        """What the log recorded of this question's model."""
        return self._recorded()[1]

    def masks_match(self) -> bool:
        return mask_digest(self.dataset) == self.fit.masks

    def rebuild(self) -> Rebuilt:
        from labelog.server.learning.loop import ActiveLearner

        retrain, fit = self._recorded()
        if retrain.script and self._model is None:
            raise MissingPartError(
                f"A script trained iteration {retrain.iteration} with {fit.model['name']}: "
                "give that model again, as in `project.at(iteration=N, model=..., X=...)`."
            )
        model = self._model
        if model is None:
            model = registry.rebuild_model(fit.model, retrain.seed)
        dataset, gone = self.dataset, self._redacted_since()
        if len(gone):
            encoded = self._state.features.encoded.copy()
            encoded[gone] = False
            features = replace(self._state.features, encoded=encoded)
            redacted = self._state.redacted | set(gone.tolist())
            dataset = self._dataset(replace(self._state, redacted=redacted, features=features))
        learner = ActiveLearner(model, dataset, None, seed=retrain.seed).fit()
        probes, guesses = unpack(fit.probes), unpack(fit.guesses)
        difference, kept = 0.0, ~np.isin(probes, gone)
        if kept.any():
            found = learner.predict_proba(dataset.rows(probes[kept]))
            both = [found[np.arange(len(found)), guesses[kept]], found.max(axis=1)]
            difference = float(np.abs(both - np.frombuffer(fit.fingerprint, "<f4")[kept]).max())
        matches = difference <= TOLERANCE and self.masks_match()
        return Rebuilt(learner, difference, matches, len(gone))

    def _redacted_since(self) -> Indices:
        """The rows that the model trained on or referred to, and that have been erased."""
        used = np.union1d(self.dataset.get_train_indices(), self.dataset.pool)
        if self._question.asked.per != "item":
            used = self._question.families(used)
        return np.intersect1d(used, list(self._reader.redacted() - self._state.redacted)).astype(
            int
        )

    def explain(self, rebuilt: Rebuilt) -> str:
        """Why a rebuilt model differs from the record."""
        from labelog.server.fitting.learners import libraries

        retrain, _ = self._recorded()
        start = f"Iteration {retrain.iteration} rebuilds {rebuilt.difference:.4f} off its record"
        if rebuilt.redacted:
            return f"{start}, without {counted(rebuilt.redacted, 'item')} redacted since."
        then = [f"{x} {v}" for x, v in retrain.libraries.items() if libraries().get(x) != v]
        if then:
            return f"{start}: it was trained with {', '.join(then)}, so try with those."
        return f"{start}: check that the model is the same, and run `labelog verify`."

    def _recorded(self) -> tuple[events.ModelRetrained, events.Fit]:
        number = self._question.asked.question
        if self._retrain is None or number >= len(self._retrain.fits):
            raise LabelogError("Only an iteration has a model: ask for `at(iteration=N)`.")
        return self._retrain, self._retrain.fits[number]
