"""The labels in a row's cells, however the source spells them."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats import papers
from labelog.server.formats.cells import split_labels
from labelog.server.formats.column_names import INCLUDED, find, listed
from labelog.server.formats.columns import Columns
from labelog.server.formats.roles import Roles
from labelog.server.formats.sheets import Cells, clean, string
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

Labels = tuple[str, ...]

_FLAGS = dict.fromkeys(("1", "1.0", "1.", "true", "yes", "y", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "0.", "false", "no", "n", ""), False)


class LabelCells:
    def __init__(
        self, roles: Roles, options: ReadOptions, layout: Layout, columns: Columns, typed: bool
    ) -> None:
        self.roles, self.options, self.layout = roles, options, layout
        self.separator = "" if typed and roles.sources else options.label_separator
        self.spellings: dict[str, dict[str, str]] = {}
        self.places: dict[str, Labels] = {}
        """For each question whose cells are one-hot lists, the names of their places."""
        self.doubts_minus_one = options.unlabeled is None and not roles.sources
        self.of_papers = bool(papers.paper_columns(tuple(columns.all)))
        for question, names in roles.questions.items():
            if not roles.sources and len(names) == 1:
                self._settle(question, [row.get(names[0]) for row in columns.sample])

    def _settle(self, question: str, cells: list[Any]) -> None:
        """How a column spells its labels, by its first cells."""
        lists = [_flags(cell) for cell in cells if cell not in (None, "", [])]
        width, count = max(Counter(map(len, lists)).items(), key=lambda x: x[1], default=(0, 0))
        # [0, 1] may as well be the labels 0 and 1.
        if width > 1 and 2 * count > len(lists) and lists.count([False, True]) < count:
            self._name_places(question, width)
            return
        parts = (part for cell in cells for part in split_labels(cell, self.separator)[:100])
        labels = [part.strip() for part in parts if isinstance(part, str) and part.strip()]
        if len(labels) >= 10 and len({x for x in labels if len(x.split()) > 3}) > 0.8 * len(labels):
            raise self._free_text(question, "nearly every row has another sentence")
        if self.separator == "|" and not any(type(x) is list or "|" in string(x) for x in cells):
            self._find_separator(set(labels))

    def _find_separator(self, labels: set[str]) -> None:
        """A mark joins labels if its parts also stand alone. For doccano's #, one is enough."""
        for mark in "#;,":
            split = ({part.strip() for part in x.split(mark)} for x in labels if mark in x)
            joined = [parts for parts in split if "" not in parts]
            if any(parts & labels if mark == "#" else parts <= labels for parts in joined):
                self.separator = mark
                self.layout.guess(f"Labels were split at {mark}; --label-separator '' stops that.")
                return
            if joined and mark == "#":
                self.layout.note("If # joins several labels, pass --label-separator '#'.")

    def _name_places(self, question: str, width: int) -> None:
        names = self.options.label_names
        if all(map(str.isdecimal, names)):
            names = tuple(map(str, range(width)))
        if len(names) < width:
            raise LabelogError(f"{question!r} has lists of {width} places; name each in --labels.")
        self.places[question] = names[:width]
        self.layout.guess(
            f"The lists of 0 and 1 were read as the labels {listed(names[:width], 6)}, "
            "in that order; --labels names them."
        )

    def of_row(self, question: str, cells: Cells) -> Any:
        """What the question's columns say, as one cell."""
        names, blank = self.roles.questions[question], self.options.unlabeled
        found = [cells.get(name) for name in names]
        if self.doubts_minus_one and find(names, INCLUDED) and _is(found[0], "-1"):
            self.layout.guess("-1 was read as not screened; --unlabeled '' keeps it as a label.")
            return None
        found = [None if blank and _is(cell, blank) else cell for cell in found]
        if not any(string(cell).strip() for cell in found):
            return None
        if places := self.places.get(question):
            if len(flags := _flags(found[0])) != len(places) and found[0] != []:
                raise LabelogError(f"{question!r} is no list of {len(places)} flags; mend it.")
            return dict(zip(places, flags, strict=False))
        if self.options.one_hot and question == "label" and not self.roles.sources:
            flagged = [_FLAGS.get(string(cell).strip().lower()) for cell in found]
            if None in flagged:
                raise LabelogError(
                    f"{names[flagged.index(None)]!r} holds neither 0 nor 1; take it out of "
                    "--one-hot, or name that value with --unlabeled."
                )
            return dict(zip(names, flagged, strict=True))
        if len(found) > 1:
            return [label for cell in found for label in split_labels(cell, self.separator)]
        return found[0]

    def finish(self) -> None:
        for question, spellings in self.spellings.items():
            alike = defaultdict[str, list[str]](list)
            for label in spellings.values():
                alike[re.sub(r"(?<=\w)[-\s_.]", "", label.casefold())].append(label)
            for labels in [labels for labels in alike.values() if len(labels) > 1][:3]:
                self.layout.note(f"The labels {listed(labels)} look alike; you can merge them.")
            numbers = {label.removesuffix(".0") for label in spellings}
            if numbers == {"-1", "0", "1"} and self.doubts_minus_one:
                doubt = f"If -1 in {question!r} means not answered, pass --unlabeled -1"
                if self.of_papers:
                    raise LabelogError(f"{doubt}; if it is a label, pass --unlabeled ''.")
                self.layout.guess(f"{doubt}.")

    def labels(self, question: str, cell: Any) -> Labels:
        return tuple(dict.fromkeys(self._spelled(question, x) for x in self.split(question, cell)))

    def split(self, question: str, cell: Any) -> Labels:
        if isinstance(cell, list) and len(cell) > limits.LABELS:
            raise self._free_text(question, f"a cell has over {limits.LABELS:,} values")
        is_whole = isinstance(cell, str) and not self.separator
        parts = [cell] if is_whole else split_labels(cell, self.separator)
        if not all(isinstance(part, str) for part in parts):
            raise LabelogError(
                f"{question!r} holds spans or objects, and labelog takes labels for whole items; "
                "name another --label-column."
            )
        return tuple(clean(part).strip() for part in parts if part.strip())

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
        column = self.roles.questions.get(question, [question])[0]
        return LabelogError(
            f"The column {column!r} looks like free text and not like labels ({sign}); "
            "name another --label-column, or rename this one."
        )


def _flags(cell: Any) -> list[bool]:
    """Those of a one-hot list, as JSON, Python or NumPy write it. None of any other cell."""
    text = string(cell).lower()[: 10 * limits.LABELS]
    found = re.findall(r"[\w.]+", text) if text.startswith("[") else []
    is_hot = all(flag[0] in "01tf" and flag in _FLAGS for flag in found)
    return [_FLAGS[flag] for flag in found] if is_hot and "-" not in text else []


def _is(cell: Any, value: str) -> bool:
    return string(cell).strip() in (value, f"{value}.0")
