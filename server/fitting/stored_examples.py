"""A project's rows as models see them, read from the file when they are asked for."""

from typing import Any

import numpy as np

from labelog.server.learning.encoders import Content, view_widths
from labelog.server.learning.examples import Examples, Indices
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.store.vectors import STORED

CACHED_ROWS = 40_000


class StoredExamples:
    """A row has a vector only if `state` says so, which is what makes a past fit repeatable."""

    def __init__(self, reader: Reader, state: State, encoder: int | None, width: int = 0) -> None:
        self._reader, self._state, self.encoder = reader, state, encoder
        self._width = width or (reader.vectors.width(encoder) if encoder else 0)
        # Untouched pages cost no memory, so a small project does not pay for the whole cache.
        self._vectors = np.empty((CACHED_ROWS, self._width), STORED)
        self._texts: list[str] = []
        self._places = np.zeros(0, np.int32)
        self._pooled: dict[int, PooledExamples] = {}

    def per_group(self, question: Question) -> "PooledExamples":
        number = question.asked.question
        return self._pooled.setdefault(number, PooledExamples(self, question, self._state))

    def __len__(self) -> int:
        return self._state.size

    def __getitem__(self, rows: Any) -> Examples:
        rows = np.atleast_1d(np.arange(len(self))[rows] if isinstance(rows, slice) else rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        originals = self._state.original[rows].astype(np.int64)
        if len(rows) > CACHED_ROWS // 2:
            return Examples(*self._load(originals))
        # A row that is encoded later gets a new slot.
        slots = 2 * originals + self._state.features.encoded[originals]
        if len(self._places) != 2 * len(self) or len(self._texts) + len(rows) > CACHED_ROWS:
            self._places, self._texts = np.full(2 * len(self), -1, np.int32), []
        missing = np.unique(slots[self._places[slots] < 0])
        if len(missing):
            start, (texts, vectors) = len(self._texts), self._load(missing // 2)
            self._texts += texts
            self._vectors[start : len(self._texts)] = vectors
            self._places[missing] = np.arange(start, len(self._texts))
        places = self._places[slots]
        texts = [self._texts[at] for at in places.tolist()]
        return Examples(texts, self._vectors[places].astype(np.float32))

    def _load(self, rows: Indices) -> tuple[list[str], Any]:
        texts = [""] * len(rows)
        if self._state.project.kind == "text":
            texts = self._reader.items.model_texts(rows.tolist())
        vectors = np.zeros((len(rows), self._width), np.float32)
        if self.encoder:
            encoded = self._state.features.encoded[rows]
            stored = self._reader.vectors.take(self.encoder, rows[encoded].tolist(), self._width)
            vectors[encoded] = stored
        return texts, vectors


class PooledExamples:
    """For a question that is asked per turn or dialogue: each row stands for the whole of its."""

    def __init__(self, examples: StoredExamples, question: Question, state: State) -> None:
        self._examples, self._question, self._state = examples, question, state

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, rows: Any) -> Examples:
        from labelog.server.learning.pooling import pooled  # scipy would slow every import.

        leaders, places = np.unique(np.atleast_1d(self._question.leader[rows]), return_inverse=True)
        members = np.sort(self._question.families(leaders))
        views = view_widths(self._state.features.spec) if self._examples.encoder else ()
        return pooled(self._examples[members], self._question.leader[members], views)[places]


def contents(reader: Reader, rows: list[int]) -> list[Content]:
    """Rows as an encoder takes them."""
    return [Content(item.masked or item.text or "", item.image) for item in reader.items.take(rows)]
