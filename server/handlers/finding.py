"""Search, answers in bulk, notes, and the lists of items that deserve a second look."""

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit import search
from labelog.server.handlers.label_changes import told
from labelog.server.handlers.pages import has_no_answer
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Matches, Outcome
from labelog.server.trainer.messages import Nearest
from labelog.store import naming
from labelog.store.batches import answers_added
from labelog.store.notes import add_note, note_text
from labelog.store.question import DISPUTED, Question
from labelog.store.reader import Reader
from labelog.wording import counted

SAMPLE = 10


@slow
def find(call: Call, request: requests.Search) -> Matches:
    limit = min(max(request.limit, 0), search.MOST_RESULTS)
    with call.writer.lock:
        state = call.state
        question = state.question(request.question or state.questions[0].asked.name)
        to = call.row(request.query) if request.by == "item" else request.query
    if request.by == "words":
        with Reader(call.writer.path) as reader:
            only_of = None if call.role == "admin" else call.actor
            rows = search.with_words(reader, state, question, request.query, only_of)
        found = [(row, "") for row in rows]
    else:
        near = call.service.trainer.ask(Nearest(to, limit))
        found = [(row, f"similarity {cosine:.2f}") for row, cosine in near]
    with call.writer.lock:
        you = state.people.get(call.actor)
        listed = search.matches(
            call.writer, question, found[:limit], lambda who: call.role == "admin" or who == you
        )
    return Matches(len(found), listed)


@quick
def bulk(call: Call, request: requests.Bulk) -> Outcome:
    question = call.state.question(request.question)
    choice, added = naming.choose(question, request.labels)
    known = {item.id: item.row for item in call.writer.items.where("id", request.item_ids)}
    asked = {question.asked_row(known.get(each) or call.row(each)) for each in request.item_ids}
    rows = [row for row in sorted(asked) if has_no_answer(question, row)]
    label = ", ".join(request.labels) or "none of these"
    kept = f"; {len(asked) - len(rows):,} keep the answers they have" * (len(rows) < len(asked))
    sample = search.matches(call.writer, question, ((row, "") for row in rows[:SAMPLE]))
    if rows and not request.preview:
        call.append(
            *added, answers_added(question.asked.question, "bulk", dict.fromkeys(rows, choice))
        )
    verb = "Would label" if request.preview else "Labeled"
    return Outcome(f"{verb} {counted(len(rows), 'item')} as {label}{kept}.", len(rows), sample)


@quick
def note(call: Call, request: requests.Note) -> Outcome:
    text = naming.note(request.note)
    if not text and request.flag is None:
        raise LabelogError("The note is empty: write something, or flag the item.")
    row = call.row(request.item_id)
    return told(call, add_note(call.writer, call.actor, row, text, request.flag, call.key))


@slow
def review(call: Call, request: requests.Review) -> Matches:
    if request.which == "mistakes":
        return call.service.trainer.ask(request)
    limit = min(max(request.limit, 0), search.MOST_RESULTS)
    with call.writer.lock:
        question = call.state.question(request.question)
        if request.which == "flags":
            flags = list(call.state.flags.items())
            total, found = (
                len(flags),
                [(x, note_text(call.writer, call.state, seq)) for x, seq in flags[:limit]],
            )
        else:
            rows = np.flatnonzero(question.own == DISPUTED)
            total, found = (
                len(rows),
                [(x, _votes(call, question, x)) for x in rows[:limit].tolist()],
            )
        return Matches(total, search.matches(call.writer, question, found))


def _votes(call: Call, question: Question, row: int) -> str:
    people = list(call.state.people)
    return " · ".join(
        f"{people[person] or 'import'}: {', '.join(question.labels.names(choice)) or 'none'}"
        for person, (_, choice) in reversed(question.standing(row).votes.items())
        if choice is not None
    )
