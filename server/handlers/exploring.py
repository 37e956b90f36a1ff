"""Groups of items, the labels that are made of them, and splits."""

import time
from dataclasses import replace

from labelog.errors import LabelogError
from labelog.server.audit.search import MOST_RESULTS, matches
from labelog.server.handlers.label_changes import outcome
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import explore_requests as requests
from labelog.server.protocol.explore_replies import Groups, Split
from labelog.server.protocol.replies import Matches, Outcome
from labelog.server.views.splits import open_splits
from labelog.store import events, naming
from labelog.store.codec import pack
from labelog.store.question import Question

_ENOUGH_VECTORS = 1000
_VECTOR_WAIT_SECONDS = 5.0
_MOST_GROUP_ROWS = 3000


@slow
def explore(call: Call, request: requests.Explore) -> Groups:
    deadline = time.monotonic() + _VECTOR_WAIT_SECONDS * (not request.thorough)
    while _is_encoding(call) and time.monotonic() < deadline:
        if call.state.features.encoded.sum() >= _ENOUGH_VECTORS:
            break
        time.sleep(0.1)
    provisional = _is_encoding(call) and not request.thorough
    groups = call.service.trainer.ask(request)
    return replace(groups, provisional=groups.provisional and provisional)


def _is_encoding(call: Call) -> bool:
    return bool(call.state.features.spec and call.service.trainer.activity.doing)


@quick
def items(call: Call, request: requests.GetItems) -> Matches:
    question, ids = call.state.question(request.question), request.item_ids[:MOST_RESULTS]
    return Matches(len(ids), matches(call.writer, question, ((call.row(x), "") for x in ids)))


@slow
def label_items(call: Call, request: requests.GetLabelItems) -> Matches:
    return call.service.trainer.ask(request)


@quick
def name_groups(call: Call, request: requests.NameGroups) -> Outcome:
    question = call.state.question(request.question)
    labels, number = question.labels, question.asked.question
    old = labels.all[naming.label_id(question, request.split)] if request.split else None
    named = _named(call, question, request.groups, old)
    if old is None:
        added = tuple(label for label in named.values() if label.id >= len(labels.all))
        if not added:
            raise LabelogError("There is no new label among those: give a name that is not in use.")
        return outcome(call, events.LabelsChanged(number, "add", added), len(added))
    if not named.keys() - {old.id}:
        raise LabelogError(f"A split needs a part that is not called {old.name}: name one.")
    parts = tuple(named)
    split = replace(named.pop(old.id, old), parts=parts, split_after=call.state.seq)
    return outcome(
        call, events.LabelsChanged(number, "split", (split, *named.values())), len(parts)
    )


def _named(
    call: Call,
    question: Question,
    groups: tuple[requests.NamedGroup, ...],
    old: events.Label | None,
) -> dict[int, events.Label]:
    """Each group's label, with its rows. A new one has the group's terms for its description."""
    labels = question.labels
    wanted = ((group.name, naming.note(", ".join(group.terms))) for group in groups)
    added = naming.new_labels(question.asked, labels, wanted)
    by_name = {label.name.casefold(): label for label in labels.live}
    by_name |= {x.name.casefold(): replace(x, split_from=old.id if old else None) for x in added}
    rows: dict[events.Label, list[int]] = {}
    for group in groups:
        items = call.writer.items.where("id", group.item_ids[:_MOST_GROUP_ROWS])
        label = by_name[naming.clean(group.name, "label").casefold()]
        rows.setdefault(label, []).extend(x.row for x in items if x.row < call.state.size)
    return {label.id: replace(label, group=pack(own)) for label, own in rows.items()}


@quick
def splits(call: Call, request: requests.GetSplits) -> tuple[Split, ...]:
    state = call.state
    return tuple(x for each in state.questions for x in open_splits(call.writer, state, each))
