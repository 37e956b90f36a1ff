"""A labeled file as arrays, encoded once, for experiments that need no project."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.formats.reading import read_source
from labelog.server.learning import encoders
from labelog.server.learning.dataset import UNLABELED
from labelog.server.learning.encoders import Content, Progress, Spec
from labelog.server.learning.examples import Examples, Flags, Floats, Hints, Indices
from labelog.server.protocol.records import Kind, Layout, ReadOptions, Record

ENCODE_BATCH = 64
ENCODER_SAMPLE = 2000
_EMPTY_CELLS = 'Empty label cells count as the answer "none of these".'


@dataclass(frozen=True)
class Answers:
    """One question's labels: a class index per row, or -1 where the file has none.

    For a multi-label question, `y` is 0 and `indicator` holds a 0 or 1 per row and class.
    """

    classes: list[str]
    y: Indices
    indicator: Any = None
    hints: Hints | None = None


@dataclass(frozen=True)
class LabeledFile:
    """The distinct items of a training file, then all rows of its test file, if it has one."""

    kind: Kind
    contents: list[Content]
    examples: Examples
    questions: dict[str, Answers]
    groups: Indices
    """The same number for rows that must fall on one side of a split."""
    from_test_file: Flags
    notes: list[str]


def read_labeled(train: Path, test: Path | None, options: ReadOptions) -> LabeledFile:
    """Reads the files. The examples have no vectors until `with_vectors` adds them."""
    layout, records = _read(train, options)
    records = _distinct(records)
    notes, training_rows, several = list(layout.notes), len(records), set(layout.multi_label)
    if test is not None:
        test_layout, test_records = _read(test, options)
        if test_layout.kind != layout.kind:
            raise LabelogError(f"{test} and {train} hold different kinds of item: give one kind.")
        several |= set(test_layout.multi_label)
        records += test_records
    contents = [Content(record.text or "", record.image) for record in records]
    texts = [content.text if layout.kind == "text" else "" for content in contents]
    rows = np.arange(len(records))
    return LabeledFile(
        layout.kind,
        contents,
        Examples(texts, np.zeros((len(rows), 0), dtype=np.float16)),
        {name: _answers(records, name, name in several) for name in layout.questions},
        _groups(records, training_rows),
        rows >= training_rows,
        # An empty multi-label cell is an answer here, whatever an import would make of it.
        [_EMPTY_CELLS if "--empty-is-none" in note else note for note in notes],
    )


def choose_encoder(file: LabeledFile, name: str | None) -> Spec | None:
    training = [file.contents[row] for row in np.flatnonzero(~file.from_test_file)]
    return encoders.choose_encoder(
        file.kind, name, training[:: len(training) // ENCODER_SAMPLE + 1]
    )


def with_vectors(
    file: LabeledFile, encoder: encoders.Encoder, progress: Progress | None = None
) -> LabeledFile:
    """Adds the vectors of the items and of the labels' names, in float16 as a project has them."""
    vectors = np.concatenate(list(_encode(encoder, file.contents, progress)))
    questions = dict(file.questions)
    for name, answers in questions.items():
        phrases = encoders.phrases_to_encode(answers.classes) if file.kind == "text" else []
        encoded = [row for part in _encode(encoder, [*map(Content, phrases)]) for row in part]
        hints = Hints(vectors=dict(zip(phrases, encoded, strict=True)))
        questions[name] = replace(answers, hints=hints)
    return replace(file, examples=replace(file.examples, vectors=vectors), questions=questions)


def _encode(
    encoder: encoders.Encoder, contents: Sequence[Content], progress: Progress | None = None
) -> Iterator[Floats]:
    for start in range(0, len(contents), ENCODE_BATCH):
        if progress:
            progress(start, len(contents))
        yield encoder.encode(contents[start : start + ENCODE_BATCH]).astype(np.float16)


def _read(path: Path, options: ReadOptions) -> tuple[Layout, list[Record]]:
    layout, stream = read_source(path, options)
    records = [record for record in stream if record.text is not None]
    if not any(vote.labels for record in records for vote in record.votes):
        raise LabelogError(
            f"{path} has no labeled items: name its column of answers with --label-column."
        )
    return layout, records


def _distinct(records: list[Record]) -> list[Record]:
    """A project asks a repeated item once. Here it keeps the votes of all its rows."""
    items: dict[Any, Record] = {}
    for record in records:
        key = (record.text if record.image is None else record.image, record.context)
        first = items.setdefault(key, record)
        if first is not record:
            items[key] = first._replace(votes=first.votes + record.votes)
    return list(items.values())


def _groups(records: list[Record], training_rows: int) -> Indices:
    """Each file numbers its own dialogues, so one number in both is two dialogues."""
    numbers: dict[Any, int] = {}
    keys = [
        (whole, row < training_rows) if (whole := record.dialogue or record.turn) else row
        for row, record in enumerate(records)
    ]
    return np.array([numbers.setdefault(key, row) for row, key in enumerate(keys)], dtype=np.int64)


def _answers(records: list[Record], question: str, multi_label: bool) -> Answers:
    given = [_commonest(record, question) for record in records]
    classes = sorted({label for labels in given for label in labels})
    index = {label: number for number, label in enumerate(classes)}
    if not multi_label:
        y = [index[labels[0]] if labels else UNLABELED for labels in given]
        return Answers(classes, np.array(y, dtype=np.int64))
    indicator = np.zeros((len(given), len(classes)), dtype=np.int8)
    for row, labels in enumerate(given):
        indicator[row, [index[label] for label in labels]] = 1
    return Answers(classes, np.zeros(len(given), dtype=np.int64), indicator)


def _commonest(record: Record, question: str) -> tuple[str, ...]:
    votes = (vote.labels for vote in record.votes if vote.question == question)
    tally = Counter(labels for labels in votes if labels is not None)
    return tally.most_common(1)[0][0] if tally else ()
