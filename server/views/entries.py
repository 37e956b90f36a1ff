"""Events in words, for the conversation, `labelog log` and an item's history."""

from labelog.server.protocol.replies import Entry, Recommendation
from labelog.store import events
from labelog.store.codec import TYPE_NAMES, unpack
from labelog.store.notes import REDACTED, note_text
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.wording import counted, percent, shortened

SNIPPET = 300


def snippet(text: str | None) -> str:
    return REDACTED if text is None else shortened(text, SNIPPET)


def describe(reader: Reader, state: State, logged: events.Logged, row: int | None = None) -> Entry:
    """`state` is any from that event on. `row` picks one item out of an event about many."""
    seq, event = logged.seq, logged.event
    head = (seq, logged.time, logged.actor, TYPE_NAMES[type(event)])
    withdrawn = seq in state.withdrawn
    if isinstance(event, events.CardEvent):
        item, labels = reader.items[event.row], _names(state, event.question, event.labels, seq)
        name = state.questions[event.question].labels.as_of
        return Entry(
            *head,
            _answer(labels) + (" (final)" if isinstance(event, events.ItemAdjudicated) else ""),
            item.id,
            snippet(item.text),
            state.questions[event.question].asked.name,
            labels,
            tuple(Recommendation(name(label, seq).name, p) for label, p in event.recommended),
            event.reason,
            event.iteration,
            event.test,
            withdrawn,
        )
    if isinstance(event, events.AnswersAdded | events.SuggestionsAdded) and row is not None:
        pick = unpack(event.picks)[unpack(event.rows) == row][0]
        item, labels = reader.items[row], _names(state, event.question, event.choices[pick], seq)
        return Entry(
            *head,
            f"{_answer(labels)} ({_origin(event)})",
            item.id,
            snippet(item.text),
            state.questions[event.question].asked.name,
            labels,
            withdrawn=withdrawn,
        )
    return Entry(
        *head,
        _summary(reader, state, seq, event),
        reader.items[event.row].id if isinstance(event, events.ItemNoted) else None,
        iteration=event.iteration if isinstance(event, events.ModelRetrained) else None,
        withdrawn=withdrawn,
    )


def _names(
    state: State, question: int, choice: tuple[int, ...] | None, seq: int
) -> tuple[str, ...] | None:
    labels = state.questions[question].labels
    return None if choice is None else tuple(labels.as_of(label, seq).name for label in choice)


def _answer(labels: tuple[str, ...] | None) -> str:
    return "skipped" if labels is None else ", ".join(labels) or "none of these"


def _origin(event: events.AnswersAdded | events.SuggestionsAdded) -> str:
    if isinstance(event, events.SuggestionsAdded):
        return f"suggested by {event.source}"
    origins = {
        "import": "imported",
        "bulk": "in bulk",
        "page": "seen on a page",
        "combined": "combined from votes",
        "adjudication": "corrected in an export",
    }
    return origins[event.source] + (f", by {event.annotator}" if event.annotator else "")


def _summary(reader: Reader, state: State, seq: int, event: events.Event) -> str:
    match event:
        case events.ProjectCreated():
            return f"created the project, with seed {event.seed}"
        case events.ProjectForked():
            return f"forked the project at iteration {event.iteration}"
        case events.ProjectRecovered():
            return "went on without the -wal file, which may have held later events"
        case events.ItemsAdded():
            return f"added {counted(event.count, 'item')}"
        case events.SourceRead():
            return f"read {event.name}"
        case events.ItemRedacted():
            ids = ", ".join(item.id for item in reader.items.take(event.rows[:5]))
            return f"redacted {counted(len(event.rows), 'item')} ({ids}) {event.reason}".strip()
        case events.ItemNoted():
            verb = {True: "flagged", False: "cleared the flag", None: "noted"}[event.flag]
            return f"{verb}: {note}" if (note := note_text(reader, state, seq)) else verb
        case events.QuestionAdded():
            return f"added the question {event.name}"
        case events.LabelsChanged():
            return _label_change(state, seq, event)
        case events.InstructionsChanged():
            return f"set the instructions: {shortened(event.text, SNIPPET) or 'none'}"
        case events.WordLabeled():
            label = state.questions[event.question].labels.as_of(event.label, seq).name
            word = REDACTED if seq in state.quotes else f"“{event.word}”"
            return f"{'accepted' if event.accepted else 'rejected'} {word} for {label}"
        case events.AnswersAdded(source="page", choices=(choice,)):
            labels = _answer(_names(state, event.question, choice, seq))
            return f"answered {labels} for {counted(len(unpack(event.rows)), 'item')} on a page"
        case events.AnswersAdded():
            return f"added {counted(len(unpack(event.rows)), 'answer')} ({_origin(event)})"
        case events.SuggestionsAdded():
            return f"added {counted(len(unpack(event.rows)), 'suggestion')} from {event.source}"
        case events.SuggestionsWithdrawn():
            return f"withdrew the suggestions from {event.source}"
        case events.AnswersDrawn():
            return f"drew {counted(len(unpack(event.rows)), 'answered item')} into the test set"
        case events.ActionUndone():
            return f"undid event {event.target}"
        case events.AnswersReverted():
            return event.summary
        case events.EncoderChanged():
            return f"chose the encoder {encoder_name(event.spec) or 'none'}"
        case events.EncoderPinned():
            return f"recorded the weights of the encoder {encoder_name(event.spec)}"
        case events.FeaturesBuilt():
            return f"encoded {counted(len(unpack(event.rows)) + len(event.phrases), 'text')}"
        case events.SelectorChanged():
            return f"chose the selector {event.name}"
        case events.ModelChanged():
            return f"chose the model {event.name}"
        case events.ModelUpgraded():
            return f"moved to version {event.version} of the model {event.name}"
        case events.ModelRetrained():
            return _retrain(event)
        case events.GoalSet():
            aim = f"{event.measure} {percent(event.target or 0)}"
            return f"set the goal to {aim}" if event.target else "dropped the goal"
        case events.CheckStarted():
            items = counted(len(event.levels), "item")
            return f"froze iteration {event.iteration}'s labels for {items}, to check them"
        case events.CheckAbandoned():
            return f"gave up the check, with {sum(event.wrong)} of {len(event.wrong)} draws wrong"
        case events.GoalMet():
            return (
                f"met the goal, and took the model's labels for {counted(event.counts[2], 'item')}"
            )
        case events.PersonInvited():
            return f"invited {event.name} as {event.role}"
        case events.PersonRevoked():
            return f"revoked the access of {event.name}"
        case events.OverlapChanged():
            rule = f"{event.people} people, of whom {event.agree} must agree"
            return f"sent {event.share:.0%} of the items to {rule}"
    raise AssertionError(event)


def encoder_name(spec: dict[str, object] | None) -> str | None:
    return str(spec.get("name") or spec.get("kind")) if spec else None


def _label_change(state: State, seq: int, event: events.LabelsChanged) -> str:
    labels, first = state.questions[event.question].labels, event.labels[0]
    match event.change:
        case "add" | "find" if len(event.labels) > 9:
            return f"added {len(event.labels)} labels"
        case "add" | "find":
            return f"added {', '.join(label.name for label in event.labels)}"
        case "rename":
            return f"renamed {labels.as_of(first.id, seq - 1).name} to {first.name}"
        case "merge" if first.merged_into is not None:
            return f"merged {first.name} into {labels.as_of(first.merged_into, seq).name}"
        case "split":
            parts = ", ".join(labels.as_of(part, seq).name for part in first.parts)
            return f"split {first.name} into {parts}"
        case "pin":
            against = counted(len(first.counter_examples), "counter-example")
            return f"gave {first.name} {counted(len(first.examples), 'example')} and {against}"
        case "describe":
            return f"described {first.name}: {first.description}"
    return f"retired {first.name}"


def _retrain(event: events.ModelRetrained) -> str:
    parts = [f"iteration {event.iteration}"]
    for fit in event.fits:
        part = counted(fit.trained_on, "label")
        if fit.score and fit.score.get("accuracy_interval"):
            part += f", accuracy {fit.score['accuracy']:.2f} on {fit.score['count']}"
        parts.append(part + (f", picked by {fit.selector_choice}" if fit.selector_choice else ""))
    return " · ".join(parts)
