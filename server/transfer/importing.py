"""Adds sources to a project, whole or not at all."""

import gc
from collections.abc import Iterable
from contextlib import suppress

from labelog.errors import LabelogError
from labelog.server.protocol.records import Layout, Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.imported_answers import Answers
from labelog.server.transfer.imported_rows import Rows
from labelog.server.transfer.plan import ImportPlan
from labelog.store import events, fold
from labelog.store.state import State
from labelog.store.writer import Writer
from labelog.wording import counted


def import_sources(
    writer: Writer, actor: str, sources: Iterable[Source], plan: ImportPlan, key: str | None = None
) -> ImportSummary:
    """Rows are written a chunk at a time, between other people's answers, and one commit then
    makes them part of the project. Run one import at a time.
    """
    state, rows, answers, layouts = writer.live, Rows(writer, plan), Answers(plan), []
    start = state.size
    # The collector would walk the same million live tuples again and again, and find no cycle.
    gc.disable()
    try:
        for source in sources:
            if source.layout.kind != state.project.kind:
                raise LabelogError(
                    f"{source.layout.name} holds items of the kind {source.layout.kind}, and this "
                    f"project's are {state.project.kind}: give it a project of its own."
                )
            layouts.append(source.layout)
            answers.read(source.layout, rows.read(source))
        rows.finish()
        if not rows.size:
            raise LabelogError("There are no items in that: give a file with at least one.")
        with writer.lock:
            new = [*rows.events, *answers.to_events(state, _grown(state, rows.events))]
            read = {source.sha256 for source in state.sources}
            news = any(not isinstance(x, events.SourceRead) or x.sha256 not in read for x in new)
            if news and not plan.dry_run:
                writer.append(actor, *new, key=key)
    finally:
        gc.enable()
        with suppress(LabelogError):
            writer.discard_staged()
    return _summary(layouts, rows, answers, rows.size - start, plan)


def _grown(state: State, added: list[events.Event]) -> State:
    grown = State(project=state.project, original=state.original)
    grown.turn, grown.dialogue = state.turn, state.dialogue
    for event in added:
        fold.apply(grown, events.Logged(0, "", "", event, b""))
    return grown


def _summary(
    layouts: list[Layout], rows: Rows, answers: Answers, added: int, plan: ImportPlan
) -> ImportSummary:
    empty, conflicts = sum(layout.empty for layout in layouts), rows.conflicts
    counts = rows.counts + answers.counts
    parts = [
        f"{'Would add' if plan.dry_run else 'Added'} {counted(added, 'item')}",
        counts["duplicates"]
        and f"{counted(counts['duplicates'], 'duplicate')} among them, asked once",
        counts["known"] and f"{counts['known']:,} already there",
        empty and f"{counted(empty, 'empty text')} left out",
        counts["labels"] and counted(counts["labels"], "label"),
        counts["answers"] and f"{counted(counts['answers'], 'existing answer')} imported",
        counts["replaced"] and f"{counts['replaced']:,} of them in place of earlier ones",
        plan.ignore_labels and "the file's answers ignored",
    ]
    lines = [
        *map(_reading, layouts),
        " · ".join(part for part in parts if isinstance(part, str)) + ".",
    ]
    if conflicts:
        shown = ", ".join(map(repr, conflicts[:5])) + ", …" * (len(conflicts) > 5)
        lines.append(
            f"Left out {counted(len(conflicts), 'row')} with a known id and a different text "
            f"({shown}): give them new ids to add them."
        )
    lines += [note for layout in layouts for note in layout.notes] + answers.notes
    return ImportSummary(
        tuple(lines),
        added,
        counts["duplicates"],
        counts["known"],
        len(conflicts),
        empty,
        counts["answers"],
    )


def _reading(layout: Layout) -> str:
    columns = {
        "text": layout.text_column,
        "ids": layout.id_column,
        "answers": ", ".join(layout.questions),
        "annotators": layout.annotator_column,
        "dialogues": layout.dialogue_column,
    }
    used = "".join(f" · {role} in “{column}”" for role, column in columns.items() if column)
    return f"{layout.name}: {', '.join(filter(None, [layout.format, layout.encoding]))}{used}."
