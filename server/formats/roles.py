"""Which column is what: the text, the id, the labels, and the rest."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.cells import as_list
from labelog.server.formats.column_names import listed
from labelog.server.formats.numbers import is_numeric
from labelog.server.formats.sheets import Cells, string
from labelog.server.protocol.records import Kind, ReadOptions

_SOURCES = {"person", "import", "bulk", "model", ""}


@dataclass
class Roles:
    kind: Kind = "text"
    text: str | None = None
    id: str | None = None
    annotator: str | None = None
    dialogue: str | None = None
    context: str | None = None
    votes: str | None = None
    questions: dict[str, str] = field(default_factory=dict)
    """Each question's column."""
    sources: dict[str, str] = field(default_factory=dict)
    """In a labelog export, the column that says where each question's answer came from."""
    features: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    """The columns that don't stay in a record's `fields`."""


class _Columns:
    """A file's columns, with the first rows to judge them by."""

    def __init__(self, name: str, columns: list[str], sample: list[Cells]) -> None:
        self.name, self.all, self.sample = name, columns, sample

    def values(self, column: str) -> list[str]:
        return [value for row in self.sample if (value := string(row.get(column)).strip())]

    def pick(self, named: str | None, flag: str, usual: tuple[str, ...] = ()) -> str | None:
        if named is None:
            return column_names.find(self.all, usual)
        if named in self.all:
            return named
        if found := column_names.find(self.all, [column_names.key(named)]):
            return found
        if column_names.key(named) in usual[:1] and (found := column_names.find(self.all, usual)):
            return found
        if named.isdecimal() and 0 < int(named) <= len(self.all):
            return self.all[int(named) - 1]
        raise LabelogError(
            f"{self.name} has no column {named!r}; give {flag} one of {listed(self.all)}."
        )

    def holds_lists(self, column: str, fits: Callable[[Any], bool]) -> bool:
        cells = [as_list(row[column]) for row in self.sample if row.get(column) not in (None, "")]
        return bool(cells) and all(cell is not None and all(map(fits, cell)) for cell in cells)

    def is_prose(self, column: str) -> bool:
        values = self.values(column)
        # Scripts without spaces say in a few characters what others say in a few words.
        wordy = sum(len(v.split()) > 2 or (len(v) > 5 and max(v) > "\u2e80") for v in values)
        nested = any(isinstance(row.get(column), list | dict) for row in self.sample)
        return not nested and 2 * wordy > len(values) and 3 * len(set(values)) > len(values)


def assign(name: str, header: list[str], sample: list[Cells], options: ReadOptions) -> Roles:
    columns, roles = _Columns(name, header, sample), Roles()
    _find_answers(roles, columns, options)
    roles.id = columns.pick(options.id_column, "--id-column", column_names.ID)
    roles.text = columns.pick(next(iter(options.text_columns), None), "--text-column")
    roles.dialogue = columns.pick(
        options.dialogue_column, "--dialogue-column", column_names.DIALOGUE
    )
    if not options.dialogue_column and roles.dialogue and columns.is_prose(roles.dialogue):
        roles.dialogue = None
    if columns.holds_lists("context", lambda turn: isinstance(turn, str)):
        roles.context = "context"
    if roles.id is None and (item := column_names.find(header, column_names.ITEM)):
        values = columns.values(item)
        if (roles.annotator or len(set(values)) == len(sample)) and not columns.is_prose(item):
            roles.id = item
    found = (roles.id, roles.text, roles.annotator, roles.context, roles.votes)
    roles.taken |= {*filter(None, found), *roles.questions.values(), *roles.sources.values()}
    _find_content(roles, columns, options)
    if roles.text in roles.questions.values():
        raise LabelogError(
            f"{roles.text!r} can't be both the text and a label; name another --label-column."
        )
    return roles


def _find_answers(roles: Roles, columns: _Columns, options: ReadOptions) -> None:
    exported = [
        column
        for column in columns.all
        if "label_source" in columns.all
        and column_names.source_column(column) in columns.all
        and set(columns.values(column_names.source_column(column))) <= _SOURCES
    ]
    named = [
        columns.pick(name, "--label-column", column_names.LABEL) for name in options.label_columns
    ]
    usual = column_names.find(
        (name for name in columns.all if name != options.text_column), column_names.LABEL
    )
    for column in filter(None, named or exported or [usual]):
        is_usual = column == usual or (column.isdecimal() and len(named) == 1)
        question = "label" if is_usual else column
        roles.questions[question] = column
        wanted = (column_names.source_column(column), "label_source")
        source = column_names.find(columns.all, map(column_names.key, wanted))
        if source and _SOURCES & {value.lower() for value in columns.values(source) or [""]}:
            roles.sources[question] = source
    if roles.sources:
        roles.taken |= {"label_source"}
        if "model" in columns.values("label_source"):
            roles.taken |= {"confidence", *map(column_names.confidence_column, exported)}
        roles.taken |= {*exported, *map(column_names.source_column, exported)}
    if columns.holds_lists("votes", lambda vote: isinstance(vote, dict) and "labels" in vote):
        roles.votes = "votes"
    if roles.questions or options.annotator_column:
        flag = "--annotator-column"
        roles.annotator = columns.pick(options.annotator_column, flag, column_names.ANNOTATOR)


def _find_content(roles: Roles, columns: _Columns, options: ReadOptions) -> None:
    rest = [column for column in columns.all if column not in roles.taken]
    if options.image_shape or options.kind in ("table", "image"):
        roles.kind = "image" if options.image_shape else options.kind or "table"
    elif roles.text is None:
        roles.text = _text_column([name for name in rest if name != roles.dialogue], columns)
        numeric = [column for column in rest if is_numeric(columns.values(column))]
        if roles.text:
            roles.taken.add(roles.text)
        elif roles.id and roles.questions and (roles.annotator or (options.id_column and not rest)):
            return  # Bare votes.
        elif options.kind is None and len(numeric) >= max(2, len(rest) / 3):
            roles.kind = "table"
        else:
            raise LabelogError(
                f"{columns.name} has no text column that stands out among "
                f"{listed(columns.all)}; name one with --text-column, or pass --kind table."
            )
    if roles.kind != "text":
        # pandas and R write unnamed row numbers first. In a sorted file they leak the label.
        if columns.all[0] == "1" and "2" not in columns.all:
            rest = [name for name in rest if name != "1"]
        roles.features, roles.dialogue = [name for name in rest if name != roles.dialogue], None
        roles.taken.update(roles.features)
        if not roles.features:
            raise LabelogError(f"{columns.name} has no columns besides ids and labels; add some.")


def _text_column(rest: list[str], columns: _Columns) -> str | None:
    prose = [column for column in rest if columns.is_prose(column)]
    if named := column_names.find(rest, column_names.TEXT[:1]) or column_names.find(
        prose, column_names.TEXT
    ):
        return named
    if len(prose) > 1:
        raise LabelogError(
            f"{columns.name} has several columns of text, {listed(prose)}; "
            "choose one with --text-column."
        )
    words = [column for column in rest if not is_numeric(columns.values(column))]
    likely = [name for name in words if column_names.suggests_text(name) or len(columns.all) == 1]
    return next(iter(prose + likely), None)
