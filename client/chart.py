"""Line charts as lines of text, for the app and for the command line."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rich.text import Text

# By the cell's edges that the line touches: up, down, left, right.
_THIN = {"lr": "─", "ud": "│", "lu": "╯", "ld": "╮", "ur": "╰", "dr": "╭"}
STROKES = (
    _THIN,
    dict(zip(_THIN, "┄┆╯╮╰╭", strict=True)),
    dict(zip(_THIN, "━┃┛┓┗┏", strict=True)),
    dict(zip(_THIN, "═║╝╗╚╔", strict=True)),
    *(dict.fromkeys(_THIN, mark) for mark in "•×+∘"),
)
"""Each curve of a chart has its own, so that no color is needed to tell them apart."""
_STEPS = (0.025, 0.05, 0.1, 0.125, 0.2, 0.25, 0.5)

Cell = tuple[str, str]


@dataclass(frozen=True)
class Curve:
    """Scores from 0 to 1 over a rising count of labels. `low` and `high` give a dotted band."""

    x: Sequence[float]
    y: Sequence[float]
    name: str = ""
    style: str = ""
    low: Sequence[float] = ()
    high: Sequence[float] = ()
    whole: int = 0
    """For counts: the one that a score of 1 stands for on the axis."""


def draw(curves: Sequence[Curve], width: int, height: int, axis_style: str = "dim") -> list[Text]:
    """`height` lines of at most `width` cells, the x axis among them. The first curve is on top."""
    drawn = [(curve, STROKES[n % len(STROKES)]) for n, curve in enumerate(curves) if len(curve.x)]
    rows, columns = max(height - 1, 3), max(width - 5, 2)
    if not drawn:
        return []
    bottom, step = _scale([y for c, _ in drawn for y in (*c.y, *c.low, *c.high)], rows)
    end = max(curve.x[-1] for curve, _ in drawn)
    start = min(curve.x[0] for curve, _ in drawn)
    places = [start + (end - start) * column / (columns - 1) for column in range(columns)]
    grid: list[list[Cell]] = [[(" ", "")] * columns for _ in range(rows)]

    def levels(curve: Curve, values: Sequence[float]) -> dict[int, int]:
        return {
            column: min(max(round((_at(curve.x, values, x) - bottom) / step), 0), rows - 1)
            for column, x in enumerate(places)
            if len(values) and curve.x[0] - 1e-9 <= x <= curve.x[-1] + 1e-9
        }

    for curve, _ in drawn:
        highs = levels(curve, curve.high)
        for column, low in levels(curve, curve.low).items():
            for row in range(low, highs[column] + 1):
                grid[row][column] = ("·", axis_style)
    for curve, stroke in reversed(drawn):
        _trace(grid, levels(curve, curve.y), stroke, curve.style)
    lines = [
        Text.assemble(
            (_tick(bottom + row * step, row, curves[0].whole), axis_style), *_runs(grid[row])
        )
        for row in reversed(range(rows))
    ]
    first, last = f"{start:,.0f}", f"{end:,.0f}"
    between = columns - len(first) - len(last)
    axis = " " * 5 + first + ("labels" if between > 9 else "").center(between) + last
    return [*lines, Text.assemble((axis, axis_style))]


def legend(curves: Sequence[Curve]) -> Text:
    """Each curve's stroke and name, in the order given to `draw`."""
    return Text("   ").join(
        Text.assemble((STROKES[n % len(STROKES)]["lr"] * 3, curve.style), " ", curve.name)
        for n, curve in enumerate(curves)
    )


def _scale(values: Sequence[float], rows: int) -> tuple[float, float]:
    """The lowest row's value and the step between rows: round numbers that span the values."""
    for step in _STEPS:
        top = min(math.ceil(max(values) / step - 0.5) * step, 1.0)
        bottom = max(top - step * (rows - 1), 0.0)
        if bottom <= min(values) + step / 2:
            break
    return bottom, step


def _at(xs: Sequence[float], ys: Sequence[float], x: float) -> float:
    right = min(bisect_left(xs, x), len(xs) - 1)
    if right == 0 or xs[right] == xs[right - 1]:
        return ys[right]
    share = (x - xs[right - 1]) / (xs[right] - xs[right - 1])
    return ys[right - 1] + share * (ys[right] - ys[right - 1])


def _trace(
    grid: list[list[Cell]], levels: dict[int, int], stroke: dict[str, str], style: str
) -> None:
    for column, row in levels.items():
        before = levels.get(column - 1, row)
        for between in range(min(before, row) + 1, max(before, row)):
            grid[between][column] = (stroke["ud"], style)
        if before == row:
            grid[row][column] = (stroke["lr"], style)
        else:
            leaves, arrives = ("lu", "dr") if row > before else ("ld", "ur")
            grid[before][column] = (stroke[leaves], style)
            grid[row][column] = (stroke[arrives], style)


def _runs(cells: list[Cell]) -> list[Cell]:
    runs = groupby(cells, key=lambda cell: cell[1])
    return [("".join(mark for mark, _ in run), style) for style, run in runs]


def _tick(value: float, row: int, whole: int) -> str:
    figure = f"{value * whole:4.0f}" if whole else f"{value:4.2f}"
    return f"{figure}┤" if row % 2 == 0 and value < 1.001 else "    │"
