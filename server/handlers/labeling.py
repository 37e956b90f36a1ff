"""The conversation: cards, answers, skips and undo."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.deals import Deal
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Card, Entry, Turn
from labelog.server.trainer.messages import Recommend
from labelog.server.views.cards import make_card
from labelog.server.views.entries import describe
from labelog.server.views.overview import progress
from labelog.store import events, naming
from labelog.store.answers import NONE, Source
from labelog.store.codec import pack
from labelog.store.question import Question
from labelog.wording import counted

_RECOMMENDATION_WAIT = 0.3
_LONGEST_CONVERSATION = 500


@quick
def next_card(call: Call, request: requests.Next) -> Turn:
    return turn(call)


@quick
def answer(call: Call, request: requests.Answer) -> Turn:
    shown = redeem(call, request.ticket, request.seconds)
    question = call.state.questions[shown.question]
    choice, added = naming.choose(question, request.labels)
    final, votes, _ = question.standing(shown.row)
    own = votes.get(call.state.people.get(call.actor, NONE))
    repeated = own is not None and own[1] == choice
    if isinstance(shown, events.ItemAdjudicated):
        if len(votes) == 1 and own and not repeated and final is None:
            shown = events.ItemLabeled(**vars(shown))  # They only correct themselves.
    elif repeated:
        return turn(call)
    return turn_after(call, call.append(*added, replace(shown, labels=choice)))


@quick
def skip(call: Call, request: requests.Skip) -> Turn:
    shown = redeem(call, request.ticket, request.seconds)
    votes = call.state.questions[shown.question].standing(shown.row).votes
    # Passing on a second look leaves the answer as it is.
    if isinstance(shown, events.ItemAdjudicated) or call.state.people.get(call.actor) in votes:
        return turn(call)
    return turn_after(call, call.append(events.ItemSkipped(**vars(shown))))


@quick
def undo(call: Call, request: requests.Undo) -> Turn:
    target = next(iter(_standing_actions(call, 1)), None)
    if target is None:
        raise LabelogError("There is nothing of yours to undo.")
    change = call.writer.event(target).event
    if isinstance(change, events.LabelsChanged):
        labels = call.state.questions[change.question].labels
        taken = {each.name.casefold(): each.id for each in labels.live}
        for label in change.labels:
            old = labels.as_of(label.id, target - 1)
            returns = old.merged_into is None and not old.retired
            if returns and taken.get(old.name.casefold(), old.id) != old.id:
                raise LabelogError(f"Another label is now called {old.name!r}: rename it first.")
    return turn_after(call, call.append(events.ActionUndone(target)))


@quick
def unskip(call: Call, request: requests.Unskip) -> Turn:
    if skips := _own_skips(call):
        event = events.AnswersReverted(
            pack(skips), f"brought back {counted(len(skips), 'skipped item')}"
        )
        return turn_after(call, call.append(event))
    return turn(call)


@quick
def release(call: Call, request: requests.Release) -> None:
    call.service.dealer.leases.release(call.holder)


@quick
def conversation(call: Call, request: requests.GetConversation) -> tuple[Entry, ...]:
    seqs = _standing_actions(call, min(max(request.limit, 0), _LONGEST_CONVERSATION))
    return tuple(describe(call.writer, call.state, call.writer.event(seq)) for seq in seqs[::-1])


@slow
def chosen_card(call: Call, request: requests.GetCard) -> Card:
    with call.writer.lock:
        question = call.state.question(request.question)
        deal = Deal(question.asked_row(call.row(request.item_id)), "")
    with suppress(LabelogError, TimeoutError):
        deal = call.service.trainer.ask(Recommend(deal.row), _RECOMMENDATION_WAIT)
    with call.writer.lock:
        return _chosen_card(call, question, deal._replace(iteration=call.state.iteration))


def turn_after(call: Call, logged: events.Logged) -> Turn:
    recorded = describe(call.writer, call.state, logged)
    if not isinstance(logged.event, events.ActionUndone):
        return replace(turn(call), recorded=recorded)
    target = call.writer.event(logged.event.target)
    shown, undone = target.event, describe(call.writer, call.state, target)
    if isinstance(shown, events.LabelsChanged) and _changed_since(call, shown, target.seq):
        undone = replace(undone, summary=f"{undone.summary}, but a later change to it stands")
    if (
        not isinstance(shown, events.CardEvent)
        or shown.row in call.state.questions[shown.question].redacted
    ):
        return replace(turn(call), recorded=recorded, undone=undone)
    question, deal = call.state.questions[shown.question], Deal.repeating(shown)
    if call.service.dealer.open_question(call.actor, deal):
        card = _card(call, question, call.service.dealer.hand(call.holder, deal))
    else:
        card = _chosen_card(call, question, deal)
    return Turn(card, progress(call.state), recorded, undone)


def _changed_since(call: Call, change: events.LabelsChanged, seq: int) -> bool:
    labels = call.state.questions[change.question].labels
    return any(
        made > seq and made not in labels.undone for made, _ in labels.history[change.labels[0].id]
    )


def turn(call: Call) -> Turn:
    dealer = call.service.dealer
    deal = dealer.deal(call.holder)
    question = deal and dealer.open_question(call.actor, deal)
    if deal is None or question is None:
        return Turn(None, progress(call.state), own_skips=len(_own_skips(call)))
    return Turn(_card(call, question, deal), progress(call.state))


def _card(
    call: Call, question: Question, deal: Deal, kind: type[events.CardEvent] = events.ItemLabeled
) -> Card:
    card = make_card(
        call.writer, call.state, call.service.tickets, call.actor, question, deal, kind
    )
    return call.service.marks.added_to(card, question)


def _chosen_card(call: Call, question: Question, deal: Deal) -> Card:
    """An admin sees every vote and has the last word. An annotator sees only their own answer."""
    _refuse_redacted(question, deal.row)
    final, votes, bulk = question.standing(deal.row)
    answers, people = question.answers, list(call.state.people)
    given = {
        people[person] or "import": question.labels.names(choice)
        for person, (_, choice) in reversed(votes.items())
        if choice is not None
    }
    settled = question.settled(deal.row)
    cast = [answers[index] for index, _ in votes.values()]
    # A correction must not call off the other people who are to see the item.
    asked, agree = max(((each.people, each.agree) for each in cast), default=(1, 1))
    deal = deal._replace(test=any(each.test for each in cast), people=asked, agree=agree)
    overruled = final is not None or bulk is not None
    checking = call.state.finish.check and not call.state.finish.met
    if checking or call.service.dealer.draws.current(call.state).reserved[deal.row]:
        deal = deal._replace(rankings=(), blind=True)  # A random draw may reach it.
    if call.role != "admin":
        if overruled or given.keys() - {call.actor}:
            deal = deal._replace(rankings=())  # The model has learned what the others said.
        reason = "a second look" if call.actor in given else "your choice"
        card = _card(call, question, deal._replace(reason=reason))
        return replace(card, current=given.get(call.actor))
    if not given and not overruled:
        return _card(call, question, deal._replace(reason="your choice"))
    reason = "a second look" if settled else "not settled by the votes"
    card = _card(call, question, deal._replace(reason=reason), events.ItemAdjudicated)
    return replace(
        card,
        current=question.names(settled) if settled else None,
        votes=given if given.keys() - {call.actor} else {},
    )


def redeem(call: Call, ticket: str, seconds: float | None) -> events.CardEvent:
    shown, questions = call.service.tickets.redeem(call.actor, ticket), call.state.questions
    if (
        shown.row >= call.state.size
        or shown.question >= len(questions)
        or any(label >= len(questions[shown.question].labels.all) for label, _ in shown.recommended)
    ):
        raise LabelogError("That card is from a later copy of this project: ask for the next one.")
    if isinstance(shown, events.ItemAdjudicated) and call.role != "admin":
        raise LabelogError("That card was dealt to you as an admin: ask for the next one.")
    _refuse_redacted(questions[shown.question], shown.row)
    return replace(shown, seconds=None if seconds is None else round(min(max(seconds, 0), 1e6), 3))


def _refuse_redacted(question: Question, row: int) -> None:
    if row in question.redacted:
        raise LabelogError("That item was redacted: go on with the next one.")


def _standing_actions(call: Call, limit: int) -> list[int]:
    """Latest first."""
    actions = reversed(call.state.actions.get(call.actor, ()))
    return list(islice((seq for seq in actions if seq not in call.state.withdrawn), limit))


def _own_skips(call: Call) -> list[int]:
    """The caller's skips of items that are still without an answer."""
    seqs = []
    for question in call.state.questions:
        table = question.answers.table
        skips = table[(table["choice"] == NONE) & (table["source"] == Source.PERSON)]
        own = (skips["person"] == call.state.people.get(call.actor, NONE)) & ~skips["withdrawn"]
        open_ = (question.own[skips["row"]] < 0) & ~np.isin(skips["row"], list(question.redacted))
        seqs += skips["seq"][own & open_].tolist()
    return seqs
