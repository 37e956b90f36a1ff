"""Prodigy's tasks, as one row for each input with each person's vote."""

from collections import defaultdict

from labelog.server.formats.sheets import Cells, Rows, string
from labelog.server.protocol.records import Layout, ReadOptions

_OWN = ("answer", "accept", "label", "options", "config", "meta", "tokens", "spans")


def recognize(sample: list[Cells]) -> bool:
    return all(row.get("answer") in ("accept", "reject", "ignore") for row in sample) and any(
        row.keys() & {"accept", "label", "_input_hash"} for row in sample
    )


def convert(rows: Rows, options: ReadOptions, layout: Layout) -> Rows:
    """A yes-or-no task asks about one label, so an input's tasks may be anywhere in the file."""
    inputs: dict[str, tuple[int, Cells, defaultdict[str, Cells]]] = {}
    asked: set[str | None] = set()
    for line, task in rows:
        cells = {name: cell for name, cell in (task.get("meta") or {}).items() if name != "label"}
        cells |= {name: x for name, x in task.items() if name not in _OWN and name[:1] != "_"}
        key = repr([task.get("_input_hash"), cells.get("id"), cells.get("text", cells)])
        people = inputs.setdefault(key, (line, cells, defaultdict(dict)))[2]
        said = people[string(task.get("_annotator_id") or task.get("_session_id"))]
        is_binary = "label" in task and "accept" not in task
        asked.add(string(task["label"]) if is_binary else None)
        if task.get("answer") == "ignore":
            said.setdefault("skipped", True)
        elif is_binary and "answer" in task:
            said.setdefault("each", {})[string(task["label"])] = task["answer"] == "accept"
        elif task.get("answer") == "reject":
            said.setdefault("each", {})
        elif task.get("accept") or (task.get("config") or {}).get("choice_style") == "multiple":
            names = {each["id"]: each.get("text") for each in task.get("options") or ()}
            chosen = task.get("accept") or ()
            said["chosen"] = [(string(x).isdecimal() and names.get(x)) or x for x in chosen]
    for line, cells, people in inputs.values():
        answers = ((person, _labels(said, asked, layout), said) for person, said in people.items())
        votes = [
            {"labels": labels, "annotator": person}
            for person, labels, said in answers
            if labels is not None or said.keys() == {"skipped"}
        ]
        yield line, cells | {"votes": votes}


def _labels(said: Cells, asked: set[str | None], layout: Layout) -> list[str] | None:
    each = said.get("each", {})
    accepted = [*said.get("chosen", ()), *filter(each.get, each)]
    if each and len(asked) == 1:
        layout.note(f"Every task asks about {next(iter(each))!r}, so the labels are yes and no.")
        return ["yes" if accepted else "no"]
    if accepted or "chosen" in said or each.keys() == asked:
        return accepted
    if "each" in said:
        layout.note("Tasks that were only rejected came in unanswered: another label may apply.")
    return None
