"""Each label's share of a project's items, or of those with each value of a side column."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.checking import Checking
from labelog.server.finishing.check import Check
from labelog.server.finishing.doubts import DOUBTS
from labelog.server.finishing.shares import Drawn, estimate_shares
from labelog.server.learning.examples import Flags, Floats, Indices
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.protocol.replies import Estimate, Share, Shares
from labelog.store.codec import unpack
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

PREDICTED_ROWS = 20_000
"""Of more unanswered items than this, a random sample is predicted."""
MOST_VALUES = 30
_BLOCK = 2000
_STALE = 20
"""So many answers later, a count is out of date."""


class ShareCounter:
    """Without `predict` the estimate rests on the drawn answers alone."""

    def __init__(
        self,
        state: State,
        question: Question,
        predict: Callable[[Indices], Floats] | None = None,
        usable: Flags | None = None,
        blind: bool = False,
        most: int = PREDICTED_ROWS,
    ) -> None:
        self._question, self._choices = question, question.choice_per_row()
        if blind:
            self._choices[question.families(list(question.awaiting))] = -1
        self._present = np.ones(state.size, bool)
        self._present[list(state.redacted)] = False
        classes = question.class_indices()
        self._marks = np.zeros((len(classes), len(question.labels.live)), bool)
        for choice, indices in enumerate(classes):
            self._marks[choice, indices] = 1
        settling = question.settling()
        self._drawn = np.zeros(state.size, bool)
        self._drawn[settling["row"][settling["test"]]] = True
        self._drawn &= (self._choices >= 0) & self._present
        self._sampled = np.zeros(state.size, bool)
        self._chances: Floats = np.zeros((0, self._marks.shape[1]))
        self._odds = np.ones(state.size)
        usable = None if usable is None else usable[state.original]
        if (checking := _fuller_check(state, int(self._drawn.sum()))) is not None:
            check, sample = checking.check, checking.check.sample(checking.outcomes)
            self._drawn = np.isin(np.arange(state.size), sample.rows) & (self._choices >= 0)
            self._odds[sample.rows] = sample.odds
            predict = partial(_frozen_chances, state, question, check)
            usable = np.isin(np.arange(state.size), check.rows)
        if predict is not None and usable is not None:
            unknown = np.flatnonzero((self._choices < 0) & self._present & usable)
            keys = shuffle_keys(unknown, state.project.seed, "shares")
            self._sampled[unknown[np.argsort(keys)[:most]]] = True
            self._predicted = np.flatnonzero(self._sampled | self._drawn)
            blocks = np.array_split(self._predicted, len(self._predicted) // _BLOCK + 1)
            self._chances = np.vstack([predict(block) for block in blocks])

    def among(self, rows: Indices | None = None, value: str | None = None) -> Shares:
        rows = np.flatnonzero(self._present) if rows is None else rows[self._present[rows]]
        choices = self._choices[rows]
        drawn, sampled = rows[self._drawn[rows]], rows[self._sampled[rows]]
        answers, marks = self._marks[choices[choices >= 0]], self._marks[self._choices[drawn]]
        # Without a model, every item gets the same guess: the drawn answers' shares.
        outcomes = 2 if self._question.asked.multi_label else max(marks.shape[1], 1)
        guess = (marks.sum(axis=0) + 1 / outcomes) / (len(marks) + 1)
        chances, predicted = np.tile(guess, (len(drawn), 1)), guess[None]
        if len(sampled):
            chances, predicted = (
                self._chances[np.searchsorted(self._predicted, x)] for x in (drawn, sampled)
            )
        sample = Drawn(marks, chances, self._odds[drawn])
        found = estimate_shares(answers, predicted, len(rows) - len(answers), sample)
        estimates = (Estimate(*each) for each in np.column_stack(found).round(4).tolist())
        shares = (
            Share(x.name, y) for x, y in zip(self._question.labels.live, estimates, strict=True)
        )
        return Shares(value, len(rows), len(drawn), tuple(shares))


def _fuller_check(state: State, test_answers: int) -> Checking | None:
    """The check that met a goal of accuracy, if it drew more answers than the test cards did."""
    met, check = state.finish.met, state.finish.check
    if met and check and check.positive is None and len(unpack(met.drawn)) > test_answers:
        return Checking.current(state)
    return None


def _frozen_chances(state: State, question: Question, check: Check, rows: Indices) -> Floats:
    """Today's model has learned the check's answers, so only the frozen labels are fair to them."""
    ids = [label.id for label in question.labels.live]
    said = state.finish.labels_for(question.asked.question, rows)
    marks = np.reshape([[x in (each or ()) for x in ids] for each in said], (len(rows), len(ids)))
    doubts = DOUBTS[check.levels_at(rows), None]
    return np.asarray(np.where(marks, 1 - doubts, doubts / max(len(ids) - 1, 1)))


def last_shares(remembered: Mapping[str, Any], state: State, question: Question) -> Shares:
    """As the trainer last counted them if that still holds, and else without a model."""
    seen, counted = remembered.get("shares", (0, ()))
    number, names = question.asked.question, [label.name for label in question.labels.live]
    if number < len(counted) and max(state.last_reopening, state.finish.met_at) <= seen:
        last = counted[number]
        shares = tuple(Share(x["label"], Estimate(**x["share"])) for x in last["shares"])
        answers = question.answers.table["seq"]
        if names == [each.label for each in shares] and (answers > seen).sum() < _STALE:
            return Shares(None, last["items"], last["drawn"], shares)
    return ShareCounter(state, question).among()


def rows_by_value(reader: Reader, state: State, column: str) -> dict[str, Indices]:
    """The commonest values of a side column, each with its rows."""
    columns = dict.fromkeys(name for source in state.sources for name in source.columns)
    if column not in columns:
        remedy = f"choose among {', '.join(columns)}" if columns else "this project has none"
        raise LabelogError(f"There is no side column {column!r}: {remedy}.")
    query = "SELECT row, value FROM item_rows, json_each(fields) WHERE key = ? AND row < ?"
    found: dict[str, list[int]] = defaultdict(list)
    for row, value in reader.db.execute(query, [column, state.size]):
        found["" if value is None else str(value)].append(row)
    commonest = sorted(found, key=lambda value: -len(found[value]))[:MOST_VALUES]
    return {value: np.array(found[value]) for value in sorted(commonest)}
