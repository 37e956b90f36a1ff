"""The guidelines: as they stand, and as they were worded when an answer was given."""

from labelog.server.protocol.explore_replies import Guide, LabelGuide
from labelog.server.protocol.replies import Entry, Match
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State
from labelog.wording import shortened

_EXAMPLE_CHARACTERS = 1000


def guide(reader: Reader, state: State, question: Question) -> Guide:
    def pinned(rows: tuple[int, ...]) -> tuple[Match, ...]:
        items = reader.items.take([row for row in rows if row not in state.redacted])
        name = question.asked.name
        return tuple(Match(x.id, shortened(x.text or "", _EXAMPLE_CHARACTERS), name) for x in items)

    labels = tuple(
        LabelGuide(x.name, x.description, pinned(x.examples), pinned(x.counter_examples))
        for x in question.labels.live
    )
    return Guide(state.instructions.as_of(), labels)


def wording_at(state: State, entry: Entry) -> dict[str, str]:
    """The instructions, under "", and the definitions of an answer's labels, as they were then."""
    if entry.labels is None:
        return {}
    labels = state.question(entry.question).labels
    then = (labels.as_of(label.id, entry.seq) for label in labels.all)
    given = (x for x in then if x.name in entry.labels and not x.retired and x.merged_into is None)
    wording = {"": state.instructions.as_of(entry.seq)} | {x.name: x.description for x in given}
    return {name: text for name, text in wording.items() if text}
