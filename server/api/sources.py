"""Files named on the command line, on their way into a new project or an existing one."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import asdict, replace
from functools import partial, reduce
from itertools import chain
from operator import and_
from pathlib import Path
from typing import Any

import msgpack

from labelog.drafts import PRIVATE
from labelog.errors import LabelogError
from labelog.server.api import places
from labelog.server.api.hosting import Send
from labelog.server.formats.inputs import source_name
from labelog.server.formats.reading import read_source
from labelog.server.handlers.owner import owner_name, project_secret
from labelog.server.protocol import is_url, requests
from labelog.server.protocol.records import Layout, Progress, ReadOptions, Record, Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.creating import Setup, create_project
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan, QuestionPlan, read_questions
from labelog.server.transfer.read_again import last_reading, usual_options
from labelog.store.locking import ProjectBusyError
from labelog.store.reader import Reader
from labelog.store.writer import Writer

_PART_BYTES = 2**19
"""nginx takes bodies of up to 1 MB by default."""
_HINTS = ("label_names", "known_text", "known_aside")
"""Options that come from the project, and are no flags to keep."""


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
    options = _for_questions(files[0], options, plans)
    plan = ImportPlan(ignore_labels, random_sample, dry_run, plans, _kept(options, ignore_labels))
    sources = (_read(file, options, progress) for file in files)
    # Nobody may read the project who could not read its files.
    modes = (Path(file).stat().st_mode for file in files if places.place(file))
    setup["permissions"] = reduce(and_, modes, 0o666) | PRIVATE
    return create_project(project, sources, plan, Setup(**setup), owner_name())


def first_item(
    file: str, options: ReadOptions, plans: Sequence[QuestionPlan]
) -> tuple[Layout, Record | None]:
    layout, records = read_source(file, _for_questions(file, options, plans))
    with closing(records):  # type: ignore[type-var]
        return layout, next(records, None)


def add(
    target: str,
    files: Sequence[str],
    progress: Progress,
    sender: Callable[[str], AbstractContextManager[Send]],
    *,
    options: ReadOptions,
    ignore_labels: bool | None,
    **switches: Any,
) -> ImportSummary:
    """Through the project's server, if it has one."""

    def prepared(
        usual: Callable[[str, str], dict[str, Any]],
    ) -> tuple[Iterator[Source], ImportPlan]:
        ways = [_as_before(usual(*_identity(file)), options, ignore_labels) for file in files]
        kept = _kept(*ways[0])
        if any(_kept(*way) != kept for way in ways):
            raise LabelogError("Those files need different options: add them one at a time.")
        sources = (_read(file, way[0], progress) for file, way in zip(files, ways, strict=True))
        return sources, ImportPlan(ways[0][1], options=kept, **switches)

    if not is_url(target):
        with suppress(ProjectBusyError), Writer(target) as writer:
            sources, plan = prepared(partial(usual_options, writer.live))
            if writer.live.redacted:
                plan = replace(plan, secret=project_secret(writer.live.project.uid))
            return import_sources(writer, owner_name(), sources, plan)
    with sender(target) as send:
        return _upload(send, *prepared(lambda *identity: send(requests.GetReading(*identity))))


def changes(
    project: Path, file: str, options: ReadOptions, ignore_labels: bool | None
) -> tuple[list[str], bool]:
    """How a file and its flags differ from what the project read, and whether only it does."""
    with Reader(project) as reader:
        state = reader.state()
    if not (earlier := last_reading(state, *_identity(file))):
        return [f"{project.name} exists, and was not made from {file}."], False
    usual = usual_options(state, *_identity(file))
    way = _as_before(usual, options, ignore_labels)
    before, now = _kept(*_as_before(usual, ReadOptions(), None)), _kept(*way)
    lines = [
        f"The option --{name.replace('_', '-').replace('columns', 'column')} was "
        f"{_setting(before.get(name))}, and is now {_setting(now.get(name))}."
        for name in {**before, **now}
        if before.get(name) != now.get(name)
    ]
    if earlier.sha256 != read_source(file, way[0]).layout.sha256:
        lines.append(f"{file} has changed since {project.name} read it.")
    return lines, before == now


def _setting(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "not given" if value is None else "given" if value is True else str(value)


def _identity(file: str) -> tuple[str, str]:
    path = Path(file)
    return source_name(path.resolve() if path.is_dir() else path), places.place(file)


def _read(file: str, options: ReadOptions, progress: Progress) -> Source:
    source = read_source(file, options, progress)
    source.layout.place = places.place(file)
    source.layout.exported_at = places.exported_at(source.layout.place)
    return source


def _as_before(
    usual: dict[str, Any], options: ReadOptions, ignore_labels: bool | None
) -> tuple[ReadOptions, bool]:
    """A file is read as it was last time, but for the flags that are given now."""
    before: dict[str, Any] = {
        k: tuple(x) if isinstance(x, list) else x for k, x in usual.items() if k in vars(options)
    }
    if ignore_labels is None:
        ignore_labels = bool(usual.get("ignore_labels"))
    return ReadOptions(**before | _kept(options, False)), ignore_labels


def _kept(options: ReadOptions, ignore_labels: bool) -> dict[str, Any]:
    """The flags that were given."""
    defaults = asdict(ReadOptions())
    given = {k: x for k, x in asdict(options).items() if x != defaults[k] and k not in _HINTS}
    return given | ({"ignore_labels": True} if ignore_labels else {})


def _for_questions(file: str, options: ReadOptions, plans: Sequence[QuestionPlan]) -> ReadOptions:
    """A column that is named like a question holds its answers."""
    options = replace(options, label_names=tuple(plans[0].labels) if plans else ())
    names = [each.name for each in plans]
    if options.label_columns or file == "-" or names in ([], ["label"]):
        return options
    layout = read_source(file, options).layout
    columns = tuple(name for name in names if name in (*layout.columns, *layout.questions))
    return replace(options, label_columns=columns)


def _upload(send: Send, sources: Iterator[Source], plan: ImportPlan) -> ImportSummary:
    upload, layouts, parts = secrets.token_hex(8), [], 0
    pack, waiting = msgpack.Packer().pack, bytearray()
    for layout, records in sources:
        layouts.append(layout)
        for record in chain(records, [None]):
            waiting += pack(record)
            while len(waiting) >= (_PART_BYTES if record else 1):
                send(requests.Upload(upload, parts, bytes(waiting[:_PART_BYTES])))
                del waiting[:_PART_BYTES]
                parts += 1
    switches = (plan.ignore_labels, plan.random_sample, plan.dry_run, plan.options, plan.as_new)
    return send(requests.Import(upload, parts, tuple(layouts), *switches))
