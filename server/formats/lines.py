"""A text on each line: plain, or with fastText's `__label__` words."""

import re

from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, single_question
from labelog.server.formats.sheets import Rows, Sheet
from labelog.server.protocol.records import Layout, ReadOptions

PREFIX = "__label__"
_LABEL = re.compile(rf"(?:^|(?<=\s)){PREFIX}(\S+)\s*")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    rows: Rows = (
        (number, {"text": line.strip()})
        for number, line in enumerate(source.lines(), 1)
        if not line.isspace()
    )
    if layout.format == "lines":
        return Sheet(rows, ["text"])
    labeled: Rows = (
        (
            number,
            {"text": _LABEL.sub("", row["text"]).strip(), "label": _LABEL.findall(row["text"])},
        )
        for number, row in rows
    )
    return Sheet(labeled, ["text", "label"], typed=True)


def write(export: Export) -> None:
    with export.text() as file:
        for text, labels in single_question(export):
            words = [PREFIX + "_".join(label.split()) for label in labels]
            if any(len(label.split()) > 1 for label in labels):
                export.note("Spaces in labels became underscores.")
            if _LABEL.search(text):
                export.note(f"In texts, {PREFIX} lost an underscore, so as not to be a label.")
            file.write(" ".join([*words, _LABEL.sub(lambda word: word[0][1:], text)]) + "\n")
