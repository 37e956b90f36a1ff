"""Turns the answers found in files into events: new questions, new labels, then the answers."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.protocol.records import Layout, Record
from labelog.server.transfer.plan import USUAL_QUESTION, ImportPlan, QuestionPlan
from labelog.store import events, naming
from labelog.store.batches import answers_added
from labelog.store.labels import Choice, LabelSet
from labelog.store.question import Question
from labelog.store.state import State

MOST_TEST_ROWS = 2000
"""More would add little to a score, and would be missed in training."""

Names = tuple[str, ...] | None


class Answers:
    def __init__(self, plan: ImportPlan) -> None:
        self._plan = plan
        self._votes: dict[str, dict[str | None, dict[int, Names]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._interned: dict[Names, Names] = {}
        self._multi_label: set[str] = set()
        self._without_ids: set[str] = set()
        self._fair: dict[str, list[np.ndarray]] = defaultdict(list)
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def read(self, layout: Layout, records: Iterator[tuple[int, Record]]) -> None:
        rows, bare = array("i"), False
        answered: dict[str, array[int]] = defaultdict(lambda: array("i"))
        for row, record in records:
            rows.append(row)
            bare = bare or record.text is None
            for question, labels, annotator in record.votes:
                votes = self._votes[question][annotator]
                if annotator is None and row in votes:
                    labels = _reconciled(votes[row], labels, record, layout)
                votes[row] = self._interned.setdefault(labels, labels)
                if labels is not None:
                    answered[question].append(row)
        self._multi_label.update(layout.multi_label)
        for question in layout.questions:
            self._votes[question]
            if layout.id_column is None:
                self._without_ids.add(question)
            # A file of bare votes leaves out the items that nobody voted on.
            whole = np.isin(np.arange(max(rows) + 1) if bare else rows, answered[question]).all()
            if whole or self._plan.random_sample:
                self._fair[question].append(np.array(answered[question], np.int64))

    def to_events(self, state: State, grown: State) -> Iterator[events.Event]:
        """`grown` has the rows that the project will have."""
        plans = {plan.name: plan for plan in self._plan.questions}
        existing = {question.asked.name: question for question in state.questions}
        columns = self._columns([*existing, *plans], keep_names=bool(existing))
        if len(columns) > 1 and list(plans) == [USUAL_QUESTION] and USUAL_QUESTION not in columns:
            raise LabelogError("--labels fits one question: describe several with --questions.")
        if not existing and list(plans) == [USUAL_QUESTION] and len(columns) == 1:
            plans = dict.fromkeys(columns, plans[USUAL_QUESTION])
        asked = list(dict.fromkeys([*existing, *plans, *columns])) or [USUAL_QUESTION]
        for number, name in enumerate(asked):
            plan, column = plans.get(name, QuestionPlan(name)), columns.get(name, "")
            votes = self._votes.get(column, {})
            given = {labels for each in votes.values() for labels in each.values()}
            found = sorted({label for labels in given for label in labels or ()})
            question = existing.get(name)
            if question is None:
                question = Question(self._question(number, name, plan, column, found))
                yield question.asked
            labels = deepcopy(question.labels)
            yield from self._new_labels(question.asked, labels, plan, found)
            if votes and not self._plan.ignore_labels:
                choices = {each: _choice(question.asked, labels, each) for each in given}
                yield from self._answers(state, grown, question, column, choices)

    def _columns(self, known: Sequence[str], keep_names: bool) -> dict[str, str]:
        """Per question, its column. With one of each, the usual name matches any other."""
        columns = {name: name for name in self._votes}
        if len(set(known)) == len(columns) == 1:
            (question,), (column,) = set(known), columns
            if column == USUAL_QUESTION or (question == USUAL_QUESTION and keep_names):
                return {question: column}
        return columns

    def _question(
        self, number: int, name: str, plan: QuestionPlan, column: str, found: list[str]
    ) -> events.QuestionAdded:
        labels = [*plan.labels, *found]
        tree = len(labels) > 1 and all("/" in label.strip("/") for label in labels)
        return events.QuestionAdded(
            number,
            naming.clean(name, "question's name"),
            plan.multi_label or column in self._multi_label,
            tree if plan.tree is None else plan.tree,
            plan.per,
            plan.fold_under,
        )

    def _new_labels(
        self, asked: events.QuestionAdded, labels: LabelSet, plan: QuestionPlan, found: list[str]
    ) -> Iterator[events.Event]:
        had_labels = bool(labels.live)
        added = naming.new_labels(asked, labels, plan.described().items())
        labels.change(0, tuple(added))
        unknown = [name for name in found if naming.find_label(labels, name) is None]
        for name in unknown if plan.labels else ():
            if not (asked.tree and any(each.name.startswith(f"{name}/") for each in labels.live)):
                raise LabelogError(
                    f"The file has the label {name!r}, which is not among those that you listed: "
                    "list it too, or correct the file."
                )
        more = naming.new_labels(asked, labels, ((name, "") for name in unknown))
        labels.change(0, tuple(more))
        for name in found:
            if (taken := labels.all[naming.find_label(labels, name) or 0].name) != name:
                self.notes.append(f"The label {name!r} was taken as {taken!r}.")
        if more and had_labels:
            self.notes.append(f"New labels: {', '.join(label.name for label in more[:20])}.")
        self.counts["labels"] += len(added + more)
        if added or more:
            yield events.LabelsChanged(asked.question, "find", tuple(added + more))

    def _answers(
        self,
        state: State,
        grown: State,
        question: Question,
        column: str,
        choices: dict[Names, Choice | None],
    ) -> Iterator[events.Event]:
        leaders = grown.leaders(question.asked.per)
        test = np.zeros(0, np.int64)
        if self._fair[column]:
            draws, fair = Draws(grown), np.concatenate(self._fair[column])
            room = MOST_TEST_ROWS - int(question.settling_column("test").sum())
            test = draws.test_order[np.isin(draws.test_order, fair)][: max(room, 0)]
        for annotator, votes in self._votes[column].items():
            answers = {row: choices[labels] for row, labels in votes.items()}
            if annotator is None:
                _leave_to_leaders(answers, question, leaders)
            elif column in self._without_ids:  # Only its text ties an item's votes together.
                answers = {int(leaders[row]): choice for row, choice in answers.items()}
            if len(question.answers.table):
                person = state.people.get(annotator or "")
                known = [x for x in answers if _has(question, x, person, annotator, answers[x])]
                for row in known:
                    del answers[row]
                self.counts["replaced"] += sum(
                    _vote(question, x, person) is not None for x in answers
                )
            if answers:
                self.counts["answers"] += len(answers)
                tested = test[np.isin(test, list(answers))]
                number = question.asked.question
                yield answers_added(number, "import", answers, tested, annotator)


def _reconciled(first: Names, second: Names, record: Record, layout: Layout) -> Names:
    """Two unsigned answers to one item."""
    if first is None or second is None:
        return second if first is None else first
    if {name.casefold() for name in first} != {name.casefold() for name in second}:
        raise LabelogError(
            f"{layout.name} gives the item {(record.id or record.text or '')[:60]!r} two different "
            "answers: keep one, or name the --annotator-column."
        )
    return first


def _choice(asked: events.QuestionAdded, labels: LabelSet, given: Names) -> Choice | None:
    if given is not None and len(given) > 1 and not asked.multi_label:
        raise LabelogError(
            f"The file gives several labels ({', '.join(given)}) where {asked.name!r} takes one: "
            "correct it, or start a project with --multi-label."
        )
    if given is None or not (given or asked.multi_label):
        return None
    return tuple(sorted({naming.find_label(labels, name) or 0 for name in given}))


def _leave_to_leaders(
    answers: dict[int, Choice | None], question: Question, leaders: np.ndarray
) -> None:
    """A duplicate keeps an answer of its own only where that differs from its original's."""
    for row in np.flatnonzero(leaders != np.arange(len(leaders))).tolist():
        if row not in answers or (row < len(question.own) and question.own[row] >= 0):
            continue
        leader = int(leaders[row])
        settled = question.settled(leader) if leader < len(question.own) else None
        if leader not in answers and settled:
            theirs = question.labels.resolve(question.answers.choices[settled.choice])
        else:
            if answers.get(leader) is None:
                answers[leader] = answers[row]
            theirs = answers[leader]
        if answers[row] in (theirs, None):
            del answers[row]


def _vote(question: Question, row: int, person: int | None) -> tuple[int, Choice | None] | None:
    if person is None or row >= len(question.own):
        return None
    return question.standing(row).votes.get(person)


def _has(
    question: Question, row: int, person: int | None, annotator: str | None, choice: Choice | None
) -> bool:
    if row >= len(question.own) or question.answers.latest[row] < 0:
        return False
    if (vote := _vote(question, row, person)) and vote[1] == choice:
        return True
    settled = question.settled(row) if annotator is None else None
    return bool(
        settled and question.labels.resolve(question.answers.choices[settled.choice]) == choice
    )
