"""The flags that settle how a file is read, for every command that reads one."""

import re
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from labelog.server.protocol.catalog import READERS
from labelog.server.protocol.records import ReadOptions


def _shape(_context: Any, _parameter: Any, value: str | None) -> tuple[int, ...] | None:
    if value is None:
        return None
    if not re.fullmatch(r"[1-9]\d*[x,][1-9]\d*([x,][134])?", value):
        raise click.BadParameter("write it as HEIGHTxWIDTH, or as HEIGHTxWIDTHx3 for color.")
    return tuple(int(size) for size in re.split("[x,]", value))


def _delimiter(_context: Any, _parameter: Any, value: str | None) -> str | None:
    value = "\t" if value in ("tab", "\\t") else value
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character, or the word tab.")
    return value


def _decimal(_context: Any, _parameter: Any, value: str | None) -> str | None:
    return {"point": ".", "comma": ","}.get(value or "")


def _names(_context: Any, _parameter: Any, value: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in value.split(",")) if value else ()


def _column(flag: str, help: str, *name: str, **settings: Any) -> Callable[[Any], Any]:
    return click.option(flag, *name, metavar="NAME", help=help, **settings)


_OPTIONS = [
    _column(
        "--text-column",
        "The column to label, by name, number or JSON path; repeat it for several.",
        multiple=True,
        callback=lambda _context, _parameter, names: names[0] if len(names) == 1 else names or None,
    ),
    _column("--show-column", "A column to show on the card.", "show_columns", multiple=True),
    _column("--id-column", "The column of ids.  [default: id]"),
    click.option(
        "--label-column",
        "label_columns",
        metavar="NAME",
        multiple=True,
        help="A column of answers; repeat it for several questions.  [default: label]",
    ),
    click.option(
        "--one-hot", metavar="A,B,C", callback=_names, help="Columns of 0 and 1 that are labels."
    ),
    click.option("--unlabeled", metavar="VALUE", help="A label that means not answered."),
    _column(
        "--suggestion-column",
        "A column of an outside model's labels; repeat it for several models.",
        "suggestion_columns",
        multiple=True,
    ),
    _column(
        "--confidence-column",
        "How sure that model was, from 0 to 1; one for each --suggestion-column.",
        "confidence_columns",
        multiple=True,
    ),
    _column("--annotator-column", "The column that says who answered."),
    _column("--dialogue-column", "The column that groups turns into dialogues."),
    click.option(
        "--multi-label",
        metavar="QUESTION",
        multiple=True,
        help="A question that takes several labels; the usual question is named label.",
    ),
    click.option(
        "--label-separator", default="|", metavar="TEXT", help="What joins labels.  [default: |]"
    ),
    click.option("--empty-is-none", is_flag=True, help="An empty label cell means none of these."),
    click.option("--split-sentences", is_flag=True, help="Make an item of each sentence."),
    click.option("--kind", type=click.Choice(["text", "table", "image"]), help="What items are."),
    click.option("--image-shape", metavar="HxW", callback=_shape, help="Read rows as pixels."),
    click.option("--format", metavar="NAME", help=f"One of {', '.join(READERS)}."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8, cp1251 or shift_jis."),
    click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="What separates cells."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option(
        "--decimal", type=click.Choice(["point", "comma"]), callback=_decimal, help="In numbers."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
]


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags, and passes them to the command as `options: ReadOptions`."""

    @wraps(command)
    def with_options(*arguments: Any, **given: Any) -> Any:
        names = given.keys() & {flag.name for flag in fields(ReadOptions)}
        options = ReadOptions(**{name: given.pop(name) for name in names})
        return command(*arguments, options=options, **given)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options
