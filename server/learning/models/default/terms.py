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
OPENING_WORDS = 4
_HASHER = FeatureHasher(2**31 - 1, input_type="string", alternate_sign=False, dtype=np.float32)


def terms(text: str) -> list[str]:
    stems = _stems(text[: STEMS.max_characters])
    return [*stems, *map(" ".join, pairwise(["", *stems]))]


def opening_terms(text: str) -> list[str]:
    """How a text opens says what kind of question, request or reply it is."""
    stems = _stems(text[: 20 * OPENING_WORDS])[:OPENING_WORDS]
    return [*stems, *(" ".join(["", *stems[:end]]) for end in range(1, OPENING_WORDS) if stems)]


def _stems(text: str) -> list[str]:
    return STEMS(text.encode(errors="replace").decode())


Analyzer = Callable[[str], list[str]]


@dataclass(frozen=True)
class Vocabulary:
    """Hashes of the pool's terms, the most frequent first."""

    hashes: Indices
    idf: Floats
    analyzer: Analyzer = terms

    @classmethod
    def learn(
        cls, texts: Sequence[str], min_df: int, analyzer: Analyzer = terms
    ) -> tuple[Self, Any]:
        """The terms that at least `min_df` of the texts hold, and the texts' rows."""
        counts = _count(texts, analyzer)
        hashes, df = np.unique(counts.indices, return_counts=True)
        order = np.argsort(-df, kind="stable")[:MAX_TERMS]
        order = order[df[order] >= min_df]
        idf = 1 + np.log((1 + len(texts)) / (1 + df[order]))
        vocabulary = cls(hashes[order].astype(np.int64), idf.astype(np.float32), analyzer)
        return vocabulary, vocabulary._weigh(counts)

    @classmethod
    def from_arrays(cls, hashes: Any, idf: Any, analyzer: Analyzer) -> Self:
        hashes = np.asarray(hashes, np.int64).reshape(-1)
        return cls(hashes, np.asarray(idf, np.float32).reshape(len(hashes)), analyzer)

    def __len__(self) -> int:
        return len(self.hashes)

    def rows(self, texts: Sequence[str]) -> Any:
        """A sparse row of unit length for each text."""
        return self._weigh(_count(texts if len(self) else [""] * len(texts), self.analyzer))

    @cached_property
    def _by_hash(self) -> Indices:
        return np.argsort(self.hashes)

    def _weigh(self, counts: Any) -> Any:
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


def _count(texts: Sequence[str], analyzer: Analyzer) -> Any:
    if not any(texts):
        return sparse.csr_array((len(texts), _HASHER.n_features), dtype=np.float32)
    return _HASHER.transform(map(analyzer, texts))
