"""Hands a request to its handler, once however often it is sent."""

from typing import Any

from labelog.errors import LabelogError
from labelog.server.handlers import (  # noqa: F401  (each registers its handlers)
    exploring,
    finding,
    goal_setting,
    guidelines,
    label_changes,
    labeling,
    monitoring,
    pages,
    repairing,
    suggesting,
    team,
    uploads,
)
from labelog.server.handlers.routing import HANDLERS
from labelog.server.handlers.service import Call
from labelog.server.protocol import replies
from labelog.server.protocol.requests import Invite, Reply, Request
from labelog.server.views.entries import describe
from labelog.store import events


def handle(call: Call, request: Request[Reply]) -> Reply:
    handler, locked = HANDLERS[type(request)]
    reply: Reply
    with call.writer.lock:
        if logged := call.writer.applied(call.actor, call.key):
            reply = _repeat(call, request, logged)
            return reply
        if locked:
            reply = handler(call, request)
            call.service.dealer.judge_goal()
            return reply
    reply = handler(call, request)
    with call.writer.lock:
        call.service.dealer.judge_goal()
    return reply


def _repeat(call: Call, request: Request[Any], logged: events.Logged) -> Any:
    """The reply to a request whose first reply was lost."""
    if request.reply is replies.Turn:
        return labeling.turn_after(call, logged)
    if isinstance(request, Invite) and isinstance(logged.event, events.PersonInvited):
        return call.service.invitation(call.actor, call.key)
    summary = describe(call.writer, call.state, logged).summary
    if request.reply is replies.Outcome:
        return replies.Outcome(f"Done: {summary}.")
    if request.reply is replies.ImportSummary:
        return replies.ImportSummary(("This import was already applied.",))
    raise LabelogError("That idempotency key was used for another request: send a new one.")
