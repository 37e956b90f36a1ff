"""From a project's state to the Dataset of each question: the same for a retrain and its replay."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from labelog.server.dealing.draws import Draws
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.fitting.suggested import suggested_rows
from labelog.server.learning.dataset import POOL_SIZE, Dataset
from labelog.server.learning.encoders import view_widths
from labelog.server.learning.examples import Flags, Hints, Indices
from labelog.server.learning.reserve import shuffle_keys
from labelog.store.answers import Source
from labelog.store.codec import digest_of, pack
from labelog.store.question import UNLABELED, Question
from labelog.store.state import State
from labelog.store.vectors import from_bytes

SMALLEST_POOL = 192


class _Units(NamedTuple):
    """What a question is asked of: single rows, or whole turns or dialogues by their leaders."""

    X: Any
    asked: Flags
    groups: Any
    """Per row, a number that it shares with those that must fall on its side of the test split."""
    reserved: Flags
    usable: Flags
    redacted: set[int]
    pool: Indices


def usable_rows(state: State, draws: Draws, with_vectors: bool) -> Flags:
    flags = state.features.encoded.copy() if with_vectors else draws.distinct.copy()
    flags[list(state.redacted)] = False
    return flags


def reference_pool(draws: Draws, usable: Flags, size: int) -> Indices:
    """The first `size` usable rows in the project's seeded order."""
    first = draws.order[:size]
    return np.sort(first if usable[first].all() else draws.order[usable[draws.order]][:size])


def plan_features(state: State, draws: Draws) -> tuple[int | None, int]:
    """The encoder whose vectors a retrain can use now, and the size of its reference pool.

    While encoding goes on the pool grows in steps, as each new one costs a model its caches.
    """
    whole = min(int(usable_rows(state, draws, False).sum()), POOL_SIZE)
    encoded = int(np.count_nonzero(state.features.encoded))
    answered = answered_rows(state, whole_groups=False)
    lacking = np.count_nonzero(~state.features.encoded[answered])
    if not encoded or encoded < min(whole, SMALLEST_POOL) or lacking > 10 + len(answered) // 10:
        return None, whole
    if encoded >= whole:
        return state.features.seq, whole
    return state.features.seq, SMALLEST_POOL * 2 ** int(np.log2(encoded / SMALLEST_POOL))


def answered_rows(state: State, *, whole_groups: bool = True) -> Indices:
    """The distinct rows whose vectors the answers need."""
    rows = [question.settling()["row"] for question in state.questions]
    grouped = (each for each in state.questions if whole_groups and each.asked.per != "item")
    rows += [question.families(question.settling()["row"]) for question in grouped]
    return np.unique(state.original[np.concatenate(rows)]).astype(np.int64)


def make_dataset(
    state: State,
    draws: Draws,
    question: Question,
    examples: StoredExamples,
    pool_size: int,
    *,
    scored: bool = True,
    pooled: bool = True,
    blind: bool = False,
) -> Dataset:
    """One that is not `scored` trains on the test answers too.

    A `blind` one lacks the answers on items that someone else is yet to see. One that is not
    `pooled` has an example for each row of a turn or dialogue, as the iterations of format 1 had.
    """
    y, settling = question.mask(), question.settling()
    if blind:
        y[question.families(list(question.awaiting))] = UNLABELED
    usable = usable_rows(state, draws, examples.encoder is not None)
    units = _Units(
        examples,
        draws.distinct,
        draws.groups,
        draws.reserved,
        usable,
        state.redacted,
        reference_pool(draws, usable, pool_size),
    )
    test, withheld = np.zeros(state.size, bool), np.zeros(state.size, bool)
    labeled = np.flatnonzero(y >= 0)
    if pooled and question.asked.per != "item":
        units = _pooled(units, state, question)
    # A duplicate that only follows its original would count that answer twice.
    withheld[labeled] = (question.own[labeled] < 0) & ~units.asked[labeled]
    if scored:
        tested = settling["row"][settling["test"]]
        bulk = settling["row"][settling["source"] == Source.BULK]
        test[tested] = True
        # A row that repeats one of another dialogue, as greetings do, belongs to both.
        apart = np.union1d(units.groups[tested], state.dialogue[tested])
        for groups in (units.groups, state.dialogue):
            withheld[labeled] |= np.isin(groups[labeled], apart)
        withheld[bulk[units.reserved[bulk]]] = True
    test[list(units.redacted)], withheld[list(units.redacted)] = False, True
    return Dataset.from_mask(
        suggested_rows(units.X, question, test),
        y,
        classes=[label.name for label in question.labels.live],
        test=test,
        withheld=withheld,
        askable=_askable(state, question, units),
        indicator=_indicator(question, labeled) if question.asked.multi_label else None,
        hints=hints(state, question, with_vectors=examples.encoder is not None),
        pool=units.pool,
        seed=state.project.seed,
    )


def _pooled(rows: _Units, state: State, question: Question) -> _Units:
    # Many dialogues begin alike, so a group goes by its last row, which has the rest as context.
    last = np.zeros(state.size, np.int64)
    np.maximum.at(last, question.leader, np.arange(state.size))
    last = last[question.leader]
    # The pool is a random few of the groups, if they are long.
    pool = np.unique(question.leader[rows.pool]).astype(np.int64)
    pool = pool[np.argsort(shuffle_keys(pool, state.project.seed, "groups"))]
    members = np.cumsum(np.bincount(question.leader)[pool])
    return _Units(
        rows.X.per_group(question),
        question.leader == np.arange(state.size),
        rows.groups[last],
        rows.reserved[last],
        np.bincount(question.leader, rows.usable[state.original], state.size) > 0,
        question.redacted,
        np.sort(pool[: max(np.searchsorted(members, 2 * POOL_SIZE), SMALLEST_POOL)]),
    )


def mask_digest(dataset: Dataset) -> bytes:
    touched = np.flatnonzero(dataset.y != UNLABELED)
    parts = [touched, dataset.y[touched], dataset.get_test_indices()]
    if dataset.multi_label:
        parts += dataset.indicator[touched].sorted_indices().nonzero()
    return digest_of(map(pack, parts))[:16]


def hints(state: State, question: Question, *, with_vectors: bool) -> Hints:
    live, index = question.labels.live, question.labels.class_index
    accepted: dict[int, tuple[str, ...]] = {}
    rejected: dict[int, tuple[str, ...]] = {}
    for (word, label), is_accepted in question.word_labels().items():
        words = accepted if is_accepted else rejected
        words[index[label]] = (*words.get(index[label], ()), word)
    phrases = state.features.phrases if with_vectors else {}
    return Hints(
        {place: label.description for place, label in enumerate(live) if label.description},
        accepted,
        rejected,
        {phrase: from_bytes(vector) for phrase, vector in phrases.items()},
        view_widths(state.features.spec) if with_vectors else (),
    )


def _askable(state: State, question: Question, units: _Units) -> Flags:
    """Reserved rows, and rows with no vector yet, only once there is nothing else."""
    untouched: Flags = question.verdicts() == UNLABELED
    # What someone has answered or skipped, the dealer offers to the others by itself.
    table = question.answers.table
    untouched[table["row"][~table["withdrawn"]]] = False
    untouched &= units.asked
    early = untouched if state.selector.ranks_reserved else untouched & ~units.reserved
    return next((flags for flags in (early & units.usable, early) if flags.any()), untouched)


def _indicator(question: Question, labeled: Indices) -> sparse.csr_array:
    per_choice = question.class_indices()
    shape = (len(per_choice) + 1, len(question.labels.live))
    starts = np.cumsum([0, *map(len, per_choice), 0])
    columns = np.array([index for classes in per_choice for index in classes], np.int32)
    by_choice = sparse.csr_array((np.ones(len(columns), np.int8), columns, starts), shape=shape)
    choices = np.full(len(question.own), len(per_choice))
    choices[labeled] = question.choice_per_row()[labeled]
    return by_choice[choices]
