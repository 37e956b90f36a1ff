"""A project's items and answers as rows for the writers, now or at any iteration."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from labelog.server.fitting.folding import folded_names
from labelog.server.formats.writing import write_rows
from labelog.server.protocol.records import Given, Heading, Progress, Row, Vote, Written
from labelog.server.transfer.label_tables import MARKS
from labelog.server.views.goals import guarantee
from labelog.server.views.moments import state_at
from labelog.store.items import PAGE
from labelog.store.labels import Choice
from labelog.store.notes import note_text
from labelog.store.protection import protected
from labelog.store.question import DISPUTED, Question
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.server.fitting.takeaway import FinalModels


@dataclass(frozen=True)
class ExportPlan:
    format: str | None = None
    iteration: int | None = None
    all: bool = False
    votes: bool = False
    exact: bool = False
    fold_under: float | None = None
    notes: bool = False
    fill: float | None = None
    """Gives the unlabeled rest the model's label, where it is at least this sure."""


def export_project(
    reader: Reader,
    path: Path,
    plan: ExportPlan,
    progress: Progress = lambda done, whole: None,
) -> tuple[Written, State]:
    """Also gives the state that it wrote."""
    state, _ = state_at(reader, plan.iteration)
    heading = Heading(
        tuple(question.asked.name for question in state.questions),
        tuple(each.asked.name for each in state.questions if each.asked.multi_label),
        tuple(dict.fromkeys(x for source in state.sources if source.count for x in source.columns)),
        state.project.kind,  # type: ignore[arg-type]
        plan.votes,
        plan.fill is not None,
        bool(reader.scalar("SELECT 1 FROM item_rows WHERE context NOTNULL LIMIT 1")),
        plan.notes,
        plan.fill is not None or bool(state.finish.met),
    )
    whole = None
    if plan.fill is not None:
        from labelog.server.fitting.takeaway import FinalModels

        whole = FinalModels(reader, state)
    rows = _rows(reader, state, plan, whole, progress)
    keep = protected(reader, state, path)
    written = write_rows(path, heading, rows, format=plan.format, exact=plan.exact, protected=keep)
    written.notes += (*(whole.notes if whole else ()), *_remarks(state, plan))
    return written, state


def _remarks(state: State, plan: ExportPlan) -> Iterator[str]:
    if state.finish.met:
        yield guarantee(state)
    elif state.finish.goal:
        because = state.finish.setback and f", because {state.finish.setback}"
        yield f"The goal is not met{because}: nothing vouches for the rest, so go on labeling."
    elif plan.fill is not None:
        yield "Nothing vouches for the model's labels: a goal, as with `label --accuracy`, does."
    screening = state.finish.goal and state.finish.goal.measure == "recall"
    if screening and (count := int((state.original != np.arange(state.size)).sum())):
        yield (
            f"The {state.size:,} items include {counted(count, 'duplicate')}, "
            "and every copy is written with the same decision."
        )
    disputed = np.any([each.verdicts() == DISPUTED for each in state.questions], axis=0)
    if count := int(disputed.sum()):
        yield (
            f"Left out the disputed answers of {counted(count, 'item')}: "
            "`labelog review PROJECT disputes` lists them."
        )
    if not plan.notes and (count := len(state.remarks.keys() - state.redacted)):
        yield f"Left out the notes and flags of {counted(count, 'item')}: --notes writes them."


def _rows(
    reader: Reader,
    state: State,
    plan: ExportPlan,
    whole: "FinalModels | None",
    progress: Progress,
) -> Iterator[Row]:
    columns = {each.asked.name: _Column(state, each, plan.fold_under) for each in state.questions}
    wanted = np.full(state.size, plan.all or whole is not None or bool(state.finish.met))
    for question in state.questions:
        wanted |= question.verdicts() >= 0
        wanted[question.answers.table["row"]] |= plan.votes
    wanted[list(state.remarks)] |= plan.notes
    chosen = np.flatnonzero(wanted)
    for start in range(0, len(chosen), PAGE):
        progress(start, len(chosen))
        stored = reader.items.where("row", chosen[start : start + PAGE].tolist())
        page = [item for item in stored if item.text is not None]
        rows = [item.row for item in page]
        given = {name: column.given(rows, whole, plan) for name, column in columns.items()}
        for place, item in enumerate(page):
            answers = {name: found for name, each in given.items() if (found := each[place])}
            votes = _votes(state, item.row) if plan.votes else ()
            notes = _notes(reader, state, item.row) if plan.notes else ()
            flagged = plan.notes and item.row in state.flags
            if answers or votes or notes or flagged or plan.all:
                context = tuple(json.loads(item.context)) if item.context else ()
                text, fields = item.text or "", item.columns()
                yield Row(item.id, text, fields, answers, votes, context, notes, flagged)


def _notes(reader: Reader, state: State, row: int) -> tuple[str, ...]:
    texts = {seq: note_text(reader, state, seq) for seq in state.remarks.get(row, ())}
    return tuple(f"{reader.event(seq).actor}: {text}" for seq, text in texts.items() if text)


class _Column:
    def __init__(self, state: State, question: Question, fold_under: float | None) -> None:
        self._finish, self._question, self._verdicts = state.finish, question, question.verdicts()
        self._folded = folded_names(question, fold_under)
        self._given = cache(self._answer)

    def _answer(self, choice: int, source: int) -> Given:
        return Given(self._named(self._question.answers.choices[choice]), MARKS[source])

    def _named(self, choice: Choice) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._folded[x] for x in self._question.labels.names(choice)))

    def given(
        self, rows: list[int], whole: "FinalModels | None", plan: ExportPlan
    ) -> list[Given | None]:
        verdicts = self._verdicts[rows]
        found: list[Given | None] = [None] * len(rows)
        settled = np.flatnonzero(verdicts >= 0)
        answers = self._question.answers.table[verdicts[settled]][["choice", "source"]].tolist()
        for place, (choice, source) in zip(settled.tolist(), answers, strict=True):
            found[place] = self._given(choice, source)
        places = np.flatnonzero(verdicts < 0).tolist()
        vouched = self._finish.labels_for(self._question.asked.question, [rows[x] for x in places])
        for place, labels in zip(places, vouched, strict=True):
            found[place] = None if labels is None else Given(self._named(labels), "model")
        if whole and len(self._question.answers.table):
            places = [place for place in places if not found[place]]
            guesses = whole.predict(self._question, [rows[at] for at in places], plan.fold_under)
            for place, guess in zip(places, guesses, strict=True):
                found[place] = guess if (guess.confidence or 0) >= (plan.fill or 0) else None
        return found


def _votes(state: State, row: int) -> tuple[Vote, ...]:
    people = list(state.people)
    return tuple(
        Vote(
            question.asked.name,
            None if choice is None else question.labels.names(choice),
            people[person] or None,
        )
        for question in state.questions
        for person, (_, choice) in reversed(
            question.standing(question.asked_row(row)).votes.items()
        )
    )
