"""A text on each line: plain, or with fastText's `__label__` words."""

import csv
import re

from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, single_question
from labelog.server.formats.sheets import Cells, Sheet
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

PREFIX = "__label__"
_LABEL = re.compile(rf"(?:^|(?<=\s)){PREFIX}(\S+)\s*")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    lines = source.lines()
    # doccano writes its lines as a CSV of one column.
    if layout.format == "fasttext" and re.search(f'(?m)^"{PREFIX}', source.text().read(2**20)):
        csv.field_size_limit(limits.TEXT_CHARACTERS)
        lines = map("".join, csv.reader(lines, delimiter="\x1f"))
    texts = ((number, text) for number, line in enumerate(lines, 1) if (text := line.strip()))
    if layout.format == "lines":
        return Sheet(((number, {"text": text}) for number, text in texts), ["text"])
    return Sheet(((number, _labeled(text)) for number, text in texts), typed=True)


def _labeled(line: str) -> Cells:
    line, *comments = line.split(" __comment__")
    cells = {"text": _LABEL.sub("", line).strip(), "label": _LABEL.findall(line)}
    return cells | {"Comments": comments} if comments else cells


def write(export: Export) -> None:
    with export.text() as file:
        for text, labels in single_question(export):
            words = [PREFIX + "_".join(label.split()) for label in labels]
            if any(len(label.split()) > 1 for label in labels):
                export.note("Spaces in labels became underscores.")
            if _LABEL.search(text):
                export.note(f"In texts, {PREFIX} lost an underscore, so as not to be a label.")
            file.write(" ".join([*words, _LABEL.sub(lambda word: word[0][1:], text)]) + "\n")
