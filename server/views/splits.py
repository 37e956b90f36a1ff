"""The old items of a split label that wait to be asked again, and the part that each is like."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from labelog.server.protocol.explore_replies import Batch, Split
from labelog.store.codec import unpack
from labelog.store.events import Label
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

_AT_A_TIME = 1000


def open_splits(reader: Reader, state: State, question: Question) -> Iterator[Split]:
    labels = question.labels
    for label in (each for each in labels.live if each.parts):
        answers = question.settling_with(label.id)
        waiting = answers[answers["seq"] <= label.split_after][:_AT_A_TIME]
        rows = waiting["row"].tolist()
        batches: dict[tuple[str, ...], list[str]] = defaultdict(list)
        parts = _likeliest_parts(reader, state, question, label, rows)
        for item, choice, part in zip(
            reader.items.take(rows), waiting["choice"], parts, strict=True
        ):
            old = labels.resolve(question.answers.choices[choice]) or ()
            batches[labels.names(tuple(part if x == label.id else x for x in old))].append(item.id)
        spent = not len(answers) and label.id not in map(labels.heir, label.parts)
        if batches or spent:
            listed = tuple(Batch(names, tuple(ids)) for names, ids in batches.items())
            yield Split(question.asked.name, label.name, listed, spent)


def _likeliest_parts(
    reader: Reader, state: State, question: Question, label: Label, rows: list[int]
) -> list[int]:
    """The part whose group had the row or, past the sample that was grouped, the nearest one."""
    labels = question.labels
    parts = [part for part in label.parts if labels.heir(part) is not None]
    groups = [unpack(labels.all[part].group).tolist() for part in parts]
    found = {row: part for part, group in zip(parts, groups, strict=True) for row in group}
    encoder = state.features.seq
    others = [row for row in rows if row not in found and state.features.encoded[row]]
    if others and parts and all(groups):
        width = reader.vectors.width(encoder)
        *members, vectors = (
            reader.vectors.take(encoder, each, width).astype(np.float32)
            for each in (*groups, others)
        )
        distances = [np.linalg.norm(vectors - each.mean(axis=0), axis=1) for each in members]
        found.update(zip(others, np.take(parts, np.argmin(distances, 0)).tolist(), strict=True))
    return [found.get(row, label.id) for row in rows]
