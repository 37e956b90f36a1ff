"""What a source would say of any item, judged by what it said of the similar ones."""

from typing import Any

import numpy as np
from sklearn.base import clone

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.examples import Examples, Floats, Hints, Indices
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.default.pool import fingerprints
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.learning.suggestions.suggested_rows import Suggestions
from labelog.server.learning.text.phrases import JUDGMENTS

SPREAD_ROWS = 2000
CACHED_ITEMS = 16_000
_POOL_PROBES = 32


class Spread:
    """A default model that is fitted to a bounded sample of one source's suggestions.

    An item of that sample gets its leave-one-out prediction, which is then evidence apart from
    its own suggestion. No answer enters, so the work is kept until the suggestions change.
    """

    def __init__(self, like: Any) -> None:
        """It has the version of the project's model, or a fixed one if that is of another kind."""
        self._model = clone(like) if isinstance(like, DefaultModel) else DefaultModel(version=2)
        self._inputs: object = None
        self._known: dict[int, Floats] = {}

    def update(self, dataset: Dataset, suggestions: Suggestions) -> None:
        rows, keys = distinct_sample(dataset, np.flatnonzero(suggestions.covered), SPREAD_ROWS)
        self.suggestions = suggestions[rows]
        marks = self.suggestions.marks(len(dataset.classes))
        probes = dataset.rows(dataset.pool[:: len(dataset.pool) // _POOL_PROBES + 1])
        unnamed = _without_answers_or_names(dataset)
        pool = dataset.pool.tobytes(), fingerprints(probes), list(unnamed.hints.vectors)
        inputs = keys, marks.tobytes(), pool
        if inputs == self._inputs:
            return
        self._model.prepare(unnamed)
        targets = marks.astype(np.int8) if dataset.multi_label else marks.argmax(axis=1)
        self._model.fit(dataset.rows(rows), targets)
        self.held_out: Floats = self._model.held_out_proba()
        self._sampled = dict(zip(keys, self.held_out, strict=True))
        self._inputs, self._known = inputs, dict(self._sampled)

    def predict_proba(self, items: Examples) -> Floats:
        if len(self._known) > CACHED_ITEMS:
            self._known = dict(self._sampled)
        keys = fingerprints(items)
        if new := {key: row for row, key in enumerate(keys) if key not in self._known}:
            probabilities = self._model.predict_proba(items[list(new.values())])
            self._known.update(zip(new, probabilities, strict=True))
        return np.array([self._known[key] for key in keys]).reshape(-1, self.held_out.shape[1])


def distinct_sample(dataset: Dataset, rows: Indices, size: int) -> tuple[Indices, list[int]]:
    """At most `size` of the rows, no two alike, with a hash of each one's content."""
    if len(rows) > size:
        lots = shuffle_keys(rows, dataset.seed, "suggested")
        rows = np.sort(rows[np.argpartition(lots, size)[:size]])
    by_content = dict(zip(fingerprints(dataset.rows(rows)), rows.tolist(), strict=True))
    return np.array(list(by_content.values()), np.int64), list(by_content)


def _without_answers_or_names(dataset: Dataset) -> Dataset:
    """The project's own model already says what those do."""
    known = dataset.hints.vectors
    judgments = {phrase: known[phrase] for phrase in JUDGMENTS if phrase in known}
    return Dataset.from_mask(
        dataset.X,
        np.broadcast_to(UNLABELED, len(dataset)),
        classes=range(len(dataset.classes)),
        indicator=dataset.indicator,
        hints=Hints(vectors=judgments, views=dataset.hints.views),
        pool=dataset.pool,
        seed=dataset.seed,
    )
