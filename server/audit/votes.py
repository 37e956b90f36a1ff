"""Several people's answers to the same items: how well they agree, and what they add up to."""

from typing import Any, NamedTuple

import numpy as np

from labelog.server.learning.examples import Indices
from labelog.server.learning.metrics import agreement
from labelog.store.answers import NONE, Source
from labelog.store.labels import Choice
from labelog.store.question import Question
from labelog.store.state import State


class Votes(NamedTuple):
    """Each person's last standing answer on each row. `label` is a place in `choices`."""

    row: Indices
    person: Indices
    label: Indices
    choices: list[Choice]


def votes_of(question: Question) -> Votes:
    table = question.answers.table
    resolved = [question.labels.resolve(choice) for choice in question.answers.choices]
    choices = sorted({choice for choice in resolved if choice is not None})
    place = {choice: index for index, choice in enumerate(choices)}
    labels = np.array([*(NONE if each is None else place[each] for each in resolved), NONE])
    cast = table[~table["withdrawn"] & (table["source"] <= Source.IMPORT)][::-1]
    _, last = np.unique(cast["row"].astype(np.int64) << 32 | cast["person"], return_index=True)
    cast = cast[last]
    cast = cast[(labels[cast["choice"]] != NONE) & ~np.isin(cast["row"], list(question.redacted))]
    row, person = cast["row"].astype(np.int64), cast["person"].astype(np.int64)
    return Votes(row, person, labels[cast["choice"]], choices)


def agreement_of(state: State, question: Question) -> dict[str, Any]:
    """A multi-label answer counts as one label: two agree only if they are the same set."""
    row, person, label, choices = votes_of(question)
    people = [name or "import" for name in state.people]
    names = ["|".join(question.labels.names(choice)) for choice in choices]
    return {
        "question": question.asked.name,
        "alpha": agreement.krippendorff_alpha(row, label),
        "items": int((np.bincount(row) > 1).sum()),
        "votes": len(row),
        "people": len(np.unique(person)),
        "pairs": [
            {
                "people": [people[pair.first], people[pair.second]],
                "items": pair.items,
                "agreement": pair.agreement,
                "kappa": pair.kappa,
            }
            for pair in agreement.pairwise_kappa(row, person, label)
        ],
        "confused": [
            {"labels": [names[pair.first], names[pair.second]], "items": pair.items}
            for pair in agreement.confused_labels(row, label)
        ],
    }


def combined(question: Question) -> dict[int, Choice]:
    """The likeliest answer per row that has several votes and no admin's last word."""
    row, person, label, choices = votes_of(question)
    several = np.bincount(row)[row] > 1
    if not several.any():
        return {}
    consensus = agreement.dawid_skene(row[several], person[several], label[several])
    settling = question.settling()
    decided = set(settling["row"][settling["source"] == Source.ADJUDICATION].tolist())
    pairs = zip(consensus.items.tolist(), consensus.labels.tolist(), strict=True)
    left_alone = decided | question.awaiting
    return {each: choices[index] for each, index in pairs if each not in left_alone}
