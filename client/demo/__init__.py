"""The data that `labelog demo` opens."""

import csv
from importlib.resources import files
from pathlib import Path

from labelog.server.protocol.records import ReadOptions

NAMES = ("messages", "digits")
_Table = tuple[list[str], list[list[object]], list[str]]


def write_demo(name: str, folder: Path) -> tuple[Path, ReadOptions, list[str]]:
    """Writes a demo's items without their answers; gives the file, its options and the labels."""
    header, rows, labels = {"messages": _messages, "digits": _digits}[name]()
    path = folder / f"{name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path, ReadOptions(image_shape=(8, 8) if name == "digits" else None), labels


def _messages() -> _Table:
    lines = (files(__package__) / "messages.csv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.DictReader(lines))
    return ["text"], [[row["text"]] for row in rows], sorted({row["label"] for row in rows})


def _digits() -> _Table:
    from sklearn.datasets import load_digits

    pixels = load_digits().data.astype(int).tolist()
    return [f"pixel{place}" for place in range(64)], pixels, [str(digit) for digit in range(10)]
