"""Setting a goal, asking for test cards, and counting each label's share."""

from labelog.errors import LabelogError
from labelog.server.dealing.goal_choice import goal_events
from labelog.server.handlers.labeling import turn
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import replies, requests
from labelog.wording import percent


@quick
def set_goal(call: Call, request: requests.SetGoal) -> replies.Outcome:
    if not (new := goal_events(call.state, request.measure, request.target)):
        return replies.Outcome(
            "That is the goal already." if request.target else "There is no goal."
        )
    call.append(*new)
    call.service.trainer.forecast = None
    if request.target is None:
        return replies.Outcome("There is no goal now. The model's labels are in no export.", 1)
    aim = {"accuracy": "of the file is right", "recall": "of the positives are found"}
    return replies.Outcome(
        f"We finish when {percent(request.target)} {aim[request.measure]}, with 95% confidence. "
        "I teach the model while that pays, and then check it on blind cards.",
        1,
    )


@quick
def deal_tests(call: Call, request: requests.DealTests) -> replies.Turn:
    state, dealer = call.state, call.service.dealer
    if request.count < 1:
        raise LabelogError("Ask for one test card or more.")
    if refusal := dealer.why_no_tests():
        raise LabelogError(refusal)
    dealer.tests_wanted[call.actor] = state.test_cards + request.count
    dealer.leases.release(call.holder)
    return turn(call)


@slow
def shares(call: Call, request: requests.GetShares) -> tuple[replies.Shares, ...]:
    return call.service.trainer.ask(request, blind=call.role != "admin")
