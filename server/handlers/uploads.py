"""Items in and answers out, through a running server."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import msgpack

from labelog.errors import LabelogError
from labelog.server.handlers.routing import slow
from labelog.server.handlers.service import Call
from labelog.server.protocol import requests
from labelog.server.protocol.records import ReadOptions, Record, Source, Vote
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan
from labelog.store.reader import Reader


@slow
def upload(call: Call, request: requests.Upload) -> None:
    packed = msgpack.packb((request.source, request.records))
    _part(call, request.upload, request.part).write_bytes(packed)


@slow
def finish_import(call: Call, request: requests.Import) -> ImportSummary:
    def parts() -> Iterator[tuple[int, tuple[Record, ...]]]:
        for number in range(request.parts):
            path = _part(call, request.upload, number)
            if not path.exists():
                raise LabelogError("The server restarted during the import: run it again.")
            source, records = msgpack.unpackb(path.read_bytes(), use_list=False)
            path.unlink()
            if not 0 <= source < len(request.layouts):
                raise LabelogError("A part names a source that has no layout: send one for each.")
            yield source, records

    sources = (
        Source(request.layouts[source], (_record(x) for _, records in group for x in records))
        for source, group in groupby(parts(), key=lambda part: part[0])
    )
    plan = ImportPlan(
        request.ignore_labels, request.random_sample, request.dry_run, options=request.options
    )
    with call.service.importing:
        return import_sources(call.writer, call.actor, sources, plan, key=call.key)


@slow
def add_texts(call: Call, request: requests.AddTexts) -> ImportSummary:
    from labelog.server.formats.reading import read_source

    if call.state.project.kind != "text":
        raise LabelogError("This project holds no texts: add a file with `labelog add`.")
    with call.service.importing:
        # By way of a file, so that the texts meet the same rules as any others.
        path = Path(call.service.spool.name, "request.jsonl")
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in request.texts))
        source = read_source(path, ReadOptions())
        # The digest of a few texts would confirm a guess at one that was since redacted.
        source.layout.sha256 = secrets.token_hex(32)
        return import_sources(call.writer, call.actor, [source], ImportPlan(), key=call.key)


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


def _record(plain: tuple[object, ...]) -> Record:
    record = Record._make(plain)
    return record._replace(votes=tuple(map(Vote._make, record.votes)))
