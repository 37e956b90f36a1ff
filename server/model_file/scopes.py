"""Which of the items given to a model belong to one turn or dialogue."""

from collections.abc import Hashable, Iterable

import numpy as np

from labelog.errors import LabelogError
from labelog.server.learning.examples import Indices

SCOPES = ("item", "turn", "dialogue")
Ids = Iterable[Hashable] | None
"""One for each item. An item whose id is None stands alone."""


def group_leaders(count: int, dialogues: Ids, turns: Ids) -> dict[str, Indices]:
    """For each scope of a question, the first item of each item's group."""
    dialogue_ids, turn_ids = (
        [None] * count if ids is None else [*ids] for ids in (dialogues, turns)
    )
    if not len(dialogue_ids) == len(turn_ids) == count:
        raise LabelogError(f"There are {count:,} items: give one dialogue or turn id for each.")
    leaders = {scope: np.arange(count) for scope in SCOPES}
    firsts: dict[Hashable, int] = {}
    for row, (dialogue, turn) in enumerate(zip(dialogue_ids, turn_ids, strict=True)):
        if turn is not None:
            leaders["turn"][row] = leaders["dialogue"][row] = firsts.setdefault(
                (dialogue, turn), row
            )
        if dialogue is not None:
            leaders["dialogue"][row] = firsts.setdefault((dialogue,), row)
    return leaders


def whole_batches(groups: Indices, size: int) -> list[Indices]:
    """The items' numbers in batches of about `size`, none of which splits a group."""
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], groups[order[::size]])
    return np.split(order, np.unique(starts))[1:]
