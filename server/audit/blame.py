"""The history of the whole project, of one person, or of one item."""

from collections.abc import Iterator
from dataclasses import replace

from labelog.server.protocol.replies import Entry
from labelog.server.views.entries import describe
from labelog.server.views.guide import wording_at
from labelog.store import events
from labelog.store.codec import unpack
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


def history(reader: Reader, state: State, item_id: str | None, by: str | None) -> Iterator[Entry]:
    row = None if item_id is None else reader.items.row_of(item_id, state.size)
    found: Iterator[tuple[events.Logged, int | None]]
    if row is None:
        found = ((logged, None) for logged in reader.events(last=state.seq))
    else:
        found = ((reader.event(seq), at) for seq, at in sorted(_about(reader, state, row).items()))
    for logged, at in found:
        signed = logged.event.annotator if isinstance(logged.event, events.AnswersAdded) else None
        if by is None or by in (logged.actor, signed):
            entry = describe(reader, state, logged, at)
            yield entry if row is None else replace(entry, wording=wording_at(state, entry))


def _about(reader: Reader, state: State, row: int) -> dict[int, int | None]:
    """Each event, with the row that it answers: this one, or the one asked in its place."""
    about: dict[int, int | None] = dict.fromkeys(state.remarks.get(row, ()))
    for question in state.questions:
        for each in {row, int(question.leader[row])}:
            about |= {answer.seq: each for _, answer in question.answers.on(each)}
        if question.suggestions or question.shelved:
            about |= _suggestions(reader, question, row)
    # An undo or a revert belongs to the story, and so does the undo of that revert.
    targets = list(about)
    while targets:
        query = "SELECT seq FROM withdrawal_rows WHERE target = ?"
        for (seq,) in reader.db.execute(query, [targets.pop()]).fetchall():
            if seq <= state.seq and seq not in about:
                about[seq] = None
                targets.append(seq)
    return about


def _suggestions(reader: Reader, question: Question, row: int) -> dict[int, int | None]:
    about: dict[int, int | None] = {}
    number, sources = question.asked.question, set()
    for seq, added in reader.every(events.SuggestionsAdded).items():
        rows = unpack(added.rows)
        if (
            added.question == number
            and (same := question.leader[rows] == question.leader[row]).any()
        ):
            about[seq] = int(rows[same][-1])
            sources.add(added.source)
    withdrawals = reader.every(events.SuggestionsWithdrawn).items()
    return about | {
        seq: None for seq, x in withdrawals if x.question == number and x.source in sources
    }
