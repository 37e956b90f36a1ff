"""What is in a project's pool, or under one label: groups of like items, from a bounded sample."""

from collections import Counter
from functools import cached_property

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit.search import MOST_RESULTS, matches
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import usable_rows
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.fitting.takeaway import FinalModels
from labelog.server.learning import grouping
from labelog.server.learning.encoders import view_widths
from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.space import smoothed_vectors
from labelog.server.protocol.explore_replies import Group, Groups
from labelog.server.protocol.explore_requests import Explore, GetLabelItems
from labelog.server.protocol.replies import Matches
from labelog.store import naming
from labelog.store.codec import unpack
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

SAMPLE, MOST_PLACED = 3000, 20_000
MOST_GROUPS = 300
GROUP_COUNTS, PART_COUNTS = (*range(4, 13), 14, 16, 20, 24, 30, 40), (2, 3, 4, 5)
TERMS, TYPICAL = 5, 5
_FEWEST_VECTORS = 150
_ANSWERS_PLACED = 1000


def explore(reader: Reader, state: State, request: Explore) -> Groups:
    if request.groups is not None and not 1 <= request.groups <= MOST_GROUPS:
        raise LabelogError(f"There can be 1 to {MOST_GROUPS} groups: ask for a number in between.")
    question = state.question(request.question or state.questions[0].asked.name)
    draws = Draws(state)
    wanted = usable_rows(state, draws, with_vectors=False)
    if request.item_ids:
        chosen = [item.row for item in reader.items.where("id", request.item_ids)]
        wanted &= np.isin(np.arange(state.size), chosen)
    elif request.label:
        wanted &= np.isin(np.arange(state.size), _rows_of(question, request.label))
    if not wanted.any():
        raise LabelogError("There are no items to group: label some first, or add some.")
    rows = draws.order[wanted[draws.order]]
    examples, rows = _readable(reader, state, rows, request.thorough)
    rows = rows[: MOST_PLACED if request.thorough else SAMPLE]
    is_whole_pool = not (request.item_ids or request.label)
    counts = GROUP_COUNTS if is_whole_pool else PART_COUNTS
    counts = tuple(count for count in counts if count <= len(rows) // 8) or (2,)
    counts = (request.groups,) if request.groups else counts
    sample = _Sample(state, question, examples, rows, counts, is_whole_pool)
    whole = int(wanted.sum())
    groups = sample.described(reader, draws, whole / len(rows), request.thorough)
    provisional = examples.encoder is None or len(rows) < min(whole, SAMPLE)
    return Groups(groups, len(rows), whole, provisional)


def label_items(reader: Reader, state: State, request: GetLabelItems) -> Matches:
    """Test answers come last and unranked, or the model would be marking its own work."""
    question = state.question(request.question)
    rows = _rows_of(question, request.label)
    tested = question.answers.table["test"][question.own[rows]]
    ranked = rows[~tested][-MOST_PLACED:]
    if len(ranked) > 2:
        examples, ranked = _readable(reader, state, ranked, thorough=False)
        vectors = grouping.with_vectors(examples[ranked], state.project.seed).vectors
        distances = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1)
        ranked = ranked[np.argsort(-distances, kind="stable")]
    order = np.concatenate([ranked, rows[~np.isin(rows, ranked)]])
    listed = order[: min(max(request.limit, 0), MOST_RESULTS)].tolist()
    return Matches(len(rows), matches(reader, question, ((row, "") for row in listed)))


def _rows_of(question: Question, name: str) -> Indices:
    return np.asarray(question.settling_with(naming.label_id(question, name))["row"], np.int64)


def _readable(
    reader: Reader, state: State, rows: Indices, thorough: bool
) -> tuple[StoredExamples, Indices]:
    """The rows that have vectors, if there are enough; or else all of them, by their words."""
    if thorough and (examples := FinalModels(reader, state).examples).encoder:
        return examples, rows
    encoded = rows[state.features.encoded[state.original[rows]]]
    is_text = state.project.kind == "text"
    if len(encoded) >= (min(len(rows), _FEWEST_VECTORS) if is_text else 1):
        return StoredExamples(reader, state, state.features.seq), encoded
    if not is_text:
        raise LabelogError("These items have no vectors yet: try again once encoding has begun.")
    return StoredExamples(reader, state, None), rows


class _Sample:
    """The first `SAMPLE` rows are clustered. The rest, and some answers, join the nearest group."""

    def __init__(
        self,
        state: State,
        question: Question,
        examples: StoredExamples,
        rows: Indices,
        counts: tuple[int, ...],
        is_whole_pool: bool,
    ) -> None:
        self._state, self._question, self._size = state, question, len(rows)
        answered = question.settling()["row"][-_ANSWERS_PLACED:]
        if is_whole_pool:
            answered = answered[state.features.encoded[answered] | (examples.encoder is None)]
            rows = np.concatenate([rows, answered[~np.isin(answered, rows)]])
        self._rows, seed = rows, state.project.seed
        self._items: Examples = grouping.with_vectors(examples[rows], seed)
        views = view_widths(state.features.spec) if examples.encoder else ()
        head = min(self._size, SAMPLE)
        self._smoothed = smoothed_vectors(self._items[:head], views)
        self._plain = grouping.centered(self._items.vectors)
        groups = grouping.cluster(self._smoothed, counts, seed)
        placed = grouping.place(self._plain[head:], self._plain[:head], groups)
        self._groups = np.concatenate([groups, placed])

    def described(
        self, reader: Reader, draws: Draws, scale: float, with_duplicates: bool
    ) -> tuple[Group, ...]:
        """Those that the labels cover least come first, and of equals the largest."""
        head, ranked = len(self._smoothed), []
        terms = grouping.telling_terms(self._items.texts[:head], self._groups[:head], TERMS)
        for number, told in enumerate(terms):
            members = np.flatnonzero(self._groups == number)
            clustered, placed = members[members < head], members[members >= head]
            central = np.argsort(-grouping.typicality(self._smoothed[clustered]), kind="stable")
            rows = self._rows[np.concatenate([clustered[central], placed[placed < self._size]])]
            if with_duplicates:
                repeats = np.isin(self._state.original, rows) & ~draws.distinct
                rows = np.concatenate([rows, np.flatnonzero(repeats)])
            # Nobody should read a test item beside the name that it is about to get.
            shown = clustered[central][~draws.reserved[self._rows[clustered[central]]]]
            shown = shown[: max(len(shown) * 3 // 4, TYPICAL)]
            typical = self._rows[shown[grouping.representatives(self._smoothed[shown], TYPICAL)]]
            group = Group(
                tuple(told),
                round(len(rows) * scale),
                tuple(item.id for item in reader.items.take(rows.tolist())),
                matches(reader, self._question, ((row, "") for row in typical.tolist())),
                self._labels_in(members),
            )
            coverage = float(self._nearness[members].mean()) if group.labels else -1.0
            ranked.append((coverage, -group.size, number, group))
        return tuple(group for *_, group in sorted(ranked))

    def _labels_in(self, members: Indices) -> tuple[str, ...]:
        """By its answers, and by the named groups that hold a fifth of it or more."""
        question, rows = self._question, self._rows[members]
        answers = filter(None, map(question.settled, rows.tolist()))
        weights = Counter(name for answer in answers for name in question.names(answer) or ())
        for name, named in self._named.items():
            if 5 * (shared := int(np.isin(rows, named).sum())) >= len(rows):
                weights[name] += shared
        return tuple(name for name, n in weights.most_common(3) if 5 * n >= weights.total())

    @cached_property
    def _named(self) -> dict[str, Indices]:
        labels, named = self._question.labels, dict[str, Indices]()
        for label in labels.all:
            if label.group and (heir := labels.heir(label.id)) is not None:
                name = labels.all[heir].name
                named[name] = np.append(named.get(name, []), unpack(label.group)).astype(np.int64)
        return named

    @cached_property
    def _nearness(self) -> Floats:
        """Each row's cosine to the nearest one that has an answer or is in a named group."""
        named = np.isin(self._rows, np.concatenate([[], *self._named.values()]))
        known = self._plain[named | (self._question.verdicts(self._rows) >= 0)][-SAMPLE:]
        nearest = known[grouping.nearest_rows(self._plain, known, 1)[:, 0]]
        return np.asarray(np.einsum("ij,ij->i", self._plain, nearest))
