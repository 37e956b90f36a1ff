"""How commands write: data to standard output, messages to standard error, and text as text."""

import json
from collections.abc import Iterable
from typing import Any

import click

from labelog.wording import printable


def say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def show(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line, one_line=True))


def show_json(value: Any) -> None:
    click.echo(json.dumps(value, default=vars))


def show_table(rows: Iterable[Iterable[object]]) -> None:
    from rich.cells import cell_len

    cells = [[printable(str(cell), one_line=True) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        click.echo("  ".join(padded).rstrip())


def labels_text(labels: tuple[str, ...] | None) -> str:
    return "-" if labels is None else ", ".join(labels) or "none of these"
