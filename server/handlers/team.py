"""Who may label, which items several of them see, and what their votes add up to."""

from collections import Counter
from dataclasses import replace

import numpy as np

from labelog.errors import LabelogError
from labelog.server.audit import search, votes
from labelog.server.handlers.finding import SAMPLE
from labelog.server.handlers.label_changes import outcome
from labelog.server.handlers.routing import quick
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Outcome, Person
from labelog.store import events, naming
from labelog.store.answers import NONE
from labelog.store.batches import answers_added
from labelog.wording import counted

MOST_OVERLAP = 50


@quick
def people(call: Call, request: requests.GetPeople) -> tuple[Person, ...]:
    state, answers = call.state, Counter[int]()
    for question in state.questions:
        table = question.answers.table
        given = table["person"][~table["withdrawn"] & (table["choice"] != NONE)]
        answers.update(dict(enumerate(np.bincount(given).tolist())))
    roles = {call.service.owner: "admin"} | state.roles
    return tuple(
        Person(
            name,
            "admin" if roles.get(name) == "admin" else "annotator",
            answers[state.people.get(name, NONE)],
            name in state.revoked,
        )
        for name in dict.fromkeys([*roles, *state.people])
        if name
    )


@quick
def invite(call: Call, request: requests.Invite) -> str:
    name = naming.clean(request.name, "name")
    if name in (events.ACTOR, "import"):
        raise LabelogError(f"The log uses the name {name!r} for itself: choose another.")
    token = call.service.invitation(call.actor, call.key)
    event = events.PersonInvited(name, "admin" if request.admin else "annotator")
    call.service.set_token(call, event, name, token)
    return token


@quick
def revoke(call: Call, request: requests.Revoke) -> Outcome:
    name, state = request.name, call.state
    if name == call.service.owner:
        raise LabelogError(f"{name} runs this server, and so keeps access: revoke someone else.")
    if name not in state.roles and name not in state.people:
        raise LabelogError(f"Nobody here is called {name!r}: check the name.")
    if name not in state.revoked:
        call.service.set_token(call, events.PersonRevoked(name), name, None)
        call.service.dealer.leases.release_all(name)
    return Outcome(f"{name} has no access now. Their answers stay.", 1)


@quick
def overlap(call: Call, request: requests.SetOverlap) -> Outcome:
    agree = request.people // 2 + 1 if request.agree is None else request.agree
    if not 0 <= request.share <= 1:
        raise LabelogError("The share must lie between 0 and 1: 0.2 means one item in five.")
    if not (2 <= request.people <= MOST_OVERLAP and 1 <= agree <= request.people):
        raise LabelogError(f"Ask 2 to {MOST_OVERLAP} people, and no more to agree than are asked.")
    done = outcome(call, events.OverlapChanged(request.share, request.people, agree))
    if request.share and (team := len(call.state.due)) < request.people:
        fewer = f"Only annotators and those who have answered count, {team} so far"
        return replace(
            done, message=f"{done.message} {fewer}: till there are more, items go to fewer."
        )
    return done


@quick
def combine(call: Call, request: requests.CombineVotes) -> Outcome:
    question = call.state.question(request.question)
    changes = {}
    for row, choice in votes.combined(question).items():
        settled = question.settled(row)
        if not settled or question.names(settled) != question.labels.names(choice):
            changes[row] = choice
    if not changes:
        return Outcome("Weighing the votes by reliability would change no item.", 0)
    details = (
        (row, f"becomes {', '.join(question.labels.names(changes[row]))}")
        for row in list(changes)[:SAMPLE]
    )
    sample = search.matches(call.writer, question, details)
    if not request.preview:
        table = question.answers.table
        tests = np.intersect1d(table["row"][table["test"] & ~table["withdrawn"]], list(changes))
        call.append(answers_added(question.asked.question, "combined", changes, tests))
    verb = "Would settle or change" if request.preview else "Settled or changed"
    message = f"{verb} {counted(len(changes), 'item')}, weighing each person by their reliability."
    return Outcome(message, len(changes), sample)
