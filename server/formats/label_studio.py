"""Label Studio's tasks, in and out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from labelog.server.formats import column_names
from labelog.server.formats.json_rows import write_array
from labelog.server.formats.outputs import Export, free_names, to_json
from labelog.server.formats.sheets import Cells, Rows, peek
from labelog.server.protocol.records import Heading, Layout, ReadOptions, Row


def recognize(sample: list[Cells]) -> bool:
    return all(isinstance(row.get("data"), dict) and "text" not in row for row in sample)


def convert(rows: Rows, options: ReadOptions, layout: Layout) -> Rows:
    sample, rows = peek(rows)
    tasks = _Tasks([task for _, task in sample], options, layout)
    return ((line, tasks.cells(task)) for line, task in rows)


class _Tasks:
    def __init__(self, sample: list[Cells], options: ReadOptions, layout: Layout) -> None:
        self.layout = layout
        results, predicted = (
            [x for task in sample for each in task.get(part) or () for x in self._choices(each)]
            for part in ("annotations", "predictions")
        )
        self.questions = {result["tag"]: result["tag"] for result in results or predicted}
        self.wanted = [name for name in options.label_columns if name in self.questions]
        is_ours = any("annotator" in result["meta"] for result in results or predicted)
        # A lone tag is named after Label Studio's template, and is simply the label.
        if len(self.questions) == 1 and not is_ours and not self.wanted:
            self.questions = dict.fromkeys(self.questions, "label")
        # Where no box is ticked, Label Studio saves no result.
        self.tick_boxes = {
            tag: question
            for tag, question in self.questions.items()
            if question in options.multi_label
            or any(x["tag"] == tag and len(x["labels"]) > 1 for x in results)
            if not is_ours
        }

    def cells(self, task: Cells) -> Cells:
        cells: Cells = dict.fromkeys(self.wanted) | task["data"]
        if "id" in task:
            cells.setdefault("id", task["id"])
        votes = (vote for each in task.get("annotations") or () for vote in self._votes(each))
        cells["votes"] = [v for v in votes if v["question"] in self.wanted or not self.wanted]
        cells["_suggestions"] = [
            (question, str(each.get("model_version") or "prediction"), x["labels"], _share(each))
            for each in task.get("predictions") or ()
            for x in self._choices(each)
            if (question := self.questions.get(x["tag"]))
        ]
        return cells

    def _votes(self, annotation: Cells) -> Iterator[Cells]:
        person = annotation.get("completed_by")
        if isinstance(person, dict):
            person = person.get("email") or person.get("id")
        skipped, results = annotation.get("was_cancelled"), self._choices(annotation)
        unsaid = (self.questions or {"": "label"}) if skipped and not results else self.tick_boxes
        said = {result["tag"] for result in results}
        for result in results + [
            {"tag": x, "labels": [], "meta": {}} for x in unsaid if x not in said
        ]:
            yield {
                "question": self.questions.get(result["tag"], result["tag"]),
                "labels": None if skipped else result["labels"],
                "annotator": result["meta"].get("annotator") or person,
            }

    def _choices(self, annotation: Cells | int) -> list[Cells]:
        """Those about the whole item. An export may give a prediction as its id alone."""
        results = annotation.get("result") or () if isinstance(annotation, dict) else ()
        found = [
            {"tag": x["from_name"], "labels": x["value"][x["type"]], "meta": x.get("meta") or {}}
            for x in results
            if x["type"] in ("choices", "taxonomy") and not x["value"].keys() & {"start", "x"}
        ]
        if len(found) < len(results):
            self.layout.note("Spans, their choices and other such results were left out.")
        return found


def _share(prediction: Cells) -> float | None:
    """A score is whatever the model likes, and only one from 0 to 1 can be a confidence."""
    score = prediction.get("score")
    return score if isinstance(score, int | float) and 0 <= score <= 1 else None


def write(export: Export) -> None:
    heading = export.heading
    own = ["id", "text", *heading.questions, *["context"] * heading.context]
    own += ["notes", "flagged"] * heading.notes
    columns = free_names(list(heading.columns), own, export)
    export.note(
        "In Label Studio's labeling setup, name the Text tag 'text' and give it Choices named "
        f"{column_names.listed(heading.questions)}."
    )
    write_array(export, (to_json(_task(row, heading, columns)) for row in export.rows))


def _task(row: Row, heading: Heading, columns: list[str]) -> Cells:
    data: Cells = {"id": row.id, "text": row.text}
    data.update(zip(columns, map(row.fields.get, heading.columns), strict=True))
    if heading.context:
        data["context"] = list(row.context)
    votes = row.votes if heading.votes else ()
    voted = {vote.question for vote in votes if vote.labels is not None}
    results = defaultdict[tuple[str | None, bool], list[Cells]](list)
    for question, labels, person in votes:
        results[person, labels is None].append(_result(question, labels or (), person))
    if heading.notes:
        data |= {"notes": list(row.notes), "flagged": row.flagged}
    predictions = []
    for question, answer in row.answers.items():
        result = _result(question, answer.labels, None)
        if answer.source == "model":
            score = answer.confidence
            predictions.append({"model_version": "labelog", "score": score, "result": [result]})
        elif question not in voted:
            results[None, False].append(result)
    # Unless told otherwise, Label Studio takes these for ground truth, and opens a blank one.
    annotations = [
        {"result": result, "was_cancelled": skipped, "ground_truth": False}
        for (_, skipped), result in results.items()
    ]
    return {"data": data, "annotations": annotations, "predictions": predictions}


def _result(question: str, labels: Iterable[str], person: str | None) -> Cells:
    return {
        "from_name": question,
        "to_name": "text",
        "type": "choices",
        "value": {"choices": list(labels)},
        # Label Studio credits an import to whoever makes it, and keeps this as it is.
        "meta": {"annotator": person},
    }
