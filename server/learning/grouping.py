"""Groups of like items with no labels: spectral clustering of the learner's smoothed vectors."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.text.tokens import WORD_RUNS

FEWEST_NEIGHBORS = 20
WORD_DIMENSIONS = 256
_BLOCK = 1000


def with_vectors(items: Examples, seed: int) -> Examples:
    """Without an encoder, latent semantic analysis stands in for one."""
    if items.vectors.shape[1]:
        return items
    # Letters, and not words, so that it suits scripts without spaces too.
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), max_features=30_000)
    counts = letters.fit_transform(f"{text[:1000]} .." for text in items.texts).astype(np.float32)
    width = min(WORD_DIMENSIONS, *counts.shape)
    left, strengths, _ = randomized_svd(counts, width, n_iter=2, random_state=seed)
    return Examples(items.texts, normalize(left * strengths))


def centered(vectors: Floats) -> Floats:
    vectors = np.nan_to_num(vectors.astype(np.float32))
    return np.asarray(normalize(vectors - vectors.mean(axis=0)))


def cluster(vectors: Floats, counts: Sequence[int], seed: int) -> Indices:
    """Each row's group, numbered from 0. Of several `counts`, modularity decides."""
    counts = sorted({min(count, len(vectors)) for count in counts})
    if counts[-1] < 2:
        return np.zeros(len(vectors), np.int64)
    # Where the number is open, neighborhoods as large as the finest groups keep those in check.
    tries, share = (3, counts[-1]) if len(counts) > 1 else (6, 3 * counts[-1])
    neighbors = min(max(FEWEST_NEIGHBORS, len(vectors) // share), max(len(vectors) // 4, 2))
    nearest = nearest_rows(vectors, vectors, neighbors)
    embedding = _spectral_embedding(nearest, counts[-1], seed)
    found = [
        KMeans(count, n_init=tries, random_state=seed).fit_predict(normalize(embedding[:, :count]))
        for count in counts
    ]
    numbered = (np.unique(groups, return_inverse=True)[1] for groups in found)
    return max(numbered, key=lambda groups: _modularity(nearest, groups))


def _spectral_embedding(nearest: Indices, width: int, seed: int) -> Floats:
    """Of the k-nearest-neighbor graph, with regularized degrees (Qin and Rohe, 2013)."""
    size, neighbors = nearest.shape
    starts = np.arange(0, nearest.size + 1, neighbors)
    links = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), shape=(size, size))
    links = links + links.T
    degrees = links.sum(axis=1)
    scale = sparse.diags_array((degrees + degrees.mean()) ** -0.5)
    affinity = scale @ links @ scale
    if size < 5 * width + 100:
        leading = linalg.eigh(affinity.toarray(), subset_by_index=(size - width, size - 1))[1]
    else:
        start = np.random.default_rng(seed).normal(size=size)
        leading = eigsh(affinity, width, which="LA", v0=start, tol=1e-4)[1]
    return np.asarray(leading[:, ::-1])


def _modularity(nearest: Indices, groups: Indices) -> float:
    """The share of links that stay within their group, less the share that chance would keep."""
    reached = np.bincount(groups[nearest].ravel(), minlength=groups.max() + 1) / nearest.size
    return float(np.mean(groups[nearest] == groups[:, None]) - reached[groups].mean())


def nearest_rows(vectors: Floats, among: Floats, count: int) -> Indices:
    blocks = (vectors[start : start + _BLOCK] @ among.T for start in range(0, len(vectors), _BLOCK))
    return np.vstack([np.argpartition(block, -count, axis=1)[:, -count:] for block in blocks])


def place(vectors: Floats, grouped: Floats, groups: Indices) -> Indices:
    """The group of each further row, by a vote of its nearest grouped ones."""
    if not len(vectors):
        return groups[:0]
    votes = groups[nearest_rows(vectors, grouped, min(7, len(grouped)))]
    winners = (votes[:, :, None] == votes[:, None, :]).sum(axis=2).argmax(axis=1)
    return np.asarray(votes[np.arange(len(votes)), winners])


def typicality(vectors: Floats) -> Floats:
    """Each row's mean cosine to them all."""
    return np.asarray(vectors @ vectors.mean(axis=0))


def representatives(vectors: Floats, count: int) -> list[int]:
    """The medoid, then the rows that best stand for the rest: greedy facility location."""
    similarity, chosen = vectors @ vectors.T, list[int]()
    covered = np.full(len(vectors), -1.0, np.float32)
    for _ in range(min(count, len(vectors))):
        gains = np.maximum(similarity, covered).sum(axis=1)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, similarity[chosen[-1]])
    return chosen


def telling_terms(texts: Sequence[str], groups: Indices, count: int) -> list[list[str]]:
    """Per group, words and word pairs that are common in it and rare outside it."""
    held = [Counter[str]() for _ in range(groups.max() + 1)]
    for text, group in zip(texts, groups.tolist(), strict=True):
        runs = [run.split() for run in WORD_RUNS(text)]
        pairs = (" ".join(pair) for run in runs for pair in pairwise(run))
        held[group].update({*(word for run in runs for word in run), *pairs})
    overall, told = sum(held, Counter[str]()), []
    for within, size in zip(held, np.bincount(groups).tolist(), strict=True):
        share = size / len(groups)
        merit = {
            term: items * lift**2 * _weight(term)
            for term, items in sorted(within.items())
            if items > 1
            and (lift := (items + 2 * share) / (overall[term] + 2) - share) > 0
            # A pair counts only where its words mostly come together, as in "credit card".
            and 2 * overall[term] > max(overall[word] for word in term.split())
        }
        chosen: list[str] = []
        for term in sorted(merit, key=merit.__getitem__, reverse=True)[: 10 * count]:
            if not set(term.split()) & set(" ".join(chosen).split()):
                chosen.append(term)
        told.append(chosen[:count])
    return told


def _weight(term: str) -> float:
    """A short function word tells groups apart, and yet says little to a reader."""
    words = term.split()
    if all(len(word) < 3 or (len(word) < 5 and word in ENGLISH_STOP_WORDS) for word in words):
        return 0.1
    return 1.5 if len(words) > 1 else 1.0
