"""The rules for what people type as names, and the lookup of labels by them."""

import unicodedata
from collections.abc import Iterable, Sequence

from labelog.errors import LabelogError
from labelog.store import events, limits
from labelog.store.labels import Choice, LabelSet
from labelog.store.question import Question

NOTE_CHARACTERS = 10_000


def clean(name: str, what: str, longest: int = limits.LABEL_CHARACTERS) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    if not name or len(name) > longest:
        raise LabelogError(f"A {what} must have 1 to {longest:,} characters: give another.")
    return name


def note(text: str) -> str:
    return text.strip() and clean(text, "note", NOTE_CHARACTERS)


def find_label(labels: LabelSet, name: str) -> int | None:
    """By its name, by a name that it once had, or by either in another letter case."""
    name = unicodedata.normalize("NFC", name).strip()
    return labels.by_name.get(name, labels.by_folded_name.get(name.casefold()))


def label_id(question: Question, name: str) -> int:
    found = find_label(question.labels, name)
    if found is None:
        known = [label.name for label in question.labels.live]
        listed = ", ".join(known[:12]) + (", …" if len(known) > 12 else "")
        remedy = f"choose among {listed}, or add it" if known else "add it first"
        raise LabelogError(f"There is no label {name[:80]!r}: {remedy}.")
    return found


def new_labels(
    question: events.QuestionAdded, labels: LabelSet, wanted: Iterable[tuple[str, str]]
) -> list[events.Label]:
    """Records for those of the names, with their descriptions, that are no live label yet."""
    taken = {label.name.casefold() for label in labels.live}
    added: list[events.Label] = []
    for name, description in wanted:
        name = clean(name, "label")
        if question.multi_label and "|" in name:
            raise LabelogError(f"{name!r} has a |, which joins labels in files: leave it out.")
        if name.casefold() not in taken:
            taken.add(name.casefold())
            added.append(events.Label(len(labels.all) + len(added), name, description))
    if len(taken) > limits.LABELS:
        raise LabelogError(f"A question can have {limits.LABELS:,} labels at most: merge some.")
    return added


def choose(question: Question, names: Sequence[str]) -> tuple[Choice, list[events.Event]]:
    """An answer's label ids, and the event that adds any parent given for the first time."""
    asked, labels = question.asked, question.labels
    if not asked.multi_label and len(names) != 1:
        raise LabelogError(f"The question {asked.name!r} takes exactly one label: give one.")
    unknown = [name for name in names if asked.tree and find_label(labels, name) is None]
    parents = [name for name in unknown if any(x.name.startswith(f"{name}/") for x in labels.live)]
    added = new_labels(asked, labels, ((name, "") for name in parents)) if parents else []
    ids = {label.id for label in added} | {label_id(question, x) for x in names if x not in parents}
    change = [events.LabelsChanged(asked.question, "find", tuple(added))] if added else []
    return tuple(sorted(ids)), list(change)
