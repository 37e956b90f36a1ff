"""From a project's state to the Dataset of each question: the same for a retrain and its replay."""

import numpy as np
from scipy import sparse

from labelog.server.dealing.draws import Draws
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.learning.dataset import POOL_SIZE, Dataset
from labelog.server.learning.examples import Flags, Hints, Indices
from labelog.store.answers import Source
from labelog.store.codec import digest_of, pack
from labelog.store.question import UNLABELED, Question
from labelog.store.state import State
from labelog.store.vectors import from_bytes

_SMALLEST_POOL = 192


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
    answered = answered_rows(state)
    lacking = np.count_nonzero(~state.features.encoded[answered])
    if not encoded or encoded < min(whole, _SMALLEST_POOL) or lacking > 10 + len(answered) // 10:
        return None, whole
    if encoded >= whole:
        return state.features.seq, whole
    return state.features.seq, _SMALLEST_POOL * 2 ** int(np.log2(encoded / _SMALLEST_POOL))


def answered_rows(state: State) -> Indices:
    rows = [question.settling()["row"] for question in state.questions]
    return np.unique(state.original[np.concatenate(rows)]).astype(np.int64)


def make_dataset(
    state: State,
    draws: Draws,
    question: Question,
    examples: StoredExamples,
    pool_size: int,
    *,
    scored: bool = True,
) -> Dataset:
    """One that is not `scored` trains on the test answers too."""
    y, settling = question.mask(), question.settling()
    usable = usable_rows(state, draws, examples.encoder is not None)
    test, withheld = np.zeros(state.size, bool), np.zeros(state.size, bool)
    labeled = np.flatnonzero(y >= 0)
    # A duplicate that only follows its original would count that answer twice.
    withheld[labeled] = (question.own[labeled] < 0) & ~draws.distinct[labeled]
    if scored:
        tested = settling["row"][settling["test"]]
        bulk = settling["row"][settling["source"] == Source.BULK]
        test[tested] = True
        # A row that repeats one of another dialogue, as greetings do, belongs to both.
        apart = np.union1d(draws.groups[tested], state.dialogue[tested])
        for groups in (draws.groups, state.dialogue):
            withheld[labeled] |= np.isin(groups[labeled], apart)
        withheld[bulk[draws.reserved[bulk]]] = True
    test[list(state.redacted)], withheld[list(state.redacted)] = False, True
    return Dataset.from_mask(
        examples,
        y,
        classes=[label.name for label in question.labels.live],
        test=test,
        withheld=withheld,
        askable=_askable(state, draws, question, usable),
        indicator=_indicator(question, labeled) if question.asked.multi_label else None,
        hints=hints(state, question, with_vectors=examples.encoder is not None),
        pool=reference_pool(draws, usable, pool_size),
        seed=state.project.seed,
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
    )


def _askable(state: State, draws: Draws, question: Question, usable: Flags) -> Flags:
    """Reserved rows, and rows with no vector yet, only once there is nothing else."""
    untouched: Flags = question.verdicts() == UNLABELED
    # What someone has answered or skipped, the dealer offers to the others by itself.
    table = question.answers.table
    untouched[table["row"][~table["withdrawn"]]] = False
    untouched &= draws.distinct
    early = untouched if state.selector.ranks_reserved else untouched & ~draws.reserved
    return next((flags for flags in (early & usable, early) if flags.any()), untouched)


def _indicator(question: Question, labeled: Indices) -> sparse.csr_array:
    per_choice = question.class_indices()
    shape = (len(per_choice) + 1, len(question.labels.live))
    starts = np.cumsum([0, *map(len, per_choice), 0])
    columns = np.array([index for classes in per_choice for index in classes], np.int32)
    by_choice = sparse.csr_array((np.ones(len(columns), np.int8), columns, starts), shape=shape)
    choices = np.full(len(question.own), len(per_choice))
    choices[labeled] = question.choice_per_row()[labeled]
    return by_choice[choices]
