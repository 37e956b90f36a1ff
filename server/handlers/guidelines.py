"""The project's instructions, and the items that are pinned to a label."""

from dataclasses import replace

from labelog.errors import LabelogError
from labelog.server.handlers.label_changes import outcome
from labelog.server.handlers.routing import quick
from labelog.server.handlers.service import Call
from labelog.server.protocol.explore_replies import Guide
from labelog.server.protocol.explore_requests import GetGuide, Instruct, Pin
from labelog.server.protocol.replies import Outcome
from labelog.server.views.guide import guide
from labelog.store import events, naming

MOST_PINS = 20


@quick
def get_guide(call: Call, request: GetGuide) -> Guide:
    return guide(call.writer, call.state, call.state.question(request.question))


@quick
def instruct(call: Call, request: Instruct) -> Outcome:
    return outcome(call, events.InstructionsChanged(naming.note(request.text)))


@quick
def pin(call: Call, request: Pin) -> Outcome:
    question, row = call.state.question(request.question), call.row(request.item_id)
    label = question.labels.all[naming.label_id(question, request.label)]
    if request.kind != "neither":
        if row in call.state.redacted:
            raise LabelogError("That item was redacted: pin another.")
        if call.service.dealer.is_held_out(question, row):
            raise LabelogError("That item is kept for testing the model: pin another.")

    def pinned(rows: tuple[int, ...], kind: str) -> tuple[int, ...]:
        rows = (*(each for each in rows if each != row), *[row] * (request.kind == kind))
        if len(rows) > MOST_PINS:
            raise LabelogError(f"A label can have {MOST_PINS} {kind}s at most: unpin one.")
        return rows

    changed = replace(
        label,
        examples=pinned(label.examples, "example"),
        counter_examples=pinned(label.counter_examples, "counter-example"),
    )
    if changed == label:
        return Outcome(f"That changes nothing about {label.name}.")
    return outcome(call, events.LabelsChanged(question.asked.question, "pin", (changed,)))
