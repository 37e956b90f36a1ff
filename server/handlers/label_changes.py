"""Changes to a question's labels, and words that speak for a label."""

from dataclasses import replace

from labelog.errors import LabelogError
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Outcome
from labelog.server.views.entries import describe
from labelog.store import events, naming
from labelog.store.question import Question
from labelog.wording import counted


@quick
def add(call: Call, request: requests.AddLabels) -> Outcome:
    question = call.state.question(request.question)
    added = naming.new_labels(question.asked, question.labels, ((x, "") for x in request.labels))
    if not added:
        raise LabelogError("There is no new label among those: give a name that is not in use.")
    event = events.LabelsChanged(question.asked.question, "add", tuple(added))
    return outcome(call, event, len(added))


@quick
def change(call: Call, request: requests.ChangeLabel) -> Outcome:
    question = call.state.question(request.question)
    labels = question.labels
    label = labels.all[naming.label_id(question, request.label)]
    count = question.label_counts()[labels.class_index[label.id]]
    match request.change:
        case "rename":
            changed = [replace(label, name=_new_name(question, label, request.to))]
        case "describe":
            changed = [replace(label, description=naming.note(request.to))]
        case "merge":
            heir = naming.label_id(question, request.to)
            if heir == label.id:
                raise LabelogError("A label can't be merged into itself: name two labels.")
            changed = [replace(each, merged_into=heir) for each in _with_merged(question, label)]
        case "retire":
            changed = [replace(label, retired=True), *_with_merged(question, label)[1:]]
    event = events.LabelsChanged(question.asked.question, request.change, tuple(changed))
    done = outcome(call, event, count)
    if request.change == "retire" and count:
        back = f"It is taken off {counted(count, 'item')}; any left with no label is asked again."
        return replace(done, message=f"{done.message} {back}")
    return done


@quick
def label_word(call: Call, request: requests.LabelWord) -> Outcome:
    question = call.state.question(request.question)
    word = " ".join(naming.clean(request.word, "word").lower().split())
    label = naming.label_id(question, request.label)
    return outcome(call, events.WordLabeled(question.asked.question, word, label, request.accepted))


@slow
def words(call: Call, request: requests.GetWords) -> dict[str, tuple[str, ...]]:
    return call.service.trainer.ask(request, blind=call.role != "admin")


def outcome(call: Call, event: events.Event, count: int = 1) -> Outcome:
    """Appends the event, and says what it did."""
    return told(call, call.append(event), count)


def told(call: Call, logged: events.Logged, count: int = 1) -> Outcome:
    summary = describe(call.writer, call.state, logged).summary
    return Outcome(f"{summary[0].upper()}{summary[1:]}.", count)


def _new_name(question: Question, label: events.Label, name: str) -> str:
    name = naming.clean(name, "label")
    if name.casefold() != label.name.casefold() and not naming.new_labels(
        question.asked, question.labels, [(name, "")]
    ):
        raise LabelogError(
            f"There is a label {name!r} already: merge the two, or pick another name."
        )
    return name


def _with_merged(question: Question, label: events.Label) -> list[events.Label]:
    """The label, then those that were merged into it, whose answers go wherever it goes."""
    labels = question.labels
    merged = (each for each in labels.all if each != label and labels.heir(each.id) == label.id)
    return [label, *merged]
