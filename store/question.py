"""One question: its labels, its answers, and the rule that settles an item from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelog.store.answers import MOST_PEOPLE, NONE, Answer, Answers, Source
from labelog.store.events import QuestionAdded
from labelog.store.labels import Choice, LabelSet
from labelog.store.suggestions import Suggested

UNLABELED, SKIPPED, DISPUTED = -1, -2, -3
ALL = slice(None)


class Standing(NamedTuple):
    """The answers on a row that count, by their indices."""

    final: int | None
    votes: dict[int, tuple[int, Choice | None]]
    """Per person, latest first: their last answer and its labels; None for a skip."""
    bulk: int | None


@dataclass
class Question:
    asked: QuestionAdded
    labels: LabelSet = field(default_factory=LabelSet)
    answers: Answers = field(default_factory=Answers)
    leader: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    """Per row: the row that is asked in its place, which is mostly itself."""
    own: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    """Per row: the index of the answer that settles it, or UNLABELED, SKIPPED or DISPUTED."""
    due: set[int] = field(default_factory=set)
    """The people who must all pass on an item before it counts as skipped."""
    awaiting: set[int] = field(default_factory=set)
    """Rows that have an answer and are to be seen by someone else too."""
    redacted: set[int] = field(default_factory=set)
    """Erased rows, but for one that still carries the answer of its turn or dialogue."""
    suggestions: dict[str, Suggested] = field(default_factory=dict)
    """By source."""
    shelved: dict[int, tuple[str, Suggested]] = field(default_factory=dict)
    """Sources that were withdrawn, by the event that did so, for its undo."""
    drawn: set[int] = field(default_factory=set)
    """Rows that became test items after they were answered."""
    words: dict[int, tuple[str, int, bool]] = field(default_factory=dict)
    """By the event that gave it: a word, its label, and whether it was accepted."""

    def add_rows(self, leaders: NDArray[np.int32]) -> None:
        blank = np.full(len(leaders), NONE, np.int32)
        self.leader = np.concatenate([self.leader, leaders])
        self.own = np.concatenate([self.own, blank])
        self.answers.latest = np.concatenate([self.answers.latest, blank])
        for suggested in self.suggestions.values():
            suggested.grow_to(len(self.own))
        vars(self).pop("_followers", None)

    def source(self, name: str) -> Suggested:
        return self.suggestions.setdefault(name, Suggested()).grow_to(len(self.own))

    def suggested(self, row: int) -> Iterator[tuple[str, tuple[str, ...], float | None]]:
        """Each source's labels for a row, by today's names, and its confidence."""
        row = self.leader.item(row)
        for source, each in self.suggestions.items():
            choice = None if each.choice[row] == NONE else self.answers.choices[each.choice[row]]
            if choice is not None and self.labels.resolve(choice) is not None:
                sure = each.confidence.item(row)
                yield source, self.labels.names(choice), None if np.isnan(sure) else round(sure, 4)

    def verdicts(self, rows: Any = ALL) -> NDArray[np.int32]:
        """Like `own`, but a row with no answer of its own has its leader's."""
        if rows is not ALL:
            own = self.own[rows]
            return np.asarray(np.where(own == UNLABELED, self.own[self.leader[rows]], own))
        verdicts, (_, followers) = self.own.copy(), self._followers
        verdicts[followers] = self.verdicts(followers)
        return verdicts

    def family(self, row: int) -> NDArray[np.int64]:
        """The row, and those that it is asked for."""
        leaders, followers = self._followers
        start, stop = np.searchsorted(leaders, np.array([row, row + 1], np.int32))
        return np.append(followers[start:stop], row)

    def families(self, rows: Any) -> NDArray[np.int64]:
        """Distinct rows, and those that they are asked for."""
        leaders, followers = self._followers
        return np.concatenate([np.asarray(rows, np.int64), followers[np.isin(leaders, rows)]])

    def asked_row(self, row: int) -> int:
        """The row whose answers count for this one."""
        return row if self.own[row] != UNLABELED else int(self.leader[row])

    def choice_per_row(self) -> NDArray[np.int32]:
        """Per row: a place in `answers.choices` if it is settled, or else its negative verdict."""
        choices = self.verdicts()
        settled = np.flatnonzero(choices >= 0)
        choices[settled] = self.answers.table["choice"][choices[settled]]
        return choices

    def class_indices(self) -> list[list[int]]:
        """Per entry of `answers.choices`: its classes."""
        index = self.labels.class_index
        resolved = (self.labels.resolve(choice) or () for choice in self.answers.choices)
        return [[index[label] for label in choice] for choice in resolved]

    def mask(self) -> NDArray[np.int32]:
        """Per row: its class, -1 or -2. A multi-label question has 0 for any answer."""
        single = not self.asked.multi_label
        classes = [found[0] if found and single else 0 for found in self.class_indices()]
        # The negative verdicts index from the end: DISPUTED, SKIPPED, UNLABELED.
        lookup = np.array([*classes, UNLABELED, SKIPPED, UNLABELED], np.int32)
        return lookup[self.choice_per_row()]

    def settling(self) -> NDArray[Any]:
        """The answers that settle their rows, in the order given."""
        table = self.answers.table
        settling: NDArray[Any] = table[self.own[table["row"]] == np.arange(len(table))]
        return settling

    def settling_with(self, label: int) -> NDArray[Any]:
        """Those of them that have a live label."""
        settling = self.settling()
        return np.asarray(settling[self.choices_with(label)[settling["choice"]]])

    def choices_with(self, label: int) -> NDArray[np.bool_]:
        """Per entry of `answers.choices`: whether it has a live label."""
        return np.array(
            [label in self.label_ids(x) for x in range(len(self.answers.choices))], bool
        )

    def label_ids(self, choice: int) -> Choice:
        """Today's labels for a place in `answers.choices`; none if all were retired."""
        return self.labels.resolve(self.answers.choices[choice]) or ()

    def settling_column(self, name: str) -> NDArray[Any]:
        """One field of those answers, by row, without the cost of copying them whole."""
        column: NDArray[Any] = self.answers.table[name][self.own[self.own >= 0]]
        return column

    def label_counts(self, *, blind: bool = False) -> list[int]:
        """Settled answers per class; if `blind`, but for those that someone is yet to see."""
        counts, choices = [0] * len(self.labels.live), self.settling_column("choice")
        if blind and self.awaiting:
            choices = choices[~np.isin(self.settling_column("row"), list(self.awaiting))]
        per_choice = np.bincount(choices).tolist()
        for classes, count in zip(self.class_indices(), per_choice, strict=False):
            for index in classes:
                counts[index] += count
        return counts

    def word_labels(self) -> dict[tuple[str, int], bool]:
        """Whether each word was accepted for a live label, by the last word on it."""
        return {
            (word, heir): accepted
            for word, label, accepted in self.words.values()
            if (heir := self.labels.heir(label)) is not None
        }

    def names(self, answer: Answer) -> tuple[str, ...] | None:
        if answer.choice == NONE:
            return None
        return self.labels.names(self.answers.choices[answer.choice])

    def settled(self, row: int) -> Answer | None:
        verdict = self.own.item(self.asked_row(row))
        return self.answers[verdict] if verdict >= 0 else None

    def standing(self, row: int) -> Standing:
        """An answer whose label was retired is void, and so is what it had replaced."""
        final = combined = bulk = None
        votes: dict[int, tuple[int, Choice | None]] = {}
        for index, answer in reversed(self.answers.on(row)):
            if answer.withdrawn:
                continue
            choice = None
            if answer.choice != NONE:
                choice = self.labels.resolve(self.answers.choices[answer.choice])
            void = choice is None and answer.choice != NONE
            if answer.source == Source.ADJUDICATION and void:
                final = combined = bulk = None
                votes = {}
            elif answer.source == Source.ADJUDICATION:
                final, combined = index, None
            elif answer.source == Source.COMBINED:
                combined = None if void else index
            elif answer.source == Source.BULK:
                bulk = None if void else index
            else:
                votes.pop(answer.person, None)
                votes = votes if void else {answer.person: (index, choice)} | votes
                combined = None
        # A combined answer stands only as long as all the votes that it was made from.
        if combined is not None and self.answers[combined].people == min(len(votes), MOST_PEOPLE):
            final = combined
        return Standing(final, votes, bulk)

    def settle(self, row: int) -> None:
        self.awaiting.discard(row)
        if row in self.redacted:
            self.own[row] = SKIPPED
            return
        final, votes, bulk = self.standing(row)
        if final is not None:
            self.own[row] = final
            return
        camps: dict[Choice, list[int]] = {}
        for index, choice in votes.values():
            if choice is not None:
                camps.setdefault(choice, []).append(index)
        everyone_has_seen = self.due <= votes.keys()
        if camps:
            self.own[row] = self._count_votes(row, list(camps.values()), everyone_has_seen)
        elif bulk is not None:
            self.own[row] = bulk
        else:
            self.own[row] = SKIPPED if votes and everyone_has_seen else UNLABELED

    def _count_votes(self, row: int, camps: list[list[int]], everyone_has_seen: bool) -> int:
        first = self.answers[min(camp[-1] for camp in camps)]
        more_to_come = sum(map(len, camps)) < first.people and not everyone_has_seen
        if more_to_come:
            self.awaiting.add(row)
        best, *others = sorted(camps, key=len, reverse=True)
        if len(best) >= first.agree and not (others and len(others[0]) == len(best)):
            return best[0]
        return UNLABELED if more_to_come else DISPUTED

    @cached_property
    def _followers(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        followers = np.flatnonzero(self.leader != np.arange(len(self.leader)))
        followers = followers[np.argsort(self.leader[followers], kind="stable")]
        return self.leader[followers], followers
