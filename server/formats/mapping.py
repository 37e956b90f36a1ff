"""From a sheet's rows to records, the same way for every format."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from labelog.errors import LabelogError
from labelog.server.formats import column_names, dialogues
from labelog.server.formats.cells import as_list
from labelog.server.formats.label_cells import Answers
from labelog.server.formats.numbers import Features
from labelog.server.formats.roles import Roles, assign
from labelog.server.formats.sheets import Cells, Rows, Sheet, clean, peek, string
from labelog.server.protocol.records import Layout, ReadOptions, Record
from labelog.store import limits

Content = Callable[[Cells], tuple[str | None, bytes | None]]


def to_records(sheet: Sheet, options: ReadOptions, layout: Layout) -> Iterator[Record]:
    """Settles the layout now, from the first rows, and reads the rest on demand."""
    numbered, rows = peek(sheet.rows)
    sample = [cells for _, cells in numbered]
    if not sample:
        raise LabelogError(f"{layout.name} has no rows; give a file with at least one item.")
    options = replace(options, image_shape=options.image_shape or sheet.image_shape)
    header = sheet.columns or list(dict.fromkeys(name for cells in sample for name in cells))
    roles = assign(layout.name, header, sample, options)
    _describe(layout, roles, header)
    answers = Answers(roles, options, layout, sheet.typed)
    answers.check_sample(sample)
    content = _content(roles, sheet, sample, options, layout)
    records = _records(rows, sheet.unit, roles, content, answers, layout)
    if roles.dialogue:
        records = dialogues.with_context(records)
    if options.split_sentences and roles.kind == "text":
        layout.columns = (*(name for name in layout.columns if name != "source_id"), "source_id")
        records = dialogues.in_sentences(records, layout.name)
    return records


def _describe(layout: Layout, roles: Roles, header: list[str]) -> None:
    layout.kind, layout.id_column = roles.kind, roles.id
    layout.text_columns = (roles.text,) if roles.text else ()
    layout.annotator_column, layout.dialogue_column = roles.annotator, roles.dialogue
    layout.columns = tuple(name for name in header if name not in roles.taken)
    if roles.kind == "table":
        layout.note(f"Rows were read as a table of {column_names.listed(roles.features, 6)}.")
    if not roles.questions and not roles.votes:
        others = [name for name in header if name not in (roles.text, roles.id)]
        if likely := column_names.find(others, column_names.LIKELY_LABEL):
            layout.note(f"If {likely!r} holds answers, pass it as --label-column.")


def _content(
    roles: Roles, sheet: Sheet, sample: list[Cells], options: ReadOptions, layout: Layout
) -> Content:
    if roles.kind == "text":
        return lambda cells: (_text(cells, roles.text), None)
    features = Features(roles.features, sample, options.decimal, sheet.decimal or ".", layout)
    if roles.kind == "table":
        return lambda cells: (features.text(cells), None)
    from labelog.server.formats.images import PixelRows

    pixels = PixelRows(features, sample, options.image_shape)
    return lambda cells: pixels.content(cells, string(cells.get(roles.text or roles.id or "")))


def _text(cells: Cells, column: str | None) -> str | None:
    if column is None:
        return None
    cell = cells.get(column)
    if type(cell) is not str:
        if isinstance(cell, list | dict):
            raise LabelogError(f"{column!r} is not a text; name another --text-column.")
        cell = string(cell)
    if len(cell) > limits.TEXT_CHARACTERS:
        raise LabelogError(f"The text has over {limits.TEXT_CHARACTERS:,} characters; split it.")
    return clean(cell)


def _records(
    rows: Rows, unit: str, roles: Roles, content: Content, answers: Answers, layout: Layout
) -> Iterator[Record]:
    taken, seen, count = roles.taken, set(layout.columns), 0
    for number, cells in rows:
        count += 1
        try:
            text, image = content(cells)
            votes = answers.votes(cells)
        except LabelogError as error:
            raise LabelogError(f"{layout.name}, {unit} {number}: {error}") from None
        item_id = string(cells.get(roles.id)).strip() if roles.id else ""
        if not (item_id if text is None else text.strip()):
            layout.empty += 1
            continue
        fields = {} if taken.issuperset(cells) else _without(cells, taken)
        if fields and not seen.issuperset(fields):
            fields = _late_fields(fields, seen, roles, answers, layout)
            votes = answers.votes(cells)
        context = tuple(map(string, as_list(cells.get("context")) or ())) if roles.context else ()
        dialogue = string(cells.get(roles.dialogue)).strip() if roles.dialogue else ""
        yield Record(item_id or None, text, fields, votes, context, dialogue or None, None, image)
    if count == layout.empty:
        raise LabelogError(f"Every text in {layout.name} is empty; name another --text-column.")
    answers.finish()


def _without(cells: Cells, columns: set[str]) -> Cells:
    return {name: cell for name, cell in cells.items() if name not in columns}


def _late_fields(
    fields: Cells, seen: set[str], roles: Roles, answers: Answers, layout: Layout
) -> Cells:
    """Takes in keys that the first rows did not have, such as a label far down a JSON file."""
    new = [name for name in fields if name not in seen]
    if not roles.questions and (label := column_names.find(new, column_names.LABEL)):
        answers.ask("label", label)
        roles.taken.add(label)
        new.remove(label)
        del fields[label]
    seen.update(new)
    layout.columns += tuple(new)
    if len(seen) > limits.COLUMNS:
        raise LabelogError(f"{layout.name} has over {limits.COLUMNS:,} different keys; drop some.")
    return fields
