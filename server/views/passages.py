"""Items as they may leave the machine in a prompt: masked, and with nothing that was redacted."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from labelog.server.protocol.records import table_cells
from labelog.server.protocol.suggestion_requests import LabelMaterial, Passage, PromptMaterial
from labelog.server.views.cards import CONTEXT_TURNS, MOST_ROWS
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


def prompt_material(
    reader: Reader, state: State, question: Question, row: int, similar: Sequence[int]
) -> PromptMaterial | None:
    if row in state.redacted:
        return None

    def shown(rows: Sequence[int]) -> Iterator[Passage]:
        """Neither the item itself nor a test item is an example."""
        for other in rows:
            answer = question.settled(other)
            itself = question.leader[other] == row
            if not (itself or other in state.redacted or (answer and answer.test)):
                labels = (answer and question.names(answer)) or ()
                yield replace(_passage(reader, state, question, other), labels=labels)

    labels = (
        LabelMaterial(x.name, x.description, (*shown(x.examples),), (*shown(x.counter_examples),))
        for x in question.labels.live
    )
    return PromptMaterial(
        question.asked.name,
        question.asked.multi_label,
        state.instructions.as_of(),
        tuple(labels),
        tuple(shown([other for other in similar if question.settled(other)])),
        _passage(reader, state, question, row),
    )


def _passage(reader: Reader, state: State, question: Question, row: int) -> Passage:
    item, first = reader.items[row], int(state.dialogue[row])
    if state.project.kind == "table":
        cells = table_cells(item.text or "{}", item.columns())
        return Passage(json.dumps(cells, ensure_ascii=False))
    rows = [row] if question.asked.per == "item" else np.sort(question.family(row))[:MOST_ROWS]
    text = "\n".join(_texts(reader, rows))
    if first != row:
        earlier = first + np.flatnonzero(state.dialogue[first:row] == first)
        return Passage(text, _texts(reader, earlier[-CONTEXT_TURNS:]))
    # A context that came in a column of its own has no masked form.
    context = [] if state.project.masking else json.loads(item.context or "[]")
    return Passage(text, tuple(context[-CONTEXT_TURNS:]))


def _texts(reader: Reader, rows: Sequence[int] | np.ndarray) -> tuple[str, ...]:
    return tuple(filter(None, reader.items.model_texts([int(row) for row in rows])))
