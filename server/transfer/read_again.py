"""How a project reads a further file: as it read that one before, or as it read its first."""

from typing import Any

from labelog.store.events import SourceRead
from labelog.store.state import State


def last_reading(state: State, name: str, place: str) -> SourceRead | None:
    """Of the file at that place or, as a project may have moved, of one with its name."""
    here = [source for source in state.sources if source.place == place != ""]
    named = [source for source in state.sources if source.name == name]
    return next(reversed(here or named), None)


def usual_options(state: State, name: str, place: str) -> dict[str, Any]:
    """Fields of ReadOptions, and `ignore_labels`."""
    earlier = last_reading(state, name, place)
    options = dict(earlier.options) if earlier else {}
    # The questions are as they are by now, and release 0.1.0 took any name here.
    several = {each.asked.name for each in state.questions if each.asked.multi_label}
    if set(options.get("multi_label", ())) - {"label", *several}:
        options["multi_label"] = tuple(sorted(several.intersection(options["multi_label"])))
    # A source of format 1 names only its side columns, and those must not now join its text.
    old = (source for source in state.sources if not source.text_columns)
    return options | {
        "label_names": tuple(label.name for label in state.questions[0].labels.all),
        "known_text": (earlier or state.sources[0]).text_columns,
        "known_aside": tuple(dict.fromkeys(name for source in old for name in source.columns)),
    }
