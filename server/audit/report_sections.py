"""The report's parts on the guidelines, and on stretches of careless work."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from labelog.server.audit.markup import table, tag
from labelog.server.audit.mistakes import careless_stretches
from labelog.server.protocol.replies import Match
from labelog.server.views.guide import guide
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State


def guidelines(reader: Reader, state: State, question: Question) -> Iterator[Element]:
    found = guide(reader, state, question)
    rows = [
        (x.name, x.definition, _listed(x.examples), _listed(x.counter_examples))
        for x in found.labels
        if x.definition or x.examples or x.counter_examples
    ]
    if rows or found.instructions:
        yield tag("h3", "Guidelines")
    yield from (tag("p", text, dir="auto") for text in found.instructions.splitlines() if text)
    if rows:
        yield table(("Label", "Definition", "Examples", "Counter-examples"), rows)


def _listed(items: tuple[Match, ...]) -> Element:
    return tag("div", *(tag("div", f"“{item.text}”") for item in items))


def careless_work(reader: Reader, state: State, question: Question) -> Iterator[Element]:
    if stretches := careless_stretches(reader, state, question):
        yield tag("h3", "Careless stretches")
        yield from (tag("p", sentence) for sentence in stretches)
