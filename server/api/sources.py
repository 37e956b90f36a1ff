"""Files named on the command line, on their way into a new project or an existing one."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from labelog.errors import LabelogError
from labelog.server.api.hosting import Send
from labelog.server.formats.inputs import source_name
from labelog.server.formats.reading import read_source
from labelog.server.handlers.owner import owner_name
from labelog.server.protocol import is_url, requests
from labelog.server.protocol.records import Progress, ReadOptions, Source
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
    project: Path,
    files: Sequence[str],
    options: ReadOptions,
    progress: Progress,
    *,
    labels: str | None = None,
    labels_file: Path | None = None,
    questions: Path | None = None,
    ignore_labels: bool = False,
    random_sample: bool = False,
    dry_run: bool = False,
    **setup: Any,
) -> ImportSummary:
    plans = question_plans(labels, labels_file, questions)
    if len(plans) > 1 or any(each.name != "label" for each in plans):
        options = _with_question_columns(files[0], options, [x.name for x in plans])
    plan = ImportPlan(ignore_labels, random_sample, dry_run, plans, _kept(options, ignore_labels))
    sources = (read_source(file, options, progress) for file in files)
    return create_project(project, sources, plan, Setup(**setup), owner_name())


def add(
    target: str,
    files: Sequence[str],
    progress: Progress,
    sender: Callable[[str], AbstractContextManager[Send]],
    *,
    options: ReadOptions,
    ignore_labels: bool | None,
    random_sample: bool,
    dry_run: bool,
) -> ImportSummary:
    """Through the project's server, if it has one."""
    earlier = [None] if is_url(target) else _earlier_readings(Path(target), files)
    ways = [_as_before(each, options, ignore_labels) for each in earlier]
    if ways.count(ways[0]) < len(ways):
        raise LabelogError("Those files need different options: add them one at a time.")
    options, ignore_labels = ways[0]
    plan = ImportPlan(ignore_labels, random_sample, dry_run, options=_kept(options, ignore_labels))
    sources = (read_source(file, options, progress) for file in files)
    if not is_url(target):
        with suppress(ProjectBusyError), Writer(target) as writer:
            return import_sources(writer, owner_name(), sources, plan)
    with sender(target) as send:
        return _upload(send, sources, plan)


def changes(
    project: Path, file: str, options: ReadOptions, ignore_labels: bool | None
) -> tuple[list[str], bool]:
    """How a file and its flags differ from what the project read, and whether only it does."""
    (earlier,) = _earlier_readings(project, [file])
    if not earlier:
        return [f"{project.name} exists, and was not made from {file}."], False
    options, ignore_labels = _as_before(earlier, options, ignore_labels)
    before, now = earlier.options, _kept(options, ignore_labels)
    lines = [
        f"The option --{name.replace('_', '-').replace('columns', 'column')} was "
        f"{_setting(before.get(name))}, and is now {_setting(now.get(name))}."
        for name in {**before, **now}
        if before.get(name) != now.get(name)
    ]
    if earlier.sha256 != read_source(file, options).layout.sha256:
        lines.append(f"{file} has changed since {project.name} read it.")
    return lines, before == now


def _setting(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "not given" if value is None else "given" if value is True else str(value)


def _earlier_readings(project: Path, files: Sequence[str]) -> list[SourceRead | None]:
    """The last import of a file of each name."""
    with Reader(project) as reader:
        last = {source.name: source for source in reader.state().sources}
    return [
        last.get(source_name(Path(x))) or last.get(source_name(Path(x).resolve())) for x in files
    ]


def _as_before(
    earlier: SourceRead | None, options: ReadOptions, ignore_labels: bool | None
) -> tuple[ReadOptions, bool]:
    """A file is read as it was last time, but for the flags that are given now."""
    before = {k: v for k, v in (earlier.options if earlier else {}).items() if k in vars(options)}
    if ignore_labels is None:
        ignore_labels = bool(earlier and earlier.options.get("ignore_labels"))
    return ReadOptions(**before | _given(options)), ignore_labels


def _kept(options: ReadOptions, ignore_labels: bool) -> dict[str, Any]:
    return _given(options) | ({"ignore_labels": True} if ignore_labels else {})


def _given(options: ReadOptions) -> dict[str, Any]:
    defaults = asdict(ReadOptions())
    return {name: value for name, value in asdict(options).items() if value != defaults[name]}


def _with_question_columns(file: str, options: ReadOptions, names: list[str]) -> ReadOptions:
    """A column that is named like a question holds its answers."""
    if options.label_columns or file == "-":
        return options
    layout = read_source(file, options).layout
    columns = tuple(name for name in names if name in (*layout.columns, *layout.questions))
    return replace(options, label_columns=columns)


def _upload(send: Send, sources: Iterator[Source], plan: ImportPlan) -> ImportSummary:
    upload, layouts, parts = secrets.token_hex(8), [], count()
    for number, (layout, records) in enumerate(sources):
        layouts.append(layout)
        for chunk in chunks(records, rows=2000, size=4 * 2**20):
            send(requests.Upload(upload, next(parts), number, tuple(chunk)))
    switches = (plan.ignore_labels, plan.random_sample, plan.dry_run, plan.options)
    return send(requests.Import(upload, next(parts), tuple(layouts), *switches))
