"""The JSON of other labeling tools, mapped to the rows that labelog itself exports."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from labelog.errors import LabelogError
from labelog.server.formats.sheets import Cells, Rows, peek, string
from labelog.server.protocol.records import Layout, ReadOptions

FORMATS = ("label-studio", "prodigy")
_MISSHAPEN = (AttributeError, KeyError, TypeError)


def recognize(sample: list[Cells]) -> str | None:
    if all(isinstance(row.get("data"), dict) and "text" not in row for row in sample):
        return "label-studio"
    if all(row.get("answer") in ("accept", "reject", "ignore") for row in sample) and any(
        row.keys() & {"accept", "label", "_input_hash"} for row in sample
    ):
        return "prodigy"
    return None


def read(rows: Rows, options: ReadOptions, layout: Layout) -> Rows:
    line = 1
    try:
        convert: Callable[[Cells], Cells] = partial(_prodigy, layout=layout)
        if layout.format == "label-studio":
            sample, rows = peek(rows)
            convert = _LabelStudio([task for _, task in sample], options, layout).convert
        for line, task in rows:
            yield line, convert(task)
    except _MISSHAPEN:
        raise LabelogError(
            f"From line {line} on, {layout.name} is not in the shape of a {layout.format} export; "
            "export it again."
        ) from None


def _vote(question: str, labels: Any, annotator: Any) -> Cells:
    return {"question": question, "labels": labels, "annotator": string(annotator) or None}


class _LabelStudio:
    def __init__(self, sample: list[Cells], options: ReadOptions, layout: Layout) -> None:
        self.layout = layout
        annotations = (each for task in sample for each in task.get("annotations") or ())
        results = [result for each in annotations for result in self._choices(each)]
        self.questions = {result["from_name"]: result["from_name"] for result in results}
        self.wanted = [name for name in options.label_columns if name in self.questions]
        is_ours = any("annotator" in (result.get("meta") or ()) for result in results)
        # A lone tag is named after Label Studio's template, and is simply the label.
        if len(self.questions) == 1 and not is_ours and not self.wanted:
            self.questions = dict.fromkeys(self.questions, "label")

    def convert(self, task: Cells) -> Cells:
        cells: Cells = dict.fromkeys(self.wanted) | task["data"]
        if "id" in task:
            cells.setdefault("id", task["id"])
        votes = [vote for each in task.get("annotations") or () for vote in self._votes(each)]
        return cells | {
            "votes": [v for v in votes if v["question"] in self.wanted or not self.wanted]
        }

    def _votes(self, annotation: Cells) -> Iterator[Cells]:
        person = annotation.get("completed_by")
        if isinstance(person, dict):
            person = person.get("email") or person.get("id")
        skipped, results = annotation.get("was_cancelled"), list(self._choices(annotation))
        if skipped and not results:
            yield from (_vote(name, None, person) for name in self.questions.values() or ["label"])
        for result in results:
            chosen = result["value"][result["type"]]
            labels = ["/".join(label) if isinstance(label, list) else label for label in chosen]
            tag: str = result["from_name"]
            named = (result.get("meta") or {}).get("annotator")
            yield _vote(self.questions.get(tag, tag), None if skipped else labels, named or person)

    def _choices(self, annotation: Cells) -> Iterator[Cells]:
        for result in annotation.get("result") or ():
            if result["type"] in ("choices", "taxonomy"):
                yield result
            else:
                self.layout.note("Results other than choices, such as spans, were left out.")


def _prodigy(task: Cells, layout: Layout) -> Cells:
    own = ("answer", "accept", "label", "options", "config", "meta", "tokens", "spans")
    cells = {name: cell for name, cell in task.items() if name not in own and name[:1] != "_"}
    person = task.get("_annotator_id") or task.get("_session_id")
    votes = []
    if task.get("answer") == "ignore":
        votes = [_vote("label", None, person)]
    elif task.get("answer") == "reject":
        layout.note("Rejected tasks came in unanswered: a reject only says what an item is not.")
    elif task.get("accept") or ("accept" in task and _is_multiple(task)):
        votes = [_vote("label", task["accept"], person)]
    elif task.get("answer") == "accept" and "label" in task and "accept" not in task:
        votes = [_vote("label", [task["label"]], person)]
    meta = {name: cell for name, cell in (task.get("meta") or {}).items() if name != "label"}
    return {**meta, **cells, "votes": votes}


def _is_multiple(task: Cells) -> bool:
    """Only there does accepting no option mean "none of these"."""
    return bool((task.get("config") or {}).get("choice_style") == "multiple")
