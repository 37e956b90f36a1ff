"""The answers that a source already holds, as votes, and models' labels, as suggestions."""

from contextlib import suppress
from itertools import zip_longest
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.cells import as_list
from labelog.server.formats.column_names import confidence_column, find, key, model_column
from labelog.server.formats.columns import Columns
from labelog.server.formats.label_cells import LabelCells, Labels
from labelog.server.formats.roles import Roles
from labelog.server.formats.sheets import Cells, string
from labelog.server.protocol.records import Layout, ReadOptions, Suggestion, Vote

Votes = tuple[Vote, ...]

_REMEMBERED = 20_000


class Answers:
    def __init__(
        self, roles: Roles, options: ReadOptions, layout: Layout, columns: Columns, typed: bool
    ) -> None:
        self.roles, self.options, self.layout = roles, options, layout
        self.cells = LabelCells(roles, options, layout, columns, typed)
        self.columns = [column for column in (roles.annotator, roles.votes) if column]
        self.known: dict[object, tuple[Votes, Votes]] = {}
        self.blank: set[str] = set()
        self.has_predictions = layout.format == "label-studio"
        self.suggests = bool(roles.suggestions or roles.sources or self.has_predictions)
        for question, names in list(roles.questions.items()):
            self.ask(question, names)
        for name in options.multi_label:
            self._takes_several(find(layout.questions, [key(name)]) or name)
        with suppress(LabelogError):  # It comes again, with its row's number.
            for row in columns.sample:
                self.votes(row)

    def ask(self, question: str, columns: list[str]) -> None:
        self.roles.questions[question] = columns
        self.columns += filter(None, [*columns, self.roles.sources.get(question)])
        self.columns += [model_column(question)] * (question in self.roles.sources)
        self.known.clear()
        self._has_question(question)

    def votes(self, cells: Cells) -> tuple[Votes, Votes]:
        """With an export's verdicts. Most rows repeat earlier ones, so each is worked out once."""
        only = cells.get(self.columns[0]) if len(self.columns) == 1 else None
        said = only if type(only) is str else (repr([*map(cells.get, self.columns)]),)
        if (found := self.known.get(said)) is None:
            found = self._votes(cells)
            if len(self.known) < _REMEMBERED and len(str(said)) < 500:
                self.known[said] = found
        return found

    def _votes(self, cells: Cells) -> tuple[Votes, Votes]:
        roles = self.roles
        votes, verdicts = self._listed(cells.get(roles.votes)) if roles.votes else [], []
        person = string(cells.get(roles.annotator)).strip() or None if roles.annotator else None
        voted = [vote.question for vote in votes if vote.labels is not None]
        for question in roles.questions:
            source = self._source(question, cells)
            if source == "model" and not self._is_corrected(question, cells):
                continue
            cell = self.cells.of_row(question, cells)
            labels = self.cells.labels(question, cell)
            # Other tools write [] for an item that nobody has seen; only ours adds a source.
            says_none = (cell and isinstance(cell, dict)) or (source and cell in ([], "[]"))
            answered = labels or says_none or self.options.empty_is_none
            if question in roles.sources:
                verdicts.append(Vote(question, labels if answered else None, source))
            if answered and question not in voted:
                votes.append(self._vote(question, labels, person))
            elif question not in roles.sources and question not in voted:
                self.blank.add(question)
        return tuple(votes), tuple(verdicts)

    def _source(self, question: str, cells: Cells) -> str:
        return string(cells.get(self.roles.sources.get(question, ""))).strip().lower()

    def _is_corrected(self, question: str, cells: Cells) -> bool:
        self.layout.note(
            "Labels marked as the model's are predictions, and no answers"
            + (", unless changed." if model_column(question) in cells else ": unmark any to keep.")
        )
        said, now = self._by_model(question, cells), cells.get(self.roles.questions[question][0])
        one, other = ({x.casefold() for x in self.cells.split(question, y)} for y in (said, now))
        return one != other

    def _by_model(self, question: str, cells: Cells) -> Any:
        said = cells.get(model_column(question))
        return said if string(said).strip() else cells.get(self.roles.questions[question][0])

    def suggestions(self, cells: Cells) -> tuple[Suggestion, ...]:
        questions, roles = self.layout.questions or ("label",), self.roles
        found = list(cells["_suggestions"] if self.has_predictions else ())
        for question in roles.sources:
            if self._source(question, cells) == "model":
                sure = cells.get(confidence_column(question))
                found.append((question, "model", self._by_model(question, cells), sure))
        for column, sure in zip_longest(roles.suggestions, roles.confidences):
            question = next((x for x in questions if key(x) in key(column)), questions[0])
            found.append((question, column, cells.get(column), cells.get(sure)))
        return tuple(
            Suggestion(question, source, self.cells.split(question, cell), _confidence(sure))
            for question, source, cell, sure in found
            if string(cell).strip()
        )

    def finish(self) -> None:
        self.cells.finish()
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
            labels = None if labels is None else self.cells.labels(question, labels)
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


def _confidence(cell: Any) -> float | None:
    if not (text := string(cell).strip().replace(",", ".")):
        return None
    with suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if "%" in text else 1)) <= 1:
            return share
    raise LabelogError(f"The confidence {text[:40]!r} is no share; write it as 0.85 or 85%.")
