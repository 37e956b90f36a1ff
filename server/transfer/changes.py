"""Which of a file's label cells it has changed. Only those are applied: a three-way merge."""

from collections import defaultdict

from labelog.server.transfer.baselines import (
    LastRead,
    Moment,
    Questions,
    answers_for,
    labels_in,
    moment_of_export,
    same,
    spelled,
)
from labelog.server.transfer.findings import Findings
from labelog.server.transfer.imported_rows import SourceRows
from labelog.server.transfer.label_tables import MARKS, VERDICT, Cells, LabelTable, Names, Slot
from labelog.store.answers import Source
from labelog.store.question import UNLABELED, Question
from labelog.store.reader import Reader
from labelog.store.state import State

Baseline = LastRead | Moment
"""Its `agrees` says whether it has those names in a cell, and is None if it lacks the row."""


class Changes:
    def __init__(
        self,
        reader: Reader,
        state: State,
        questions: Questions,
        source: SourceRows,
        table: LabelTable,
        found: Findings,
    ) -> None:
        self._reader, self._state, self._source, self._found = reader, state, source, found
        self._questions, self._table = questions, table
        self._cells = {slot: each for slot, each in table.cells.items() if slot[0] in questions}
        self._is_export = any(annotator == VERDICT for _, annotator in self._cells)
        self._now = Moment(state, questions, labels_in(self._cells))
        head, query = source.layout.exported_at, "SELECT seq FROM history WHERE hash = ?"
        self._exported: int | None = reader.scalar(query, head) if head else None
        is_foreign = bool(head and not self._exported)
        self._is_own = self._is_export and not is_foreign and self._could_be_from(state.seq)
        self._baselines = self._closest_first()
        self._take_back_corrections()

    def cells(self) -> Cells:
        """Under VERDICT are the corrections of answers that were exported and still stand."""
        changed: Cells = defaultdict(dict)
        for slot, cells in self._table.cells.items():
            if slot not in self._cells:
                given = {row: x for row, x in cells.items() if x is not None or slot[1] != VERDICT}
                changed[slot[0], slot[1] or None] |= given
            elif slot[1] != VERDICT:
                changed[slot] = self._changed(slot, cells)
        for column in self._questions:
            if cells := self._cells.get((column, VERDICT), {}):
                self._add_verdicts(changed, column, cells)
            elif column in self._source.layout.questions:
                self._note_emptied((column, None))
        return dict(changed)

    def _take_back_corrections(self) -> None:
        """A model's label is an answer where it is back in place of an earlier correction."""
        last = next((each for each in self._baselines if isinstance(each, LastRead)), None)
        for slot, cells in self._cells.items():
            predicted = self._table.predicted[slot[0]] if slot[1] == VERDICT else {}
            for row, (names, _) in predicted.items():
                was_corrected = last and last.agrees(slot, row, None) is False
                if was_corrected and not self._baseline(slot, row, None)[1]:
                    cells.setdefault(row, names)

    def _add_verdicts(self, changed: Cells, column: str, cells: dict[int, Names]) -> None:
        slot, question = (column, VERDICT), self._questions[column]
        predicted = self._table.predicted[column]
        self._found.emptied.update(row for row in predicted if cells.get(row, ()) is None)
        # Where the file's votes changed, its label only follows them.
        voted = {row for (name, _), each in changed.items() if name == column for row in each}
        known = {row: x for row, x in cells.items() if row < self._state.size and row not in voted}
        for row, names in self._changed(slot, known).items():
            baseline = self._baseline(slot, row, names)[0]
            if names is None:
                self._found.emptied.update([row] * bool(baseline))
                continue
            shown = self._is_own and row not in predicted
            since = baseline.seq if baseline and shown else 0
            newer = any(x.seq > since and not x.withdrawn for x in answers_for(question, row))
            changed[column, None if newer else VERDICT][row] = names

    def _changed(self, slot: Slot, cells: dict[int, Names]) -> dict[int, Names]:
        question, changed, copies = self._questions[slot[0]], {}, {}
        for row, names in cells.items():
            if row >= self._state.size or not self._is_old(question, slot, row, names):
                changed[row] = names
            elif slot[1] or names is None:
                continue
            elif not self._now.agrees(slot, row, names):
                self._found.outdated.add(row)
            elif question.asked.per == "item" and question.own[row] == UNLABELED:
                copies[row] = names
        # A duplicate whose cell stayed must not follow its original's to another label.
        return changed | {row: x for row, x in copies.items() if question.leader[row] in changed}

    def _is_old(self, question: Question, slot: Slot, row: int, names: Names) -> bool:
        if names is None and slot[1] is None:  # An unsigned skip, where no cell is an answer too.
            return any(x.choice < 0 for x in answers_for(question, row))
        if self._baseline(slot, row, names)[1]:
            return True
        # A vote that the project itself gave out is no news to it.
        person = self._state.people.get(slot[1]) if slot[1] else None
        return person is not None and any(
            each.person == person
            and (self._is_export or each.source != Source.IMPORT)
            and same(question.labels, spelled(question, each), names)
            for each in answers_for(question, row)
        )

    def _baseline(self, slot: Slot, row: int, names: Names) -> tuple[Baseline | None, bool]:
        """The closest that has the row, and whether it agrees with the cell."""
        for baseline in self._baselines:
            if (agrees := baseline.agrees(slot, row, names)) is not None:
                return baseline, agrees
        return None, False

    def _note_emptied(self, slot: Slot) -> None:
        for row in set(self._source.rows).difference(self._cells.get(slot, ())):
            baseline, agrees = self._baseline(slot, row, None)
            if baseline and not agrees and row not in self._state.redacted:
                self._found.emptied.add(row)

    def _closest_first(self) -> list[Baseline]:
        layout, reader = self._source.layout, self._reader
        readings = [
            each
            for each in self._source.readings
            if not self._is_export
            or each.source.rows is None
            or any(slot[1] == VERDICT for slot in each.source.cells)
        ]
        read = [LastRead(reader, self._state, self._questions, each) for each in readings]
        # A file at the path of an earlier one comes from that, or from an export since.
        last = read[0] if readings and readings[0].is_at(layout) else None
        if not self._is_own:
            return [*read] if last or len(read) < 2 else sorted(read, key=self._distance)
        since = max(last.seq if last else 0, self._exported or 0)
        if self._exported == since and self._could_be_from(since):
            return [Moment(reader.state(since), self._questions, labels_in(self._cells)), *read]
        if last and self._exported and self._exported < last.seq:
            return [*read]
        differences, moment = moment_of_export(
            reader, self._state, self._questions, self._cells, since
        )
        ranks: dict[Baseline, tuple[int, int]] = {moment: (differences, -moment.seq)}
        ranks |= {each: self._distance(each) for each in read if each.seq >= since}
        return sorted(ranks, key=ranks.__getitem__)

    def _distance(self, baseline: Baseline) -> tuple[int, int]:
        differences = sum(
            row < self._state.size and not baseline.agrees(slot, row, names)
            for slot, cells in self._cells.items()
            if not self._is_own or slot[1] == VERDICT
            for row, names in cells.items()
        )
        return differences, -baseline.seq

    def _could_be_from(self, seq: int) -> bool:
        """Another project's export says that a person answered where here nobody had."""
        marks = [
            any(MARKS[x.source] == "person" and x.seq <= seq for x in answers_for(question, row))
            for column, question in self._questions.items()
            for row in self._table.by_person[column]
        ]
        return 2 * sum(marks) >= len(marks)
