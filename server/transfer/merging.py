"""How imported answers join those that the project has, and what becomes of each."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Literal

import numpy as np

from labelog.server.transfer.findings import Findings
from labelog.server.transfer.label_tables import VERDICT
from labelog.store import events, fold
from labelog.store.batches import answers_added
from labelog.store.labels import Choice
from labelog.store.question import DISPUTED, Question
from labelog.store.state import State

Choices = dict[int, Choice | None]


class Merge:
    def __init__(self, state: State, found: Findings) -> None:
        self._state, self._found = state, found
        self._contested: list[tuple[Question, int, str | None, Choice]] = []
        """New answers on rows that had one."""

    def answers(
        self,
        question: Question,
        leaders: np.ndarray,
        annotator: str | None,
        answers: Choices,
        test: np.ndarray,
    ) -> Iterator[events.Event]:
        """The events for one annotator's answers. Any in `test` that is a row's first is scored."""
        if annotator == VERDICT and question.asked.per != "item":
            answers = {int(leaders[row]): choice for row, choice in answers.items()}
        fresh = [x for x in answers if x >= len(question.own)] if annotator == VERDICT else []
        final: Choices = {row: answers.pop(row) for row in fresh}
        if not annotator:
            _leave_to_leaders(answers, question, leaders)
        if len(table := question.answers.table):
            final |= self._meet(question, annotator, answers)
            standing = table[~table["withdrawn"]]
            first = test[~np.isin(test, standing["row"])]
            test = np.union1d(first, standing["row"][standing["test"]])
        batches: dict[Literal["import", "adjudication"], Choices]
        batches = {"import": answers, "adjudication": final}
        for source, batch in batches.items():
            self._found.counts["answers"] += sum(x is not None for x in batch.values())
            if batch:
                tested = test[np.isin(test, list(batch))]
                yield answers_added(
                    question.asked.question, source, batch, tested, annotator or None
                )

    def _meet(self, question: Question, annotator: str | None, answers: Choices) -> Choices:
        """Takes out the answers that the project has, and gives those to outrank people's."""
        person, final = self._state.people.get(annotator or ""), {}
        for row in [x for x in answers if x < len(question.own)]:
            asked, choice = question.asked_row(row), answers[row]
            if question.answers.latest[asked] < 0:
                continue
            standing = question.standing(asked)
            votes = {who: given for who, (_, given) in standing.votes.items()}
            is_vote = annotator != VERDICT and person in votes and votes[person] == choice
            is_verdict = not annotator and choice is not None and _verdict(question, row) == choice
            if asked == row and (is_vote or is_verdict):
                del answers[row]
                continue
            others = any(given is not None for who, given in votes.items() if who != person)
            if annotator == VERDICT and (others or standing.final is not None):
                final[row] = answers.pop(row)
            if choice is not None:
                self._contested.append((question, row, annotator, choice))
        return final

    def foresee(self, new: list[events.Event]) -> None:
        """Folds the import into a copy of the state, to tell what it replaces or disputes."""
        if not self._contested:
            return
        after, found = deepcopy(self._state), self._found
        for event in new:
            fold.apply(after, events.Logged(after.seq + 1, "", "", event, b""))
        for before, row, annotator, choice in self._contested:
            question = after.questions[before.asked.question]
            old, verdict = _verdict(before, row), _verdict(question, row)
            asked = question.asked_row(row)
            if question.own[asked] == DISPUTED:
                found.disputed.add(row)
            elif verdict != choice and (
                not annotator or question.standing(asked).final is not None
            ):
                found.overruled.add(row)
            elif old not in (None, verdict):
                found.replaced.add(row)


def _verdict(question: Question, row: int) -> Choice | None:
    settled = question.settled(row)
    return question.labels.resolve(question.answers.choices[settled.choice]) if settled else None


def _leave_to_leaders(answers: Choices, question: Question, leaders: np.ndarray) -> None:
    """A duplicate keeps an answer of its own only where that differs from its original's."""
    for row in np.flatnonzero(leaders != np.arange(len(leaders))).tolist():
        if row not in answers or (row < len(question.own) and question.own[row] >= 0):
            continue
        leader = int(leaders[row])
        theirs = _verdict(question, leader) if leader < len(question.own) else None
        if leader in answers or theirs is None:
            if answers.get(leader) is None:
                answers[leader] = answers[row]
            theirs = answers[leader]
        if answers[row] in (theirs, None):
            del answers[row]
