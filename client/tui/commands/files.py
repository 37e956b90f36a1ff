"""Saving what the server sends as a file on this machine."""

import os
import re
from pathlib import Path

from labelog.client.tui.commands.command import Topic, whole_number
from labelog.client.tui.link import in_thread
from labelog.client.tui.session import Session
from labelog.drafts import PRIVATE, drafting
from labelog.errors import LabelogError
from labelog.server.protocol import catalog, requests
from labelog.server.protocol.replies import Overview
from labelog.wording import counted

TOPIC = Topic()


@TOPIC.command("/export [FILE] [OPTIONS]", requests.Export)
async def export(session: Session, name: str = "", options: str = "") -> None:
    """Save the answers. Options: all, fill, a format, an iteration."""
    path = _new_file(name) if name else _free_name(session, "labeled.jsonl")
    format, iteration, everything = catalog.SUFFIXES.get(path.suffix.lower()), None, False
    fill = None
    known = ", ".join(catalog.WRITERS)
    for option in options.split():
        if option == "all":
            everything = True
        elif found := re.fullmatch(r"fill(?:=(0?\.[0-9]+|[01]))?", option):
            fill = float(found[1] or 0)
        elif option.isdecimal():
            iteration = whole_number(option, "The iteration")
        elif (format := catalog.canonical(option)) not in catalog.WRITERS:
            raise LabelogError(f"{option!r} is not all, fill, an iteration or a format: {known}.")
    if format not in catalog.WRITERS:
        raise LabelogError(f"End the file's name in .csv or .jsonl, or add a format: {known}.")
    request = requests.Export(format, iteration, everything, fill)
    caveats = "" if iteration else _left_out(session.overview, request)
    session.in_background("exporting", _download(session, request, path, caveats))


def _left_out(overview: Overview, request: requests.Export) -> str:
    words = ""
    if disputed := overview.progress.disputed:
        words += f". It has no answer for {counted(disputed, 'disputed item')}"
    if overview.goal and not overview.goal.met and request.fill is None:
        words += ". The goal is not met yet, so it has none of the model's labels"
    return words and f"{words}."


@TOPIC.command("/train [FILE]", requests.Train)
async def train(session: Session, name: str = "") -> None:
    """Save a model that works without the project."""
    path = _new_file(name) if name else _free_name(session, "trained.model")
    session.in_background("training", _download(session, requests.Train(), path))


@TOPIC.command("/report [FILE]", requests.GetReport)
async def report(session: Session, name: str = "") -> None:
    """Save a report as a web page."""
    path = _new_file(name) if name else _free_name(session, "report.html")
    session.in_background("writing the report", _download(session, requests.GetReport(), path))


async def _download(
    session: Session, request: requests.Request[bytes], path: Path, caveats: str = ""
) -> str:
    content = await session.send(request)
    await in_thread(lambda: save_new(path, content, session.overview.file_mode))
    return f"Saved {path}{caveats}"


def _new_file(name: str) -> Path:
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (pathlib's raises on `~x`)
    if os.path.lexists(path):
        raise LabelogError(f"{path} already exists: choose another name.")
    return path


def _free_name(session: Session, ending: str) -> Path:
    stem = Path(session.overview.project).stem
    path, number = Path(f"{stem}-{ending}"), 1
    while os.path.lexists(path):
        number += 1
        path = Path(f"{stem}-{number}-{ending}")
    return path.absolute()


def save_new(path: Path, content: bytes, mode: int) -> None:
    """The file appears whole, never in place of another, and no more open than `mode`."""
    try:
        with drafting(path, overwrite=False, mode=mode | PRIVATE) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise LabelogError(
            f"{path} can't be written ({error.strerror}): choose another."
        ) from error
