"""The answers that a source already holds, as votes."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.cells import as_list, split_labels
from labelog.server.formats.roles import Roles
from labelog.server.formats.sheets import Cells, clean, string
from labelog.server.protocol.records import Layout, ReadOptions, Vote
from labelog.store import limits

Labels = tuple[str, ...]

_REMEMBERED = 20_000


class Answers:
    def __init__(self, roles: Roles, options: ReadOptions, layout: Layout, typed: bool) -> None:
        self.roles, self.options, self.layout = roles, options, layout
        self.separator = "" if typed and roles.sources else options.label_separator
        self.asked: list[tuple[str, str, str | None]] = []
        self.spellings: dict[str, dict[str, str]] = {}
        self.columns = [column for column in (roles.annotator, roles.votes) if column]
        self.known: dict[str, tuple[Vote, ...]] = {}
        self.blank: set[str] = set()
        for question, column in list(roles.questions.items()):
            self.ask(question, column)
        for question in options.multi_label:
            self._takes_several(
                column_names.find(layout.questions, [column_names.key(question)]) or question
            )

    def ask(self, question: str, column: str) -> None:
        self.roles.questions[question] = column
        self.asked.append((question, column, self.roles.sources.get(question)))
        self.columns += filter(None, self.asked[-1][1:])
        self._has_question(question)

    def check_sample(self, sample: list[Cells]) -> None:
        """Refuses a label column that is really free text, before anything is imported."""
        for question, column in self.roles.questions.items():
            cells = [split_labels(row.get(column), self.separator) for row in sample]
            labels = [label for cell in cells for label in cell if label.strip()]
            sentences = {label for label in labels if len(label.split()) > 3}
            if len(labels) >= 10 and len(sentences) > 0.8 * len(labels):
                raise self._free_text(question, "nearly every row has another sentence")
        for row in sample:
            self.votes(row)

    def votes(self, cells: Cells) -> tuple[Vote, ...]:
        """Most rows repeat the answers of an earlier one, so each is worked out once."""
        only = cells.get(self.columns[0]) if len(self.columns) == 1 else None
        key = f"={only}" if type(only) is str else repr([*map(cells.get, self.columns)])
        if (votes := self.known.get(key)) is None:
            votes = self._votes(cells)
            if len(self.known) < _REMEMBERED and len(key) < 500:
                self.known[key] = votes
        return votes

    def _votes(self, cells: Cells) -> tuple[Vote, ...]:
        roles = self.roles
        listed = self._listed(cells.get(roles.votes)) if roles.votes else ()
        person = string(cells.get(roles.annotator)).strip() or None if roles.annotator else None
        voted = [vote.question for vote in listed if vote.labels is not None] if listed else ()
        votes = []
        for question, column, source_column in self.asked:
            source = string(cells.get(source_column)).strip().lower() if source_column else ""
            if source == "model":
                self.layout.note("Labels marked as the model's are predictions, and were left out.")
            elif question not in voted:
                cell = cells.get(column)
                labels = self._labels(question, cell)
                # Other tools write [] for an item that nobody has seen; only ours adds a source.
                if labels or self.options.empty_is_none or (source and cell in ([], "[]")):
                    votes.append(self._vote(question, labels, person))
                elif not source_column:
                    self.blank.add(question)
        return (*listed, *votes)

    def finish(self) -> None:
        for spellings in self.spellings.values():
            alike = defaultdict[str, list[str]](list)
            for label in spellings.values():
                alike[re.sub(r"(?<=\w)[-\s_.]", "", label.casefold())].append(label)
            for labels in [labels for labels in alike.values() if len(labels) > 1][:3]:
                self.layout.note(
                    f"The labels {column_names.listed(labels)} look alike; you can merge them."
                )
        if self.blank.intersection(self.layout.multi_label):
            self.layout.note(
                "Empty label cells count as not answered; pass --empty-is-none if they mean "
                "that no label applies."
            )

    def _listed(self, cell: Any) -> list[Vote]:
        votes = []
        for entry in as_list(cell) or ():
            if not isinstance(entry, dict) or "labels" not in entry:
                raise LabelogError("A vote lacks its labels; rename the column `votes`.")
            question = string(entry.get("question")) or "label"
            labels = entry["labels"]
            labels = None if labels is None else self._labels(question, labels)
            self._has_question(question)
            votes.append(self._vote(question, labels, string(entry.get("annotator")) or None))
        return votes

    def _vote(self, question: str, labels: Labels | None, person: str | None) -> Vote:
        if labels is not None and len(labels) != 1:
            self._takes_several(question)
        return Vote(question, labels, person)

    def _has_question(self, question: str) -> None:
        if question not in self.layout.questions:
            self.layout.questions += (question,)

    def _takes_several(self, question: str) -> None:
        if question not in self.layout.multi_label:
            self.layout.multi_label += (question,)

    def _labels(self, question: str, cell: Any) -> Labels:
        if isinstance(cell, dict):
            cell = cell.get("choices", cell)  # Label Studio's short JSON.
        if isinstance(cell, dict) or (type(cell) is list and {list, dict} & set(map(type, cell))):
            raise LabelogError(
                f"{question!r} holds spans or objects, and labelog takes labels for whole items; "
                "name another --label-column."
            )
        is_whole = isinstance(cell, str) and not self.separator
        parts = [cell] if is_whole else split_labels(cell, self.separator)
        spelled = (self._spelled(question, clean(part).strip()) for part in parts if part.strip())
        return tuple(dict.fromkeys(spelled))

    def _spelled(self, question: str, label: str) -> str:
        """Labels that differ only in case are one, spelled as it first came."""
        if len(label) > limits.LABEL_CHARACTERS:
            raise self._free_text(question, f"it has over {limits.LABEL_CHARACTERS} characters")
        spellings = self.spellings.setdefault(question, {})
        first = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label)
        if len(spellings) > limits.LABELS:
            raise self._free_text(question, f"it has over {limits.LABELS:,} different values")
        if first != label and len(self.layout.notes) < 10:
            self.layout.note(f"The label {label!r} was read as {first!r}.")
        return first

    def _free_text(self, question: str, sign: str) -> LabelogError:
        column = self.roles.questions.get(question, question)
        return LabelogError(
            f"The column {column!r} looks like free text and not like labels ({sign}); "
            "name another --label-column, or rename this one."
        )
