"""Adds sources to a project, whole or not at all."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import suppress

from labelog.errors import LabelogError
from labelog.server.dealing.dealer import Dealer
from labelog.server.protocol.records import Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.findings import Findings, summarize
from labelog.server.transfer.imported_answers import Answers
from labelog.server.transfer.imported_rows import Rows, SourceRows
from labelog.server.transfer.label_tables import LabelTable, packed
from labelog.server.transfer.plan import ImportPlan
from labelog.store import events
from labelog.store.codec import pack
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.store.writer import Writer

Read = list[tuple[SourceRows, LabelTable]]
_GOAL_LOST = (
    "With that, the goal is no longer met: exports lack the model's labels until "
    "`labelog label` has checked them again."
)


def import_sources(
    writer: Writer, actor: str, sources: Iterable[Source], plan: ImportPlan, key: str | None = None
) -> ImportSummary:
    """Rows are written a chunk at a time, between other people's answers, and one commit then
    makes them part of the project. Run one import at a time.
    """
    state, found = writer.live, Findings()
    # The collector would walk the same million live tuples again and again, and find no cycle.
    gc.disable()
    try:
        # A connection of its own, so that looking things up keeps nobody's answer waiting.
        with Reader(writer.path) as reader:
            read = _read(Rows(writer, reader, plan, found), state, sources)
            found.counts["added"] = sum(source.count for source, _ in read)
            if not state.size + found.counts["added"]:
                raise LabelogError("There are no items in that: give a file with at least one.")
            answers = Answers(reader, state, plan, read, found)
            new = list(_source_events(read, plan))
            with writer.lock:
                new += answers.to_events(state, new)
                was_met = state.finish.met
                if _is_news(state, new) and not plan.dry_run:
                    writer.append(actor, *new, key=key)
                    if state.finish.check:
                        Dealer(writer, lease_seconds=0).judge_goal()
                if was_met and (found.counts["added"] or not state.finish.met):
                    found.notes.append(_GOAL_LOST)
            found.notes += filter(None, (_recognized(source) for source, _ in read))
            return summarize(found, [source.layout for source, _ in read], plan, reader.items)
    finally:
        gc.enable()
        with suppress(LabelogError):
            writer.discard_staged()


def _read(rows: Rows, state: State, sources: Iterable[Source]) -> Read:
    read = []
    for source in sources:
        layout = source.layout
        if layout.kind != state.project.kind:
            raise LabelogError(
                f"{layout.name} holds items of the kind {layout.kind}, and this "
                f"project's are {state.project.kind}: give it a project of its own."
            )
        tracked = SourceRows(layout, rows.size)
        read.append((tracked, LabelTable(layout, rows.read(source, tracked), state.size)))
    return read


def _source_events(read: Read, plan: ImportPlan) -> Iterator[events.Event]:
    for source, table in read:
        layout = source.layout
        if source.count:
            yield source.added()
        yield events.SourceRead(
            layout.name,
            layout.sha256,
            source.first,
            source.count,
            layout.columns,
            plan.options,
            layout.text_columns,
            layout.show_columns,
            layout.place,
            pack(source.rows),
            () if plan.ignore_labels else packed(table.cells),
        )


def _is_news(state: State, new: list[events.Event]) -> bool:
    """A file that changed is logged even if nothing follows from that: the next merge needs it."""
    last = {source.place: source.sha256 for source in state.sources if source.place}
    read = {source.sha256 for source in state.sources}
    return any(
        not isinstance(x, events.SourceRead)
        or x.sha256 not in read
        or last.get(x.place, x.sha256) != x.sha256
        for x in new
    )


def _recognized(source: SourceRows) -> str | None:
    """Says so where rows were known by their content alone."""
    layout, readings = source.layout, source.readings
    if not readings or layout.id_column or any(x.source.sha256 == layout.sha256 for x in readings):
        return None
    return (
        f"{layout.name} was taken for a later version of the {readings[0].source.name} of event "
        f"{readings[0].seq}, whose rows it holds. If they are other rows, add it with --as-new."
    )
