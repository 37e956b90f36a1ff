"""How well people agree, and what their votes add up to.

Votes are three parallel arrays of integers: item, person and label. Items and people may have any
ids, labels are indices from 0, and a person has at most one vote on an item.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

from labelog.server.learning.examples import Floats, Indices

# Votes credited to each row of a person's confusion matrix, so that no mistake is impossible.
PRIOR_VOTES = 0.1


class Pair(NamedTuple):
    """Two people on the items that both answered. Kappa is None if they used only one label."""

    first: int
    second: int
    items: int
    agreement: float
    kappa: float | None


class Confusion(NamedTuple):
    """Two labels, and the number of items that were given both."""

    first: int
    second: int
    items: int


class Consensus(NamedTuple):
    """Each item's label probabilities and each person's estimated accuracy, by ascending id."""

    items: Indices
    probabilities: Floats
    people: Indices
    reliability: Floats

    @property
    def labels(self) -> Indices:
        return np.asarray(self.probabilities.argmax(axis=1))


def krippendorff_alpha(item: ArrayLike, label: ArrayLike) -> float | None:
    """Nominal alpha, or None until items with two votes hold two different labels between them."""
    counts = _count(_renumber(item)[1], _renumber(label)[1])
    counts = counts[counts.sum(axis=1) > 1]
    votes, by_label = counts.sum(axis=1), counts.sum(axis=0)
    expected = votes.sum() ** 2 - (by_label**2).sum()
    if not expected:
        return None
    observed = ((votes**2 - (counts * counts).sum(axis=1)) / (votes - 1)).sum()
    return float(1 - (votes.sum() - 1) * observed / expected)


def pairwise_kappa(item: ArrayLike, person: ArrayLike, label: ArrayLike) -> list[Pair]:
    """Cohen's kappa for every two people who share an item, those who share most first."""
    items, (people, persons), labels = _renumber(item)[1], _renumber(person), _renumber(label)[1]
    width = labels.max(initial=0) + 1
    answered = _count(items, persons)
    said = _count(items * width + labels, persons)
    shared = sparse.triu(answered.T @ answered, k=1).tocoo()
    if not shared.nnz:
        return []
    first, second, n = shared.row.astype(np.int64), shared.col.astype(np.int64), shared.data
    observed = (said.T @ said).tocsr()[first, second] / n

    # usage[person * width + label, other]: how often they gave it on items shared with the other.
    usage = (_count(items, persons * width + labels, len(people) * width).T @ answered).tocsr()
    chance = sum(
        usage[first * width + one, second] * usage[second * width + one, first]
        for one in range(width)
    ) / (n * n)
    pairs = [
        Pair(int(a), int(b), int(size), float(o), float((o - e) / (1 - e)) if e < 1 else None)
        for a, b, size, o, e in zip(people[first], people[second], n, observed, chance, strict=True)
    ]
    return sorted(pairs, key=lambda pair: (-pair.items, pair.first, pair.second))


def confused_labels(item: ArrayLike, label: ArrayLike) -> list[Confusion]:
    """The pairs of labels that people gave to the same item, the most frequent first."""
    ids, labels = _renumber(label)
    given = _count(_renumber(item)[1], labels).sign()
    both = sparse.triu(given.T @ given, k=1).tocoo()
    pairs = [
        Confusion(int(ids[a]), int(ids[b]), int(n))
        for a, b, n in zip(both.row, both.col, both.data, strict=True)
    ]
    return sorted(pairs, key=lambda pair: (-pair.items, pair.first, pair.second))


def dawid_skene(
    item: ArrayLike, person: ArrayLike, label: ArrayLike, *, rounds: int = 200
) -> Consensus:
    """Combines votes, learning each person's confusion matrix by expectation-maximization."""
    (item_ids, items), (people, persons) = _renumber(item), _renumber(person)
    labels = np.asarray(label, dtype=np.int64)
    if not len(labels):
        return Consensus(item_ids, np.zeros((0, 1)), people, np.zeros(0))
    width = labels.max() + 1
    votes = _count(items, persons * width + labels, len(people) * width)
    truth = _count(items, labels).toarray()
    truth /= truth.sum(axis=1, keepdims=True)
    for _ in range(rounds):
        # counts[person, label given, true label]
        counts = (votes.T @ truth).reshape(len(people), width, width)
        confusion = counts + PRIOR_VOTES / width
        confusion /= confusion.sum(axis=1, keepdims=True)
        evidence = votes @ np.log(confusion).reshape(-1, width)
        with np.errstate(divide="ignore"):  # A label that nobody gave stays impossible.
            before, truth = truth, softmax(evidence + np.log(truth.mean(axis=0)), axis=1)
        if np.abs(truth - before).max() < 1e-5:
            break
    reliability = counts.trace(axis1=1, axis2=2) / counts.sum(axis=(1, 2))
    return Consensus(item_ids, truth, people, reliability)


def _renumber(ids: ArrayLike) -> tuple[Indices, Indices]:
    return np.unique(np.asarray(ids, dtype=np.int64), return_inverse=True)


def _count(rows: Indices, columns: Indices, width: int = 0) -> Any:
    """A sparse table of how often each row occurs with each column."""
    shape = rows.max(initial=0) + 1, max(width, columns.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
