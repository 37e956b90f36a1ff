"""How labels, lists and conversations sit in a cell."""

import ast
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from labelog.server.formats.sheets import Cells, is_dense, plain, string


def parsed(cell: Any) -> Any:
    """A list or an object, also where it was written into the cell as JSON or by pandas."""
    if isinstance(cell, str) and cell.startswith(("[", '{"', "{'")) and not is_dense(cell):
        is_python = cell.startswith(("[{'", "{'")) and len(cell) < 20_000
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return plain(ast.literal_eval(cell) if is_python else json.loads(cell))
    return cell


def as_list(cell: Any) -> list[Any] | None:
    return cell if isinstance(cell := parsed(cell), list) else None


def split_labels(cell: Any, separator: str) -> list[Any]:
    """Strings, and as they are the parts that can be no label, such as spans."""
    if isinstance(cell, str) and cell.startswith("['") and cell.endswith("']"):
        return cell[2:-2].split("', '")  # As pandas writes a list.
    if isinstance(cell := parsed(cell), dict):
        if all(value in (0, 1) for value in cell.values()):
            return [label for label, value in cell.items() if value]
        if cell.keys() in ({"choices"}, {"taxonomy"}):  # Label Studio's.
            return split_labels(next(iter(cell.values())), "")
        return [cell["name"] if "name" in cell and "start" not in cell else cell]
    if isinstance(cell, list):
        return [label for part in cell for label in _listed(part)]
    return string(cell).split(separator) if separator else [string(cell)]


def _listed(part: Any) -> list[Any]:
    if isinstance(part, list):
        return ["/".join(part) if all(isinstance(step, str) for step in part) else part]
    return split_labels(part, "") if isinstance(part, dict) else [string(part)]


def join_labels(labels: Sequence[str]) -> str:
    """Joined with bars, or as a JSON list where bars would not read back the same.

    So "none of these" is `[]`, and an empty cell always means "not answered".
    """
    joined = "|".join(labels)
    if split_labels(joined, "|") == list(labels):
        return joined
    return json.dumps(list(labels), ensure_ascii=False)


def readable(cell: Any) -> str | None:
    """A cell as a person would read it: a chat has a line for each turn. None if it is no text."""
    if not isinstance(cell, list | dict):
        return string(cell)
    if isinstance(cell, list) and all(isinstance(turn, str) for turn in cell):
        return "\n".join(cell) if not cell or " " in "".join(cell) else None
    lines = []
    for turn in cell:
        found = turn if isinstance(turn, dict) else {}
        speaker = next(
            (found[x] for x in ("role", "from", "speaker", "author") if x in found), None
        )
        said = next((found[x] for x in ("content", "value", "text", "message") if x in found), None)
        if isinstance(said, list):  # Parts, of which some are pictures.
            said = " ".join(string(x.get("text") if isinstance(x, dict) else x) for x in said)
        if not isinstance(speaker, str) or isinstance(said, dict):
            return None
        lines += [f"{speaker}: {said}"] if said else []
    return "\n".join(lines) if lines or not cell else None


def nested(cells: Cells, depth: int = 3) -> Iterator[tuple[str, Any]]:
    """The values inside a row's objects, each with its path, such as `inputs.title`."""
    for name, cell in cells.items():
        if isinstance(cell, dict) and depth and len(cell) < 200:
            for path, value in (*cell.items(), *nested(cell, depth - 1)):
                yield f"{name}.{path}", value
