"""The JSON of other labeling tools, mapped to the rows that labelog itself exports."""

from collections.abc import Callable, Iterator
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.records import Layout
from labelog.server.formats.sheets import Cells, Rows, string


def recognize(sample: list[Cells]) -> str | None:
    if all(isinstance(row.get("data"), dict) and "text" not in row for row in sample):
        return "label-studio"
    if all(row.get("answer") in ("accept", "reject", "ignore") for row in sample) and any(
        row.keys() & {"accept", "label", "_input_hash"} for row in sample
    ):
        return "prodigy"
    return None


def read(rows: Rows, layout: Layout) -> Rows:
    convert = READERS[layout.format]
    for line, cells in rows:
        try:
            yield line, convert(cells, layout)
        except (AttributeError, KeyError, TypeError):
            raise LabelogError(
                f"{layout.name}, line {line}, is not in the shape of a {layout.format} export; "
                "export it again, or pass --format json."
            ) from None


def _vote(question: str, labels: Any, annotator: Any) -> Cells:
    return {"question": question, "labels": labels, "annotator": string(annotator) or None}


def _label_studio(task: Cells, layout: Layout) -> Cells:
    cells = dict(task["data"])
    if "id" not in cells and "id" in task:
        cells["id"] = task["id"]
    cells["votes"] = [
        vote for annotation in task.get("annotations") or () for vote in _votes(annotation, layout)
    ]
    return cells


def _votes(annotation: Cells, layout: Layout) -> Iterator[Cells]:
    person = annotation.get("completed_by")
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    if annotation.get("was_cancelled"):
        yield _vote("", None, person)
        return
    for result in annotation.get("result") or ():
        kind = result["type"]
        if kind in ("choices", "taxonomy"):
            chosen = result["value"][kind]
            labels = ["/".join(label) if isinstance(label, list) else label for label in chosen]
            # Label Studio knows only its own users, so our export names the person here.
            named = (result.get("meta") or {}).get("annotator")
            yield _vote(result["from_name"], labels, named or person)
        else:
            layout.note(f"Results of type {kind!r} were left out: only choices are labels.")


def _prodigy(task: Cells, layout: Layout) -> Cells:
    own = ("answer", "accept", "label", "options", "config", "meta", "tokens", "spans")
    cells = {name: cell for name, cell in task.items() if name not in own and name[:1] != "_"}
    person = task.get("_annotator_id") or task.get("_session_id")
    votes = []
    if task.get("answer") == "ignore":
        votes = [_vote("label", None, person)]
    elif task.get("answer") == "reject":
        layout.note("Rejected tasks came in unanswered: a reject only says what an item is not.")
    elif task.get("answer") == "accept" and task.keys() & {"accept", "label"}:
        votes = [_vote("label", task["accept"] if "accept" in task else [task["label"]], person)]
    return {**(task.get("meta") or {}), **cells, "votes": votes}


READERS: dict[str, Callable[[Cells, Layout], Cells]] = {
    "label-studio": _label_studio,
    "prodigy": _prodigy,
}
