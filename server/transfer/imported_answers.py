"""Turns the answers found in files into events: new questions, new labels, then the answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.transfer.changes import Changes
from labelog.server.transfer.findings import Findings
from labelog.server.transfer.imported_rows import SourceRows
from labelog.server.transfer.imported_suggestions import suggestion_events
from labelog.server.transfer.label_tables import (
    VERDICT,
    Cells,
    LabelTable,
    Names,
    Suggestions,
    reconciled,
)
from labelog.server.transfer.merging import Merge
from labelog.server.transfer.plan import USUAL_QUESTION, ImportPlan, QuestionPlan
from labelog.store import events, fold, naming
from labelog.store.labels import Choice, LabelSet
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

MOST_TEST_ROWS = 2000
"""More would add little to a score, and would be missed in training."""


class Answers:
    def __init__(
        self,
        reader: Reader,
        state: State,
        plan: ImportPlan,
        read: list[tuple[SourceRows, LabelTable]],
        found: Findings,
    ) -> None:
        self._plan, self._found = plan, found
        layouts = [source.layout for source, _ in read]
        names = [x for layout in layouts for x in layout.questions]
        names += [column for _, table in read for column, _ in table.cells]
        self._votes: dict[str, dict[str | None, dict[int, Names]]] = {x: {} for x in names}
        self._multi_label = {name for layout in layouts for name in layout.multi_label}
        self._without_ids = {x for each in layouts if not each.id_column for x in each.questions}
        self._fair: dict[str, list[np.ndarray]] = defaultdict(list)
        self._suggestions = defaultdict[str, dict[str, Suggestions]](dict)
        for source, table in read:
            for (column, model), given in table.suggestions.items():
                self._suggestions[column].setdefault(model, {}).update(given)
            known = min(source.rows, default=state.size) < state.size
            if known and table.cells and not plan.ignore_labels:
                # The live state moves on while people label.
                still = reader.state()
                existing = {each.asked.name: each for each in still.questions}
                columns = self._columns([*existing], keep_names=True)
                questions = {columns[x]: existing[x] for x in existing if x in columns}
                self._take(Changes(reader, still, questions, source, table, found).cells())
            else:
                self._take({slot: x for slot, x in table.cells.items() if slot[1] != VERDICT})
            self._take(table.last_words)
            # A selection of known rows leaves out those that it has no answer for.
            is_export = any(annotator == VERDICT for _, annotator in table.cells)
            selection = table.bare or (known and (is_export or not source.readings))
            rows = np.arange(max(source.rows, default=0) + 1) if selection else source.rows
            for column in source.layout.questions:
                answered = table.answered(column)
                if plan.random_sample or np.isin(rows, answered).all():
                    self._fair[column].append(answered)

    def _take(self, cells: Cells) -> None:
        for (column, annotator), new in cells.items():
            votes = self._votes[column].setdefault(annotator, new)
            for row, names in new.items() if votes is not new else ():
                if not annotator and row in votes:
                    names = reconciled(votes[row], names, "Those files give one item")
                votes[row] = names

    def to_events(self, state: State, added: list[events.Event]) -> list[events.Event]:
        """`added` are the events that add the import's rows."""
        grown = State(project=state.project, original=state.original)
        grown.turn, grown.dialogue = state.turn, state.dialogue
        for event in added:
            fold.apply(grown, events.Logged(0, "", "", event, b""))
        merge = Merge(state, self._found)
        new = list(self._events(state, grown, merge))
        merge.foresee([*added, *new])
        return new

    def _events(self, state: State, grown: State, merge: Merge) -> Iterator[events.Event]:
        plans = {plan.name: plan for plan in self._plan.questions}
        existing = {question.asked.name: question for question in state.questions}
        columns = self._columns([*existing, *plans], keep_names=bool(existing))
        if len(columns) > 1 and list(plans) == [USUAL_QUESTION] and USUAL_QUESTION not in columns:
            raise LabelogError("--labels fits one question: describe several with --questions.")
        if not existing and list(plans) == [USUAL_QUESTION] and len(columns) == 1:
            plans = dict.fromkeys(columns, plans[USUAL_QUESTION])
        asked = list(dict.fromkeys([*existing, *plans, *columns])) or [USUAL_QUESTION]
        self._check_multi_label([*asked, *columns.values()], existing)
        for number, name in enumerate(asked):
            plan, column = plans.get(name, QuestionPlan(name)), columns.get(name, "")
            votes = self._votes.get(column, {})
            given = set[Names]().union(*(each.values() for each in votes.values()))
            found = sorted({label for labels in given for label in labels or ()})
            question = existing.get(name)
            if question is None:
                question = Question(self._question(number, name, plan, column, found))
                yield question.asked
            elif self._plan.ignore_labels:
                had = {x.name.casefold() for each in question.labels.history for _, x in each}
                found = [label for label in found if label.casefold() not in had]
            labels = deepcopy(question.labels)
            yield from self._new_labels(question.asked, labels, plan, found)
            leaders = grown.leaders(question.asked.per)
            if votes and not self._plan.ignore_labels:
                choices = {each: _choice(question.asked, labels, each) for each in given}
                test = self._test_rows(grown, question, column)
                for annotator, cells in votes.items():
                    answers = dict(zip(cells, map(choices.get, cells.values()), strict=True))
                    if annotator and column in self._without_ids:
                        # Only its text ties an item's votes together.
                        answers = {int(leaders[row]): choice for row, choice in answers.items()}
                    yield from merge.answers(question, leaders, annotator, answers, test)
            for key in {name, column} if len(asked) > 1 else [*self._suggestions]:
                suggested = self._suggestions.pop(key, {})
                yield from suggestion_events(question, labels, leaders, suggested, self._found)
        self._found.notes += [
            f"Left out the suggestions for {name!r}, which is no question of this project."
            for name in self._suggestions
        ]

    def _check_multi_label(self, names: list[str], existing: dict[str, Question]) -> None:
        for name in sorted(self._multi_label):
            if name.casefold() not in {each.casefold() for each in names}:
                raise LabelogError(
                    f"--multi-label {name} names no question: give it one of "
                    f"{', '.join(dict.fromkeys(names))}."
                )
        self._found.notes += [
            f"{name!r} still takes one label: that is fixed when a project is created."
            for name in self._plan.options.get("multi_label", ())
            if name in existing and not existing[name].asked.multi_label
        ]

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
        several = {each.casefold() for each in self._multi_label}
        return events.QuestionAdded(
            number,
            naming.clean(name, "question's name"),
            plan.multi_label or not several.isdisjoint({name.casefold(), column.casefold()}),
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
                self._found.notes.append(f"The label {name!r} was taken as {taken!r}.")
        if more and had_labels:
            self._found.notes.append(f"New labels: {', '.join(label.name for label in more[:20])}.")
        self._found.counts["labels"] += len(added + more)
        if added or more:
            yield events.LabelsChanged(asked.question, "find", tuple(added + more))

    def _test_rows(self, grown: State, question: Question, column: str) -> np.ndarray:
        if not self._fair[column]:
            return np.zeros(0, np.int64)
        order, fair = Draws(grown).test_order, np.concatenate(self._fair[column])
        room = MOST_TEST_ROWS - int(question.settling_column("test").sum())
        return order[np.isin(order, fair)][: max(room, 0)]


def _choice(asked: events.QuestionAdded, labels: LabelSet, given: Names) -> Choice | None:
    if given is not None and len(given) > 1 and not asked.multi_label:
        raise LabelogError(
            f"The file gives several labels ({', '.join(given)}) where {asked.name!r} takes one: "
            "correct it, or start a project with --multi-label."
        )
    if given is None or not (given or asked.multi_label):
        return None
    return tuple(sorted({naming.find_label(labels, name) or 0 for name in given}))
