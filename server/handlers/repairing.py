"""Looking back, and putting right what was found there."""

from pathlib import Path

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit import blame, search
from labelog.server.audit.guarantees import verify_project
from labelog.server.audit.quotations import Passage, quotations
from labelog.server.handlers.finding import SAMPLE
from labelog.server.handlers.owner import project_secret
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import replies, requests
from labelog.server.protocol.replies import Match, Outcome
from labelog.server.views import moments
from labelog.store import copying, events, naming, redaction
from labelog.store.answers import NONE
from labelog.store.codec import pack
from labelog.store.reader import LAST, Reader
from labelog.wording import counted, shortened


@slow
def moment(call: Call, request: requests.GetMoment) -> replies.Moment:
    with Reader(call.writer.path) as reader:
        return moments.moment(reader, call.actor, request.iteration, request.seq, request.time)


@quick
def blame_item(call: Call, request: requests.Blame) -> tuple[replies.Entry, ...]:
    return tuple(blame.history(call.writer, call.state, request.item_id, None))


@slow
def diff(call: Call, request: requests.Diff) -> replies.Difference:
    return call.service.trainer.ask(request)


@quick
def revert(call: Call, request: requests.Revert) -> Outcome:
    state, writer = call.state, call.writer
    given = {name: value for name, value in vars(request).items() if name != "preview" and value}
    if not given or (request.through and not request.seq):
        raise LabelogError("Say which answers to revert: by a person, a time range or an event.")
    if request.by and request.by not in state.people:
        known = shortened(", ".join(filter(None, state.people)), 200)
        remedy = f"choose among {known}" if known else "check the name"
        raise LabelogError(f"Nobody called {request.by!r} has answered: {remedy}.")
    first = (
        writer.seq_at(moments.parse_time(request.since), before=True) + 1 if request.since else 1
    )
    last = writer.seq_at(moments.parse_time(request.until)) if request.until else LAST
    count, skips, seqs, sample = 0, 0, set[int](), list[Match]()
    for question in state.questions:
        table = question.answers.table
        chosen = (
            ~table["withdrawn"] & (table["seq"] >= first) & (table["seq"] <= min(last, state.seq))
        )
        if request.by:
            chosen &= table["person"] == state.people.get(request.by, NONE)
        if request.seq:
            ends = (request.seq, request.through or request.seq)
            start, stop = (min(max(end, 0), state.seq + 1) for end in ends)
            chosen &= (table["seq"] >= start) & (table["seq"] <= stop)
        count += int(chosen.sum())
        skips += int((table["choice"][chosen] == NONE).sum())
        seqs.update(np.unique(table["seq"][chosen]).tolist())
        shown = table[chosen][: SAMPLE - len(sample)]
        sample += search.matches(writer, question, ((x["row"], f"event {x['seq']}") for x in shown))
    which = ", ".join(f"{name.replace('seq', 'event')} {value}" for name, value in given.items())
    what = counted(count - skips, "answer") + f" and {counted(skips, 'skip')}" * bool(skips)
    if seqs and not request.preview:
        call.append(events.AnswersReverted(pack(sorted(seqs)), f"withdrew {what} ({which})"))
    verb = "Would withdraw" if request.preview else "Withdrew"
    return Outcome(f"{verb} {what} ({which}).", count, tuple(sample))


@slow
def fork(call: Call, request: requests.Fork) -> Outcome:
    path = fork_path(call.writer.path, request.iteration)
    with Reader(call.writer.path) as reader:
        copying.fork(reader, path, request.iteration, call.actor)
    return Outcome(f"Forked iteration {request.iteration} to {path.name}, beside the project.", 1)


def fork_path(project: Path, iteration: int) -> Path:
    return project.with_name(f"{project.stem}-{iteration}.labelog")


@slow
def verify(call: Call, request: requests.Verify) -> Outcome:
    with Reader(call.writer.path) as reader:
        checked = verify_project(reader)
    return Outcome(checked.sentence, checked.events)


@quick
def redact(call: Call, request: requests.Redact) -> Outcome:
    state, row = call.state, call.row(request.item_id)
    if row in state.redacted:
        call.writer.compact()  # A full disk or a kill may have cut that short the first time.
        raise LabelogError(f"Item {request.item_id!r} is redacted already.")
    rows = call.writer.items.with_content_of(call.writer.items[row], state.size)
    sample = search.matches(call.writer, state.questions[0], ((each, "") for each in rows[:SAMPLE]))
    what = counted(len(rows), "item") + (" with this text" if len(rows) > 1 else "")
    quoted, reason = quotations(call.writer, state, rows), naming.note(request.reason)
    if Passage(call.writer, call.writer.items[row].text or "").quoted_in(reason):
        raise LabelogError("The reason quotes the item, and would stay in the log: reword it.")
    what += f" and {counted(len(quoted.erasable), 'note')}" * bool(quoted.erasable)
    if quoting := len(redaction.quoting(call.writer, state.size, rows)):
        what += f", and its copy in the context or columns of {counted(quoting, 'other item')},"
    stays = f" It stays in the file in: {'; '.join(quoted.lasting)}." * bool(quoted.lasting)
    if request.preview:
        message = f"Would erase {what} for good. That can't be undone.{stays}"
        return Outcome(message, len(rows), sample)
    event = events.ItemRedacted(tuple(rows), reason, (*quoted.erasable, *quoted.hideable))
    message = f"Erased {what.rstrip(',')}.{stays} Earlier backups, forks and exports still hold it."
    secret = project_secret(state.project.uid)
    if not redaction.redact(call.writer, call.actor, event, call.key, secret):
        message += " Another program is reading the project: old bytes remain until both close."
    return Outcome(message, len(rows))


@slow
def report(call: Call, request: requests.GetReport) -> bytes:
    from labelog.server.audit.report import render_report

    with Reader(call.writer.path) as reader:
        return render_report(reader, call.service.trainer.charts).encode()
