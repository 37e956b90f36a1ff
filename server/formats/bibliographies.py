"""RIS, PubMed and Web of Science, in. RIS with the decisions as notes, out."""

import re
from collections.abc import Iterator

from rispy.parser import RisParser, WokParser  # type: ignore[import-untyped]

from labelog.errors import LabelogError
from labelog.server.formats import papers
from labelog.server.formats.column_names import find, key, listed
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, answer_cells, as_text
from labelog.server.formats.sheets import Cells, Rows, Sheet, clean, string
from labelog.server.protocol.records import Heading, Layout, ReadOptions, Row
from labelog.store import limits

_TEXTS = ("title", "abstract")
_LISTS = ("authors", "keywords")
_RIS_TAG = re.compile(r"[A-Z][A-Z\d]")
_OUR_NOTE = re.compile(r"labelog (.+?):(?: (.*))?")
# ASReview keeps a decision as one of these notes.
_DECISIONS = {
    "ASReview_relevant": ("relevant", "include", "included", "yes", "1"),
    "ASReview_irrelevant": ("irrelevant", "exclude", "excluded", "not relevant", "no", "0"),
}


class _PubMedParser(RisParser):  # type: ignore[misc]
    START_TAG = "PMID"

    def parse_line(self, line: str) -> tuple[str, str] | tuple[None, str]:
        is_tagged = line[:1].isupper() and line[4:5] == "-"
        return (line[:4].strip(), line[5:].strip()) if is_tagged else (None, line.strip())


_PARSERS = {"ris": RisParser, "pubmed": _PubMedParser, "wos": WokParser}


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    parser = _PARSERS[layout.format]

    def rows() -> Rows:
        for number, lines in _references(source, parser.START_TAG):
            tags = {tag: tag or "N1" for tag, _ in map(parser().parse_line, lines)}
            whole = parser(mapping=tags, list_tags=list(tags), delimiter_tags_mapping={})
            (found,) = whole.parse_lines(iter([*lines, "ER  - "]))
            values = {tag: [v] if isinstance(v, str) else v for tag, v in found.items()}
            yield number, _cells(values, layout.format)

    return Sheet(rows())


def _references(source: Input, start: str) -> Iterator[tuple[int, list[str]]]:
    """The library would load the whole file, and drop a reference that lacks its end tag."""
    lines: list[str] = []
    first = size = 0
    for number, line in enumerate(source.lines(), 1):
        line = re.sub(r"^([A-Z][A-Z\d]) {1,2}[-–]( |$)", r"\1  - ", line.strip("\ufeff"))
        starts = line.startswith(start) and line[len(start) : len(start) + 1] in " -"
        if lines and (starts or re.fullmatch(r"ER\s*-?\s*", line)):
            yield first, lines
            lines, size = [], 0
        if starts or (lines and line.strip()):
            first, size = first if lines else number, size + len(line)
            lines.append(line)
            if size > limits.TEXT_CHARACTERS:
                raise LabelogError(
                    f"{source.name}, line {first}, starts an endless reference; end it."
                )
    if lines:
        yield first, lines


def _cells(values: dict[str, list[str]], format: str) -> Cells:
    cells: Cells = {}
    for name, tags in papers.TAGS.items():
        pattern = {"doi": papers.DOI_PATTERN, "year": papers.YEAR_PATTERN}.get(name)
        for tag in tags[papers.FORMATS.index(format)].split():
            value = ("; " if name in _LISTS else " ").join(values.get(tag, ()))
            if pattern:
                value = found[0] if (found := pattern.search(value)) else ""
            if value:
                cells[name] = value
                del values[tag]
                break
    notes = values.pop("N1", [])
    for note in list(notes):
        if ours := _OUR_NOTE.fullmatch(note):
            cells[ours[1]] = ours[2] or ""
        elif note in _DECISIONS and "label_source" not in cells:
            cells["label"] = _DECISIONS[note][0]
        if ours or note in (*_DECISIONS, "ASReview_not_seen"):
            notes.remove(note)
    others = {tag: "\n".join(lines) for tag, lines in (values | {"N1": notes}).items() if lines}
    return dict.fromkeys(_TEXTS, "") | cells | others


def write(export: Export) -> None:
    heading = export.heading
    if heading.kind != "text":
        raise LabelogError("RIS holds only papers; export as CSV or JSON Lines.")
    if heading.votes:
        export.note("RIS has no place for each person's vote, so only settled answers are there.")
    untagged: set[str] = set()
    with export.text() as file:
        for row in export.rows:
            tagged = [*_reference(row, untagged), *(("N1", note) for note in _notes(row, heading))]
            file.writelines(f"{tag}  - {' '.join(x.splitlines())}\r\n" for tag, x in tagged if x)
            file.write("ER  - \r\n\r\n")
    if untagged:
        export.note(f"RIS has no tag for {listed(sorted(untagged))}; CSV holds every column.")


def _reference(row: Row, untagged: set[str]) -> Iterator[tuple[str, str]]:
    """Adds to `untagged` the columns that it leaves out."""
    fields = {name: as_text(cell) for name, cell in row.fields.items()}
    found = papers.paper_columns(tuple(fields)) or [""] * 4
    columns = {
        name: find(fields, [key(name)]) or "" for name in papers.TAGS if papers.TAGS[name][0]
    }
    columns |= zip(("title", "abstract", "doi", "year"), found, strict=True)
    cells = {name: fields.pop(column, "") for name, column in columns.items()}
    if not any(cells[name] and clean(cells[name]).strip() in row.text for name in _TEXTS):
        cells["abstract" if cells["title"] else "title"] = row.text
    kind = fields.pop("TY", "")
    yield "TY", kind or "JOUR"
    for name, cell in cells.items():
        parts = cell.split("; ") if name in _LISTS else [cell]
        yield from ((papers.TAGS[name][0][:2], part) for part in parts)
    for name, cell in fields.items():
        if kind and _RIS_TAG.fullmatch(name):  # The other formats mean other things by their tags.
            yield from ((name, line) for line in cell.split("\n"))
        elif cell:
            untagged.add(name)


def _notes(row: Row, heading: Heading) -> Iterator[str]:
    yield from (*row.notes, *["Flagged"] * row.flagged)
    answers = {"id": row.id} | answer_cells(row.answers, heading, lists=False)
    yield from (f"labelog {name}: {string(cell)}" for name, cell in answers.items())
    if len(heading.questions) == 1 and answers["label_source"] != "model":
        decision = string(answers[heading.questions[0]]).lower()
        yield from (note for note, words in _DECISIONS.items() if decision in words)
