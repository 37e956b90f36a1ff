"""How labels and lists sit in a cell that can only hold a string."""

import json
from collections.abc import Sequence
from typing import Any

from labelog.server.formats.sheets import plain, string


def as_list(cell: Any) -> list[Any] | None:
    """A list, also where it was written into the cell as JSON."""
    if isinstance(cell, str) and cell.startswith("["):
        try:
            cell = plain(json.loads(cell))
        except (ValueError, RecursionError):
            return None
    return cell if isinstance(cell, list) else None


def split_labels(cell: Any, separator: str) -> list[str]:
    if isinstance(cell, str) and cell.startswith("['") and cell.endswith("']"):
        return cell[2:-2].split("', '")  # As pandas writes a list.
    if isinstance(cell, str) and cell.startswith('{"choices":'):
        cell = cell.removeprefix('{"choices":').removesuffix("}").strip()  # Label Studio's CSV.
    if (labels := as_list(cell)) is not None:
        return [string(label) for label in labels]
    return string(cell).split(separator) if separator else [string(cell)]


def join_labels(labels: Sequence[str]) -> str:
    """Joined with bars, or as a JSON list where bars would not read back the same.

    So "none of these" is `[]`, and an empty cell always means "not answered".
    """
    joined = "|".join(labels)
    if split_labels(joined, "|") == list(labels):
        return joined
    return json.dumps(list(labels), ensure_ascii=False)
