"""Files named on the command line, on their way into a new project or an existing one."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from labelog.client.cli.progress import progress_bar
from labelog.errors import LabelogError
from labelog.server.formats.inputs import source_name
from labelog.server.formats.reading import read_source
from labelog.server.handlers import owner
from labelog.server.protocol import is_url
from labelog.server.protocol.records import ReadOptions, Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.creating import Setup, create_project
from labelog.server.transfer.imported_rows import chunks
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan, QuestionPlan, read_questions
from labelog.store.events import SourceRead
from labelog.store.locking import ProjectBusyError
from labelog.store.reader import Reader
from labelog.store.writer import Writer


def question_plans(
    labels: str | None, labels_file: Path | None, questions: Path | None
) -> tuple[QuestionPlan, ...]:
    if sum(each is not None for each in (labels, labels_file, questions)) > 1:
        raise LabelogError("Give just one of --labels, --labels-file and --questions.")
    if questions is not None:
        return read_questions(questions)
    if labels_file is not None:
        lines = read_source(labels_file, ReadOptions(format="lines")).records
        pairs = ((line.text or "").partition("\t") for line in lines)
        return (QuestionPlan(labels={name.strip(): about.strip() for name, _, about in pairs}),)
    names = [name.strip() for name in (labels or "").split(",") if name.strip()]
    return (QuestionPlan(labels=names),) if names else ()


def create(
    project: Path, files: Sequence[str], options: ReadOptions, plan: ImportPlan, setup: Setup
) -> ImportSummary:
    if len(plan.questions) > 1 or any(each.name != "label" for each in plan.questions):
        options = _with_question_columns(files[0], options, [x.name for x in plan.questions])
    with progress_bar("Importing") as progress:
        sources = _sources(files, options, progress)
        return create_project(
            project, sources, _remembering(plan, options), setup, owner.owner_name()
        )


def add(target: str, files: Sequence[str], options: ReadOptions, plan: ImportPlan) -> ImportSummary:
    """Through the project's server, if it has one."""
    plan = _remembering(plan, options)
    with progress_bar("Importing") as progress:
        sources = _sources(files, options, progress)
        if not is_url(target):
            try:
                with Writer(target) as writer:
                    return import_sources(writer, owner.owner_name(), sources, plan)
            except ProjectBusyError:
                pass
        return _upload(target, sources, plan)


def earlier_readings(project: Path, files: Sequence[str]) -> list[SourceRead | None]:
    """The last import of a file of each name."""
    with Reader(project) as reader:
        last = {source.name: source for source in reader.state().sources}
    return [
        last.get(source_name(Path(x))) or last.get(source_name(Path(x).resolve())) for x in files
    ]


def as_before(
    earlier: SourceRead | None, options: ReadOptions, ignore_labels: bool | None
) -> tuple[ReadOptions, bool]:
    """A file is read as it was last time, but for the flags that are given now."""
    before = {k: v for k, v in (earlier.options if earlier else {}).items() if k in vars(options)}
    if ignore_labels is None:
        ignore_labels = bool(earlier and earlier.options.get("ignore_labels"))
    return ReadOptions(**before | _given(options)), ignore_labels


def recorded_options(options: ReadOptions, ignore_labels: bool) -> dict[str, Any]:
    return _given(options) | ({"ignore_labels": True} if ignore_labels else {})


def _given(options: ReadOptions) -> dict[str, Any]:
    defaults = asdict(ReadOptions())
    return {name: value for name, value in asdict(options).items() if value != defaults[name]}


def _remembering(plan: ImportPlan, options: ReadOptions) -> ImportPlan:
    return replace(plan, options=recorded_options(options, plan.ignore_labels))


def _with_question_columns(file: str, options: ReadOptions, names: list[str]) -> ReadOptions:
    """A column that is named like a question holds its answers."""
    if options.label_columns or file == "-":
        return options
    layout = read_source(file, options).layout
    columns = tuple(name for name in names if name in (*layout.columns, *layout.questions))
    return replace(options, label_columns=columns)


def _sources(
    files: Sequence[str], options: ReadOptions, progress: Callable[[float, float], None]
) -> Iterator[Source]:
    return (read_source(file, options, progress) for file in files)


def _upload(target: str, sources: Iterator[Source], plan: ImportPlan) -> ImportSummary:
    from labelog.client.cli.local_server import sender
    from labelog.server.protocol import requests

    upload, layouts, parts = secrets.token_hex(8), [], count()
    with sender(target) as send:
        for number, (layout, records) in enumerate(sources):
            layouts.append(layout)
            for chunk in chunks(records, rows=2000, size=4 * 2**20):
                send(requests.Upload(upload, next(parts), number, tuple(chunk)))
        switches = (plan.ignore_labels, plan.random_sample, plan.dry_run, plan.options)
        return send(requests.Import(upload, next(parts), tuple(layouts), *switches))
