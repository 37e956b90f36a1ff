"""Items in and answers out, through a running server."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgpack
from pydantic import TypeAdapter

from labelog.errors import LabelogError
from labelog.server.handlers.owner import project_secret
from labelog.server.handlers.routing import quick, slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.records import ReadOptions, Record, Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan
from labelog.server.transfer.read_again import usual_options
from labelog.store.reader import Reader


@quick
def reading(call: Call, request: requests.GetReading) -> dict[str, Any]:
    return usual_options(call.state, request.name, request.place)


@slow
def upload(call: Call, request: requests.Upload) -> None:
    _part(call, request.upload, request.part).write_bytes(request.data)


@slow
def finish_import(call: Call, request: requests.Import) -> ImportSummary:
    stream = _uploaded(call, request)
    sources = (Source(layout, iter(stream.__next__, None)) for layout in request.layouts)
    switches = (request.ignore_labels, request.random_sample, request.dry_run)
    plan = ImportPlan(*switches, options=request.options, as_new=request.as_new)
    return _import(call, sources, plan)


@slow
def add_texts(call: Call, request: requests.AddTexts) -> ImportSummary:
    from labelog.server.formats.reading import read_source

    if call.state.project.kind != "text":
        raise LabelogError("This project holds no texts: add a file with `labelog add`.")
    with TemporaryDirectory(dir=call.service.spool.name) as folder:
        # By way of a file, so that the texts meet the same rules as any others.
        path = Path(folder, "request.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in request.texts))
        source = read_source(path, ReadOptions())
        # The digest of a few texts would confirm a guess at one that was since redacted.
        source.layout.sha256 = secrets.token_hex(32)
        with closing(source.records):  # type: ignore[type-var]
            return _import(call, [source], ImportPlan(as_new=True))


def _import(call: Call, sources: Iterable[Source], plan: ImportPlan) -> ImportSummary:
    plan = replace(plan, secret=project_secret(call.state.project.uid))
    with call.service.importing:
        return import_sources(call.writer, call.actor, sources, plan, key=call.key)


@slow
def export(call: Call, request: requests.Export) -> bytes:
    from labelog.server.transfer.exporting import ExportPlan, export_project

    path = Path(call.service.spool.name, secrets.token_hex(8))
    with Reader(call.writer.path) as reader:
        plan = ExportPlan(request.format, request.iteration, request.all, fill=request.fill)
        export_project(reader, path, plan)
    try:
        return path.read_bytes()
    finally:
        path.unlink()


def _part(call: Call, upload: str, number: int) -> Path:
    name = hashlib.sha256(repr((call.actor, upload, number)).encode()).hexdigest()
    return Path(call.service.spool.name, name)


def _uploaded(call: Call, request: requests.Import) -> Iterator[Record | None]:
    """Each source's records, and then a None. To read past the last is an error."""
    unpacker, checked = msgpack.Unpacker(), TypeAdapter[Record | None](Record | None)
    for number in range(request.parts):
        path = _part(call, request.upload, number)
        if not path.exists():
            raise LabelogError("The server restarted during the import: run it again.")
        try:
            unpacker.feed(path.read_bytes())
            path.unlink()
            yield from map(checked.validate_python, unpacker)
        except (ValueError, TypeError, msgpack.UnpackException):
            break
    raise LabelogError("The upload is damaged or cut short: send it with `labelog add`.")
