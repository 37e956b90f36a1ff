"""From a sheet's rows to records, the same way for every format."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from labelog.errors import LabelogError
from labelog.server.formats import column_names, dialogues, papers
from labelog.server.formats.cells import as_list, nested, readable
from labelog.server.formats.columns import Columns
from labelog.server.formats.given_answers import Answers
from labelog.server.formats.numbers import Features
from labelog.server.formats.roles import Roles, assign
from labelog.server.formats.sheets import Cells, Rows, Sheet, clean, peek, string
from labelog.server.protocol.records import Layout, ReadOptions, Record
from labelog.store import limits

Content = Callable[[Cells], tuple[str | None, bytes | None, Cells | None]]
"""Gives a row's text, its image, and those of a table's cells that the text spells otherwise."""

_PLACEHOLDER = re.compile(r"\[?no abstract( available)?\.?\]?", re.I)


def to_records(sheet: Sheet, options: ReadOptions, layout: Layout) -> Iterator[Record]:
    """Settles the layout now, from the first rows, and reads the rest on demand."""
    numbered, rows = peek(sheet.rows)
    if not numbered:
        raise LabelogError(f"{layout.name} has no rows; give a file with at least one item.")
    options = replace(options, image_shape=options.image_shape or sheet.image_shape)
    columns = Columns(layout.name, sheet, [cells for _, cells in numbered])
    roles = assign(columns, options, layout)
    if paths := [x for x in columns.paths if x in (*columns.paths_used, *roles.texts)]:
        rows = ((n, row | {x: cell for x, cell in nested(row) if x in paths}) for n, row in rows)
    if roles.dialogue:
        rows = dialogues.in_order(rows, roles, columns, layout)
    in_sentences = options.split_sentences and roles.kind == "text"
    roles.taken.update(roles.texts if in_sentences else ())
    _describe(layout, roles, columns, [*columns.all, *paths])
    answers = Answers(roles, options, layout, columns, sheet.typed)
    content = _content(roles, sheet, columns.sample, options, layout)
    records = _records(rows, sheet.unit, roles, content, answers, layout)
    if roles.dialogue:
        records = dialogues.with_context(records)
    if in_sentences:
        layout.columns = (*(name for name in layout.columns if name != "source_id"), "source_id")
        return dialogues.in_sentences(records, layout.name)
    # A passage from a paper has the paper's DOI, and is not the paper.
    title, abstract, *_ = papers.paper_columns(tuple(columns.all)) or ("", "")
    if roles.texts == [title] or abstract in roles.texts or columns.is_in(abstract, "text"):
        return (x._replace(paper=papers.paper_keys(x.fields, x.text or "")) for x in records)
    return records


def _describe(layout: Layout, roles: Roles, columns: Columns, header: list[str]) -> None:
    layout.kind, layout.text_columns, layout.id_column = roles.kind, tuple(roles.texts), roles.id
    layout.annotator_column, layout.dialogue_column = roles.annotator, roles.dialogue
    layout.columns = tuple(name for name in header if name not in roles.taken)
    if roles.kind == "table":
        layout.note(f"Rows were read as a table of {column_names.listed(roles.features, 6)}.")
    if not roles.questions and not roles.votes:
        others = [name for name in header if name not in (*roles.texts, roles.id)]
        if likely := column_names.find(others, column_names.LIKELY_LABEL):
            layout.note(f"If {likely!r} holds answers, pass it as --label-column.")
        flags = {"0", "1", "0.0", "1.0", "true", "false"}
        values = {name: set(map(str.lower, columns.values(name))) for name in layout.columns}
        if len(hot := [name for name in values if set() < values[name] <= flags]) > 1:
            names = ",".join(hot)
            names = f'"{names}"' if " " in names else names
            layout.note(f"If the columns of 0 and 1 are labels, pass --one-hot {names}.")


def _content(
    roles: Roles, sheet: Sheet, sample: list[Cells], options: ReadOptions, layout: Layout
) -> Content:
    if roles.kind == "text":
        return partial(_text, roles.texts)
    features = Features(roles.features, sample, options.decimal, sheet.decimal or ".", layout)
    if roles.kind == "table":
        return features.content
    from labelog.server.formats.images import PixelRows

    pixels, name = PixelRows(features, sample, options.image_shape), [*roles.texts, roles.id][0]
    return lambda cells: (*pixels.content(cells, string(cells.get(name or ""))), None)


def _text(columns: list[str], cells: Cells) -> tuple[str | None, None, None]:
    if not columns:
        return None, None, None
    if len(columns) > 1 or type(text := cells.get(columns[0])) is not str:
        parts = []
        for column in columns:
            if (part := readable(cells.get(column))) is None:
                raise LabelogError(f"{column!r} is not a text; name another --text-column.")
            parts.append(part.strip())
        text = "\n\n".join(part for part in parts if part and not _PLACEHOLDER.fullmatch(part))
    if len(text) > limits.TEXT_CHARACTERS:
        raise LabelogError(f"The text has over {limits.TEXT_CHARACTERS:,} characters; split it.")
    return clean(text), None, None


def _records(
    rows: Rows, unit: str, roles: Roles, content: Content, answers: Answers, layout: Layout
) -> Iterator[Record]:
    taken, seen, count = roles.taken, set(layout.columns), 0
    for number, cells in rows:
        count += 1
        fields = {} if taken.issuperset(cells) else {k: cells[k] for k in cells if k not in taken}
        if fields and not seen.issuperset(fields):
            _take_late_fields(fields, seen, roles, answers, layout)
        try:
            text, image, spelled = content(cells)
            votes, verdicts = answers.votes(cells)
            suggestions = answers.suggestions(cells) if answers.suggests else ()
        except LabelogError as error:
            raise LabelogError(f"{layout.name}, {unit} {number}: {error}") from None
        item_id = string(cells.get(roles.id)).strip() or None if roles.id else None
        if not (item_id if text is None else text.strip()):
            layout.empty += 1
            continue
        context = tuple(map(string, as_list(cells.get("context")) or ())) if roles.context else ()
        dialogue = string(cells.get(roles.dialogue)).strip() or None if roles.dialogue else None
        if spelled:
            fields |= spelled
        yield Record(
            item_id, text, fields, votes, context, dialogue, None, image, (), suggestions, verdicts
        )
    if count == layout.empty:
        raise LabelogError(f"Every text in {layout.name} is empty; name another --text-column.")
    answers.finish()


def _take_late_fields(
    fields: Cells, seen: set[str], roles: Roles, answers: Answers, layout: Layout
) -> None:
    """Takes in keys that the first rows did not have, such as a label far down a JSON file."""
    new = [name for name in fields if name not in seen]
    if not roles.questions and (label := column_names.find(new, column_names.LABEL)):
        answers.ask("label", [label])
        roles.taken.add(label)
        new.remove(label)
        del fields[label]
    seen.update(new)
    layout.columns += tuple(new)
    if len(seen) > limits.COLUMNS:
        raise LabelogError(f"{layout.name} has over {limits.COLUMNS:,} different keys; drop some.")
