"""Word features: TF-IDF over word stems, punctuation and their pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher

from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.text.tokens import STEMS

MAX_TERMS = 30_000
SMALL_POOL = 1000
_HASHER = FeatureHasher(2**31 - 1, input_type="string", alternate_sign=False, dtype=np.float32)


@dataclass(frozen=True)
class Vocabulary:
    """Hashes of the pool's terms, the most frequent first, and how many items hold each."""

    hashes: Indices
    document_counts: Indices
    idf: Floats

    @classmethod
    def learn(cls, texts: Sequence[str]) -> tuple[Self, Any]:
        """The vocabulary of these texts, and their rows."""
        counts = count_terms(texts)
        hashes, items = np.unique(counts.indices, return_counts=True)
        order = np.argsort(-items, kind="stable")[:MAX_TERMS]
        order = order[items[order] >= (1 if len(texts) < SMALL_POOL else 2)]
        idf = 1 + np.log((1 + len(texts)) / (1 + items[order]))
        vocabulary = cls(hashes[order].astype(np.int64), items[order], idf.astype(np.float32))
        return vocabulary, vocabulary.weigh(counts)

    def __len__(self) -> int:
        return len(self.hashes)

    def head(self, size: int) -> "Vocabulary":
        """The most frequent terms, without any that belongs to one item alone."""
        size = min(size, int((self.document_counts > 1).sum()))
        return Vocabulary(self.hashes[:size], self.document_counts[:size], self.idf[:size])

    def rows(self, texts: Sequence[str]) -> Any:
        """A sparse row of unit length for each text."""
        return self.weigh(count_terms(texts if len(self) else [""] * len(texts)))

    @cached_property
    def _by_hash(self) -> Indices:
        return np.argsort(self.hashes)

    def weigh(self, counts: Any) -> Any:
        shape = (counts.shape[0], len(self))
        if not len(self):
            return sparse.csr_array(shape, dtype=np.float32)
        places = np.searchsorted(self.hashes[self._by_hash], counts.indices)
        columns = self._by_hash[places.clip(max=len(self) - 1)]
        known = self.hashes[columns] == counts.indices
        rows, columns = (
            np.repeat(np.arange(shape[0]), np.diff(counts.indptr))[known],
            columns[known],
        )
        weights = (1 + np.log(counts.data[known])) * self.idf[columns]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return sparse.csr_array((weights, (rows, columns)), shape=shape)


class RecentRows:
    """Sparse rows for texts. Most texts return in the next call, so the last call's are kept."""

    def __init__(self, make: Callable[[Sequence[str]], Any]) -> None:
        self._make = make
        self._texts: Sequence[str] = ()
        self._parts: list[Any] = []

    def __call__(self, texts: Sequence[str]) -> Any:
        new = list(set(texts).difference(self._texts))
        places = {text: place for place, text in enumerate([*self._texts, *new])}
        known = sparse.vstack(self._parts + ([self._make(new)] if new else []), format="csr")
        self._texts, self._parts = texts, [known[[places[text] for text in texts]]]
        return self._parts[0]


def terms(text: str) -> list[str]:
    stems = STEMS(text[: STEMS.max_characters].encode(errors="replace").decode())
    return [*stems, *map(" ".join, pairwise(["", *stems]))]  # how a text opens says much


def count_terms(texts: Sequence[str]) -> Any:
    if not any(texts):
        return sparse.csr_array((len(texts), _HASHER.n_features), dtype=np.float32)
    return _HASHER.transform(map(terms, texts))
