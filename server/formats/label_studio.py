"""Label Studio's tasks, out. `peers` reads them."""

from collections import defaultdict
from collections.abc import Iterable

from labelog.server.formats import column_names
from labelog.server.formats.json_rows import write_array
from labelog.server.formats.outputs import Export, free_names
from labelog.server.formats.sheets import Cells
from labelog.server.protocol.records import Heading, Row


def write(export: Export) -> None:
    heading = export.heading
    own = ["id", "text", *heading.questions, *["context"] * heading.context]
    columns = free_names(list(heading.columns), own, export)
    export.note(
        "In Label Studio's labeling setup, name the Text tag 'text' and give it Choices named "
        f"{column_names.listed(heading.questions)}."
    )
    write_array(export, (_task(row, heading, columns) for row in export.rows))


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
