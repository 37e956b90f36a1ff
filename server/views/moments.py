"""Points in a project's history, named by event, iteration or time."""

from datetime import datetime

import numpy as np

from labelog.errors import LabelogError
from labelog.server.protocol import replies
from labelog.server.views.entries import describe
from labelog.server.views.overview import overview, recorded_chart
from labelog.store import events
from labelog.store.question import SKIPPED, Question
from labelog.store.reader import LAST, Reader
from labelog.store.state import State
from labelog.store.writer import timestamp

_CONVERSATION = 30
_MASK_ROWS = 2000


def parse_time(text: str) -> str:
    """As the log writes it. A time with no zone is the local one."""
    try:
        return timestamp(datetime.fromisoformat(text))
    except (ValueError, OverflowError, OSError):
        raise LabelogError(f"{text!r} is not a time: write it like 2027-01-31T14:00.") from None


def retrain_of(reader: Reader, iteration: int, now: State | None = None) -> events.ModelRetrained:
    retrain = reader.event((now or reader.state()).retrain_seq(iteration)).event
    assert isinstance(retrain, events.ModelRetrained)
    return retrain


def state_at(
    reader: Reader, iteration: int | None = None, seq: int | None = None, time: str | None = None
) -> tuple[State, events.ModelRetrained | None]:
    """An iteration is the state that its model saw, with the retrain. No argument means now."""
    if sum(each is not None for each in (iteration, seq, time)) > 1:
        raise LabelogError("Name one point in history: an iteration, an event or a time.")
    if iteration is not None:
        retrain = retrain_of(reader, iteration)
        return reader.state(retrain.seen), retrain
    if time is not None and not (seq := reader.seq_at(parse_time(time))):
        raise LabelogError(f"The project did not exist at {time}: `labelog log` shows its start.")
    return reader.state(LAST if seq is None else reader.event(seq).seq), None


def moment(
    reader: Reader, you: str, iteration: int | None, seq: int | None, time: str | None
) -> replies.Moment:
    if iteration is not None and seq is None:
        seq, iteration = reader.state().retrain_seq(iteration), None
    state, _ = state_at(reader, iteration, seq, time)
    query = """
        SELECT seq FROM events WHERE seq <= :seq AND (type != 'features_built' OR seq = :seq)
        ORDER BY seq DESC LIMIT :limit
    """
    seqs = reader.db.execute(query, {"seq": state.seq, "limit": _CONVERSATION}).fetchall()
    return replies.Moment(
        state.seq,
        state.time,
        reader.scalar("SELECT max(seq) FROM events"),
        overview(reader.path.name, state, you, "admin", replies.Activity()),
        tuple(describe(reader, state, reader.event(each)) for (each,) in reversed(seqs)),
        {each.asked.name: recorded_chart(reader, state, each) for each in state.questions},
        {each.asked.name: _drawn_mask(each) for each in state.questions},
    )


def _drawn_mask(question: Question) -> str:
    mask, settling = question.mask()[:_MASK_ROWS], question.settling()
    marks = np.select([mask >= 0, mask == SKIPPED], ["#", "-"], ".")
    marks[settling["row"][settling["test"] & (settling["row"] < _MASK_ROWS)]] = "t"
    return "".join(marks)
