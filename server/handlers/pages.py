"""Pages: up to ten items that a person sees at once, and gives one answer."""

from dataclasses import replace
from itertools import islice

from labelog.errors import LabelogError
from labelog.server.dealing.deals import Deal
from labelog.server.handlers.labeling import redeem, turn_after
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol.explore_replies import Page
from labelog.server.protocol.explore_requests import PAGE_ITEMS, AnswerPage, GetPage
from labelog.server.protocol.replies import Card, Turn
from labelog.server.trainer.messages import Guessed
from labelog.server.views.cards import make_card
from labelog.store import events, naming
from labelog.store.answers import NONE
from labelog.store.batches import answers_added
from labelog.store.codec import pack
from labelog.store.labels import Choice
from labelog.store.question import UNLABELED, Question

LONGEST_TEXT = 600
SURE = 0.5
"""Below this chance an item costs more keys on a page than on a card."""
GUESSED, LISTED = "on a page of the model's", "on a page of chosen items"


@slow
def get_page(call: Call, request: GetPage) -> Page:
    with call.writer.lock:
        _refuse_during_a_check(call)
        question = call.state.question(request.question)
        if request.item_ids:
            return _page_of_listed(call, question, request)
        wanted = None if request.labels is None else naming.choose(question, request.labels)[0]
    for fresh in (False, True):
        guessed, iteration = call.service.guesses.of(question, fresh=fresh)
        if wanted is not None:
            guessed = {choice: ranked for choice, ranked in guessed.items() if choice == wanted}
        with call.writer.lock:
            page = _page_of_guessed(call, question, guessed, iteration)
        if page.sure:
            break
    return page


@quick
def answer_page(call: Call, request: AnswerPage) -> Turn:
    if not request.tickets or len(request.tickets) + len(request.unticked) > PAGE_ITEMS:
        raise LabelogError(f"A page has 1 to {PAGE_ITEMS} items: send the tickets of one page.")
    _refuse_during_a_check(call)
    ticked, unticked = (
        [redeem(call, ticket, request.seconds) for ticket in tickets]
        for tickets in (request.tickets, request.unticked)
    )
    first = ticked[0]
    if any(x.reason not in (GUESSED, LISTED) or x.question != first.question for x in ticked):
        raise LabelogError("Those tickets are not from one page: ask for a page first.")
    question = call.state.questions[first.question]
    choice, added = naming.choose(question, request.labels)
    again = {shown.row for shown in ticked if isinstance(shown, events.ItemAdjudicated)}
    # An item that was answered while the page was open keeps that answer.
    rows = [x.row for x in ticked if x.row in again or has_no_answer(question, x.row)]
    if not rows:
        raise LabelogError("These items were answered in the meantime: ask for the next page.")
    event = replace(
        answers_added(first.question, "page", dict.fromkeys(rows, choice)),
        final_rows=pack([row for row in sorted(again) if _overrules(call, question, row)]),
        unticked=pack([shown.row for shown in unticked]),
        iteration=first.iteration,
        seconds=first.seconds,
    )
    logged = call.append(*added, event)
    call.service.guesses.unticked.update((shown.question, shown.row) for shown in unticked)
    return turn_after(call, logged)


def has_no_answer(question: Question, row: int) -> bool:
    if row in question.redacted or question.own[row] >= 0:
        return False
    return all(choice is None for _, choice in question.standing(row).votes.values())


def _refuse_during_a_check(call: Call) -> None:
    if call.state.finish.check and not call.state.finish.met:
        raise LabelogError("Pages wait while blind cards check the model: go on with those.")


def _overrules(call: Call, question: Question, row: int) -> bool:
    """False where people only correct themselves."""
    final, votes, _ = question.standing(row)
    return final is not None or bool(votes.keys() - {call.state.people.get(call.actor, NONE)})


def _page_of_listed(call: Call, question: Question, request: GetPage) -> Page:
    if request.labels is None:
        raise LabelogError("A page of chosen items needs its answer: name a label.")
    if request.again and call.role != "admin":
        raise LabelogError("Only an admin can answer items again by the page: use their cards.")
    naming.choose(question, request.labels)
    dealer, taken = call.service.dealer, _taken(call)
    deals, for_cards, waiting = dict[int, Deal](), list[str](), iter(request.item_ids)
    for item_id in waiting:
        row = question.asked_row(call.row(item_id))
        is_new, held_out = has_no_answer(question, row), dealer.is_held_out(question, row)
        if row in question.redacted or (held_out or row in taken if is_new else not request.again):
            continue
        if held_out or not _fits(call, question, row):
            for_cards.append(item_id)
        elif not (is_new and dealer.wants_several(call.actor, row)):
            deals[row] = Deal(row, LISTED)
        if len(deals) + len(for_cards) == PAGE_ITEMS:
            break
    shown = _dealt(call, question, list(deals.values()))
    return Page(question.asked.name, request.labels, shown, tuple(for_cards), tuple(waiting))


def _page_of_guessed(call: Call, question: Question, guessed: Guessed, iteration: int) -> Page:
    """That of the answer whose surest items save the most keys."""
    dealer, taken, unticked = call.service.dealer, _taken(call), call.service.guesses.unticked

    def is_free(row: int) -> bool:
        return (
            question.own.item(row) == UNLABELED
            and row not in taken
            and (question.asked.question, row) not in unticked
            and not question.standing(row).votes
            and not dealer.wants_several(call.actor, row)
            and _fits(call, question, row)
        )

    pages = {
        choice: list(islice((guess for guess in ranked if is_free(guess[0])), PAGE_ITEMS))
        for choice, ranked in guessed.items()
    }

    def saving(choice: Choice) -> tuple[float, int]:
        return sum(max(chance - SURE, 0) for _, chance, _ in pages[choice]), len(pages[choice])

    best = max(pages, key=saving, default=())
    sure = [guess for guess in pages.get(best, ()) if guess[1] >= SURE]
    deals = [
        Deal(row, GUESSED, (*[()] * question.asked.question, ranking), iteration)
        for row, _, ranking in (sure if len(sure) > 1 else pages.get(best, ()))
    ]
    shown = _dealt(call, question, deals)
    return Page(question.asked.name, question.labels.names(best), shown, sure=len(sure) > 1)


def _fits(call: Call, question: Question, row: int) -> bool:
    """Whether a page shows all that its card would."""
    item = call.writer.items[row]
    alone = question.asked.per == "item" and call.state.dialogue[item.row] == item.row
    bare = not item.image and item.context in (None, "[]")
    return bool(alone and bare and len(item.text or "") <= LONGEST_TEXT)


def _taken(call: Call) -> frozenset[int]:
    """Other people's cards and pages, and this person's own card if it is a blind one."""
    leases = call.service.dealer.leases
    own = leases.of(call.holder)
    blind = frozenset([own.row] if own and own.test else [])
    return blind.union(*(lease.rows for _, lease in leases.others(call.holder)))


def _dealt(call: Call, question: Question, deals: list[Deal]) -> tuple[Card, ...]:
    """Makes the cards, and keeps the items from others until this person's next card."""
    leases, tickets = call.service.dealer.leases, call.service.tickets
    if deals:
        held = leases.of(call.holder) or deals[0]
        leases.grant(call.holder, held, frozenset(deal.row for deal in (held, *deals)))

    def card(deal: Deal) -> Card:
        kind = events.ItemLabeled if has_no_answer(question, deal.row) else events.ItemAdjudicated
        return make_card(call.writer, call.state, tickets, call.actor, question, deal, kind)

    return tuple(map(card, deals))
