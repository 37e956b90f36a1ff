"""What an experiment runs on: a project's answers. A labeled file is imported into one first."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from labelog.errors import LabelogError
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.takeaway import FinalModels
from labelog.server.formats.reading import read_source
from labelog.server.learning import encoders
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Flags
from labelog.server.protocol.records import Progress, ReadOptions, Source
from labelog.server.transfer.creating import Setup, create_project
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan
from labelog.store import events
from labelog.store.answers import NONE
from labelog.store.batches import answers_added
from labelog.store.reader import Reader, is_project
from labelog.store.writer import Writer

_ACTOR = "experiment"


class KnownAnswers(NamedTuple):
    """The datasets read their rows from the project, so only while it is open."""

    datasets: dict[str, Dataset]
    draws: Draws
    test: Flags | None
    """The rows that came from a test file, if there is one."""
    notes: list[str]


@contextmanager
def known_answers(
    path: Path,
    test: Path | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 - frozen
    encoder: str | None = None,
    mask: str | None = None,
    progress: Progress | None = None,
) -> Iterator[KnownAnswers]:
    if is_project(path):
        if test or encoder or mask or options != ReadOptions():
            raise LabelogError("A project has its own items and encoder: drop the file options.")
        with Reader(path) as reader:
            known = _read(reader, progress, f"{path} has no answers yet: label some items first.")
            yield known._replace(notes=[*filter(None, [reader.parted()]), *known.notes])
        return
    with TemporaryDirectory() as folder:
        project, source = Path(folder, "experiment.labelog"), read_source(path, options)
        setup = Setup(encoder=encoder, mask=mask)
        size = create_project(project, iter([source]), ImportPlan(), setup, _ACTOR).added
        with Writer(project) as writer:
            if test is not None:
                plan = ImportPlan(find_duplicates=False)
                import_sources(writer, _ACTOR, [_with_own_ids(read_source(test, options))], plan)
            notes = [note for note in source.layout.notes if "--empty-is-none" not in note]
            notes += _answer_blanks(writer) + _fall_back_on_words(writer, encoder, progress)
            unlabeled = f"{path} has no labeled items: name its answers with --label-column."
            known = _read(writer, progress, unlabeled)
            from_test_file = np.arange(writer.live.size) >= size if test else None
            yield known._replace(test=from_test_file, notes=notes + known.notes)


def _read(reader: Reader, progress: Progress | None, if_unlabeled: str) -> KnownAnswers:
    whole = FinalModels(reader, reader.state(), progress)
    answered = [each for each in whole.state.questions if any(each.label_counts())]
    if not answered:
        raise LabelogError(if_unlabeled)
    datasets = {each.asked.name: whole.dataset(each, fold_under=None) for each in answered}
    return KnownAnswers(datasets, whole.draws, None, whole.notes)


def _with_own_ids(source: Source) -> Source:
    """So that no test row is taken for one of the training file's, by its id or by its text."""
    numbered = enumerate(source.records)
    records = (x._replace(id=f"test/{x.id}" if x.id else f"test#{n}") for n, x in numbered)
    return Source(source.layout, records)


def _answer_blanks(writer: Writer) -> list[str]:
    """A multi-label file that is labeled throughout leaves a cell empty where no label applies."""
    state, notes = writer.live, []
    for question in state.questions:
        blank = (question.answers.latest == NONE) & (state.original == np.arange(state.size))
        if question.asked.multi_label and blank.any():
            nothing = dict.fromkeys(np.flatnonzero(blank).tolist(), ())
            writer.append(_ACTOR, answers_added(question.asked.question, "import", nothing))
            notes = ['Empty label cells count as the answer "none of these".']
    return notes


def _fall_back_on_words(writer: Writer, named: str | None, progress: Progress | None) -> list[str]:
    """Only where the encoder that cannot be had is a text's default."""
    try:
        if spec := writer.live.features.spec:
            encoders.load_encoder(spec, progress)
    except LabelogError as error:
        if named is not None or writer.live.project.kind != "text":
            raise
        writer.append(_ACTOR, events.EncoderChanged(None))
        return [f"{error} This run uses word features alone."]
    return []
