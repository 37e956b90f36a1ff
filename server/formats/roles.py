"""Which column is what: the text, the id, the labels, and the rest."""

from dataclasses import dataclass, field

from labelog.errors import LabelogError
from labelog.server.formats import column_names
from labelog.server.formats.column_names import (
    ABSTRACT,
    BODY,
    DOI,
    TEXT,
    TITLE,
    find,
    find_ending,
    listed,
)
from labelog.server.formats.columns import Columns
from labelog.server.formats.numbers import is_numeric
from labelog.server.protocol.records import Kind, Layout, ReadOptions

_SOURCES = {"person", "import", "bulk", "model", ""}


@dataclass
class Roles:
    kind: Kind = "text"
    texts: list[str] = field(default_factory=list)
    id: str | None = None
    annotator: str | None = None
    dialogue: str | None = None
    context: str | None = None
    votes: str | None = None
    questions: dict[str, list[str]] = field(default_factory=dict)
    """Each question's columns: one, or those of one name, or those of `--one-hot`."""
    sources: dict[str, str] = field(default_factory=dict)
    """In a labelog export, the column that says where each question's answer came from."""
    suggestions: list[str] = field(default_factory=list)
    confidences: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    """The columns that don't stay in a record's `fields`."""


def assign(columns: Columns, options: ReadOptions, layout: Layout) -> Roles:
    roles = Roles()
    _find_answers(roles, columns, options)
    roles.id = columns.pick(options.id_column, "--id-column", column_names.ID)
    roles.dialogue = columns.pick(
        options.dialogue_column, "--dialogue-column", column_names.DIALOGUE
    )
    if not options.dialogue_column and roles.dialogue and columns.is_prose(roles.dialogue):
        roles.dialogue = None
    if columns.holds_lists("context", lambda turn: isinstance(turn, str)):
        roles.context = "context"
    if roles.id is None and (item := find(columns.all, column_names.ITEM)):
        distinct = len(set(columns.values(item))) == len(columns.sample)
        if (roles.annotator or distinct) and not columns.is_prose(item):
            roles.id = item
    roles.texts = columns.pick_all(options.text_columns, "--text-column")
    roles.suggestions = columns.pick_all(options.suggestion_columns, "--suggestion-column")
    roles.confidences = columns.pick_all(options.confidence_columns, "--confidence-column")
    if len(roles.confidences) > len(roles.suggestions):
        raise LabelogError("Give a --suggestion-column for each --confidence-column.")
    shown = columns.pick_all(options.show_columns, "--show-column")
    answers = {column for each in roles.questions.values() for column in each}
    if clash := answers.intersection([*roles.texts, *shown, *roles.suggestions]):
        raise LabelogError(
            f"{listed(clash)} can't be both on the card and a label; name another --label-column."
        )
    roles.taken |= {*filter(None, (roles.id, roles.annotator, roles.context, roles.votes))}
    roles.taken |= {*answers, *roles.sources.values(), "_suggestions"}
    aside = {*roles.taken, *shown, *roles.suggestions, *roles.confidences, roles.dialogue}
    rest = [name for name in columns.all if name not in aside]
    _find_content(roles, rest, columns, options, layout)
    if roles.kind == "text":
        shown += _beside_the_text(roles, rest, shown, columns, layout)
    layout.show_columns = tuple(shown)
    roles.taken.update(roles.features, roles.texts if len(roles.texts) == 1 else ())
    return roles


def _find_answers(roles: Roles, columns: Columns, options: ReadOptions) -> None:
    is_export = "label_source" in columns.all
    exported = [
        column
        for column in columns.all
        if is_export
        and column_names.source_column(column) in columns.all
        and set(columns.values(column_names.source_column(column))) <= _SOURCES
    ]
    named = columns.pick_all(options.label_columns, "--label-column", column_names.LABEL)
    others = (*options.text_columns, *options.suggestion_columns)
    usual = find((name for name in columns.all if name not in others), column_names.LABEL)
    if columns.holds_lists("votes", lambda vote: isinstance(vote, dict) and "labels" in vote):
        roles.votes = "votes"
    # Beside another tool's votes, a column of labels is what that tool was given.
    is_input = roles.votes and not is_export and any(row.get("votes") for row in columns.sample)
    for column in named or exported or ([usual] if usual and not is_input else []):
        is_usual = column == usual or (column.isdecimal() and len(named) == 1)
        question = "label" if is_usual else column
        roles.questions[question] = [column, *columns.repeats.get(column, ())]
        wanted = (column_names.source_column(column), "label_source")
        source = find(columns.all, map(column_names.key, wanted))
        if source and _SOURCES & {value.lower() for value in columns.values(source) or [""]}:
            roles.sources[question] = source
    if options.one_hot and not roles.sources:
        roles.questions["label"] = columns.pick_all(options.one_hot, "--one-hot")
    if roles.sources:
        roles.taken |= {"label_source", *exported, *map(column_names.source_column, exported)}
        by_model = set(map(column_names.model_column, exported)).intersection(columns.all)
        roles.taken |= by_model
        if by_model or "model" in columns.values("label_source"):
            roles.taken |= {"confidence", *map(column_names.confidence_column, exported)}
        if columns.all[-2:] == ["notes", "flagged"]:
            roles.taken |= {"notes", "flagged"}
    if roles.questions or options.annotator_column:
        flag = "--annotator-column"
        roles.annotator = columns.pick(options.annotator_column, flag, column_names.ANNOTATOR)


def _find_content(
    roles: Roles, rest: list[str], columns: Columns, options: ReadOptions, layout: Layout
) -> None:
    if options.image_shape or options.kind in ("table", "image"):
        roles.kind = "image" if options.image_shape else options.kind or "table"
    elif roles.sources and "text" in rest and len(roles.texts) != 1:
        roles.texts = ["text"]  # Our own export has joined the parts.
    elif not roles.texts:
        known = [find([*rest, *columns.paths], [column_names.key(x)]) for x in options.known_text]
        free = [name for name in rest if name not in options.known_aside]
        roles.texts = (
            (all(known) and list(filter(None, known)))
            or _text_columns(free, columns, layout)
            or _text_columns(rest, columns, layout)
            or _text_columns(columns.paths, columns, layout)
            or list(filter(None, [find(rest, ["text"])]))
        )
        if roles.texts:
            return
        if roles.id and roles.questions and (roles.annotator or (options.id_column and not rest)):
            return  # Bare votes.
        numeric = [column for column in rest if is_numeric(columns.values(column))]
        if options.kind or len(numeric) < max(2, len(rest) / 3):
            raise LabelogError(
                f"{layout.name} has no text column that stands out among "
                f"{listed([*columns.all, *columns.paths])}; name one with --text-column, "
                "or pass --kind table."
            )
        roles.kind = "table"
    if roles.kind != "text":
        # pandas and R write unnamed row numbers first. In a sorted file they leak the label.
        numbered = columns.all[0] == "1" and "2" not in columns.all
        roles.features = [x for x in rest if x not in roles.texts and not (numbered and x == "1")]
        roles.dialogue = None
        if not roles.features:
            raise LabelogError(f"{layout.name} has no columns besides ids and labels; add some.")


def _text_columns(names: list[str], columns: Columns, layout: Layout) -> list[str]:
    """A title with its body, or else the one column that is named or reads like a text."""
    words = [
        name for name in names if columns.values(name) and not is_numeric(columns.values(name))
    ]
    prose = [name for name in words if columns.is_prose(name)]
    abstract = find(names, ABSTRACT)
    title = find_ending([x for x in words if abstract or columns.is_prose(x, words=1)], TITLE)
    text = find(filter(columns.values, names), ["text"])
    if title:
        text = text or abstract or find_ending([x for x in prose if x != title], BODY)
        if not text and find(names, DOI):
            return [title]
    if not (text := text or find(prose, TEXT)):
        prose = [name for name in prose if name != title] or prose
        if len(prose) > 1:
            raise LabelogError(
                f"{layout.name} has several columns of text, {listed(prose)}; choose with "
                "--text-column, and repeat it to take several."
            )
        alone = words if len(columns.all) == 1 else []
        text = next(iter(prose + alone), None) or find_ending(words, TEXT)
        layout.guessed |= bool(text)
    if not text:
        return []
    return [title, text] if title and not columns.is_in(title, text) else [text]


def _beside_the_text(
    roles: Roles, rest: list[str], shown: list[str], columns: Columns, layout: Layout
) -> list[str]:
    """Tells of unused prose. Gives an abstract's title, without which papers look the same."""
    unused = [
        name
        for name in rest
        if name not in roles.texts
        and columns.is_prose(name)
        and not any(columns.is_in(name, text) for text in roles.texts)
    ]
    abstract = find_ending(roles.texts, ABSTRACT)
    title = find_ending([*roles.texts, *rest], ("title",)) if abstract else None
    titles = [title] if title and title not in roles.texts else []
    # Where a row is one person's vote, the prose beside it is that person's remark.
    layout.beside_columns = tuple(
        dict.fromkeys(shown + titles + ([] if roles.annotator else unused))
    )
    if unused := [name for name in unused if name != title]:
        layout.note(
            f"The prose in {listed(unused, 6)} is not used; --text-column or --show-column adds it."
        )
    return titles
