"""What a file said before it was edited: when it was last read, or when it was exported."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial

import numpy as np

from labelog.server.transfer.label_tables import VERDICT, Cells, Names, Slot, coded, unpacked
from labelog.server.transfer.recognition import Reading
from labelog.store import events
from labelog.store.answers import NONE, Answer, Source
from labelog.store.labels import LabelSet
from labelog.store.naming import find_label
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

Questions = Mapping[str, Question]
"""By their columns in the file."""


class LastRead:
    def __init__(self, reader: Reader, state: State, questions: Questions, reading: Reading):
        self._state, self._questions, self._reading = state, questions, reading
        self._same = {name: cache(partial(same, each.labels)) for name, each in questions.items()}
        # Its answers follow it in one commit.
        self.seq = reader.seq_at(reader.event(reading.seq).time)

    def agrees(self, slot: Slot, row: int, names: Names) -> bool | None:
        column, annotator = slot
        if self._reading.source.rows is None:
            if names is None and annotator is None:
                return True  # Nothing tells whether it had the row.
            said = self._logged(self._questions[column], annotator or "", row)
            return any(self._same[column](each, names) for each in said) if said else None
        if row not in self._rows:
            return None
        if row not in (cells := self._cells.get(slot, {})):
            return names is None and not annotator
        return self._same[column](cells[row], names)

    def _logged(self, question: Question, annotator: str, row: int) -> list[Names]:
        """Format 1 kept only the cells that differed from the answers of that time."""
        person = self._state.people.get(annotator)
        past = [each for each in answers_for(question, row) if each.seq <= self.seq]
        imported = [x for x in past if x.source == Source.IMPORT and x.person == person]
        others = [
            x for x in past if x.source != Source.IMPORT and (x.person == person or not annotator)
        ]
        return [spelled(question, each) for each in imported[:1] + others]

    @cached_property
    def _cells(self) -> Cells:
        return unpacked(self._reading.source.cells)

    @cached_property
    def _rows(self) -> set[int]:
        return set(self._reading.rows.tolist())


class Moment:
    """The settled answers after one event, as an export would have had them."""

    def __init__(self, state: State, questions: Questions, spelled: set[str]) -> None:
        """`spelled` are the file's labels. One that is not among them may have been folded."""
        self.seq, self._spelled = state.seq, spelled
        self._then = {
            column: state.questions[each.asked.question]
            for column, each in questions.items()
            if each.asked.question < len(state.questions)
        }
        self._choices = {column: each.choice_per_row() for column, each in self._then.items()}
        self._fits = cache(self._is_choice)

    def agrees(self, slot: Slot, row: int, names: Names) -> bool | None:
        choices = self._choices.get(slot[0], ())
        if slot[1] or row >= len(choices):
            return None
        return self._fits(slot[0], int(choices[row]), names)

    def differences(
        self, column: str, rows: np.ndarray, picks: np.ndarray, names: tuple[Names, ...]
    ) -> int:
        choices = self._choices.get(column, rows[:0])
        held = rows < len(choices)
        pairs = np.maximum(choices[rows[held]], NONE).astype(np.int64) * len(names) + picks[held]
        return int((~held).sum()) + sum(
            int(count)
            for pair, count in zip(*np.unique(pairs, return_counts=True), strict=True)
            if not self._fits(column, int(pair // len(names)), names[pair % len(names)])
        )

    def _is_choice(self, column: str, choice: int, names: Names) -> bool:
        if choice < 0 or names is None:
            return choice < 0 and names is None
        question = self._then[column]
        had = question.labels.names(question.answers.choices[choice])
        if question.asked.tree:
            had = tuple(self._folded(name, names) for name in had)
        return same(question.labels, had, names)

    def _folded(self, label: str, names: tuple[str, ...]) -> str:
        parents = (x for x in names if label.startswith(f"{x}/") and label not in self._spelled)
        return next(parents, label)


def moment_of_export(
    reader: Reader, state: State, questions: Questions, cells: Cells, since: int
) -> tuple[int, Moment]:
    """The latest moment from `since` on that the file differs from least, and by how many cells.

    An export does not say when it was made, but all its cells that nobody edited do.
    """
    verdicts = {slot: each for slot, each in cells.items() if slot[1] == VERDICT}
    columns, labels = list(coded(verdicts)), labels_in(verdicts)

    def judged(moment: Moment) -> tuple[int, Moment]:
        counts = (moment.differences(slot[0], rows, picks, x) for slot, rows, picks, x in columns)
        return sum(counts), moment

    now = Moment(state, questions, labels)
    best, then = judged(now), None
    for seq in sorted(
        {x - 1 for x in _turning_points(reader, now, questions, verdicts) if x > since}
    ):
        then = then or reader.state(seq)
        reader.catch_up(then, seq)
        differences, moment = judged(Moment(then, questions, labels))
        if (differences, -seq) < (best[0], -best[1].seq):
            best = differences, moment
    if best[1] is now:
        return best
    return best[0], Moment(reader.state(best[1].seq), questions, labels)


def _turning_points(
    reader: Reader, now: Moment, questions: Questions, verdicts: Cells
) -> Iterator[int]:
    """The events that may have taken from a row the answer that the file gives it."""
    withdrawals = reader.db.execute("SELECT target, seq FROM withdrawal_rows").fetchall()
    seqs = set(reader.every(events.LabelsChanged))
    yield from seqs
    for slot, cells in verdicts.items():
        for row, names in cells.items():
            if names is not None and not now.agrees(slot, row, names):
                given = sorted(each.seq for each in answers_for(questions[slot[0]], row))
                seqs.update(given)
                yield from given[1:]
    for target, seq in sorted(withdrawals, key=lambda pair: pair[1]):
        if target in seqs:
            seqs.add(seq)
            yield seq


def labels_in(cells: Cells) -> set[str]:
    return {name for each in cells.values() for names in set(each.values()) for name in names or ()}


def answers_for(question: Question, row: int) -> list[Answer]:
    """All that were ever given on a row, latest first, and then on the one asked in its place."""
    rows = dict.fromkeys([row, int(question.leader[row])])
    return [answer for each in rows for _, answer in question.answers.on(each)]


def spelled(question: Question, answer: Answer) -> Names:
    """By the labels' last names, even if they were retired."""
    if answer.choice == NONE:
        return None
    return tuple(question.labels.all[each].name for each in question.answers.choices[answer.choice])


def same(labels: LabelSet, first: Names, second: Names) -> bool:
    """Whether two cells mean the same, through renames, merges and letter case."""
    if first is None or second is None:
        return first is second
    one, other = ({_meaning(labels, name) for name in each} for each in (first, second))
    return one == other


def _meaning(labels: LabelSet, name: str) -> int | str:
    if (live := find_label(labels, name)) is not None:
        return live
    past = (x for each in labels.history for _, x in each if x.name.casefold() == name.casefold())
    return next((labels.all[each.id].name for each in past), name).casefold()
