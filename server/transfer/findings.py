"""What an import found, and the summary that tells of it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from labelog.server.protocol.records import Layout
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.plan import ImportPlan
from labelog.store.items import Items
from labelog.wording import counted

_NAMED = 5


@dataclass
class Findings:
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    columns: Counter[str] = field(default_factory=Counter)
    """Per side column: the known rows in which the file has another value."""
    replaced: set[int] = field(default_factory=set)
    disputed: set[int] = field(default_factory=set)
    overruled: set[int] = field(default_factory=set)
    outdated: set[int] = field(default_factory=set)
    emptied: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def summarize(
    found: Findings, layouts: list[Layout], plan: ImportPlan, items: Items
) -> ImportSummary:
    counts, conflicts = found.counts, found.conflicts
    empty, duplicates = sum(each.empty for each in layouts), counts["duplicates"]
    parts = [
        f"{'Would add' if plan.dry_run else 'Added'} {counted(counts['added'], 'item')}",
        duplicates and f"{counted(duplicates, 'duplicate')} among them, asked once",
        counts["papers"] and f"{counted(counts['papers'], 'duplicate paper')}, asked once",
        counts["known"] and f"{counts['known']:,} already there",
        empty and f"{counted(empty, 'empty text')} left out",
        counts["labels"] and counted(counts["labels"], "label"),
        counts["answers"] and f"{counted(counts['answers'], 'existing answer')} imported",
        found.replaced and f"{len(found.replaced):,} of them in place of earlier ones",
        counts["suggestions"] and counted(counts["suggestions"], "suggestion"),
        plan.ignore_labels and "the file's answers ignored",
    ]
    lines = [*map(_reading, layouts), " · ".join(x for x in parts if isinstance(x, str)) + "."]
    for rows, sentence in (
        (found.replaced, "Replaced the answer of {}."),
        (found.disputed, "Now disputed: {}. Settle disputes with /review in `labelog label`."),
        (found.overruled, "Ignored for {}, where an admin's or a majority's answer stands."),
        (found.outdated, "Ignored the labels of {}: the project changed them since, the file not."),
        (found.emptied, "Ignored the emptied labels of {}: `labelog revert` withdraws answers."),
    ):
        if rows:
            ids = [item.id for item in items.take(sorted(rows)[:_NAMED])]
            lines.append(sentence.format(f"{counted(len(rows), 'item')} ({_some(ids, rows)})"))
    if conflicts:
        lines.append(
            f"Left out {counted(len(conflicts), 'row')} with a known id and a different text "
            f"({_some(conflicts, conflicts)}): give them new ids to add them."
        )
    if certain := counts["redacted"] - counts["doubtful"]:
        lines.append(f"Left out {counted(certain, 'redacted row')}.")
    if counts["doubtful"]:
        lines.append(
            f"Left out {counted(counts['doubtful'], 'row')} where a redacted one stood: add any "
            "that is new in a file of its own."
        )
    if found.columns:
        changed = [f"“{name}” in {counted(x, 'row')}" for name, x in found.columns.most_common(12)]
        lines.append(f"Ignored changes to {', '.join(changed)}: an item keeps its first columns.")
    lines += [note for layout in layouts for note in layout.notes] + found.notes
    figures = (duplicates + counts["papers"], counts["known"], len(conflicts), empty)
    return ImportSummary(
        tuple(lines), counts["added"], *figures, counts["answers"], counts["suggestions"]
    )


def _some(ids: list[str], whole: Collection[object]) -> str:
    return ", ".join(map(repr, ids[:_NAMED])) + ", …" * (len(whole) > _NAMED)


def _reading(layout: Layout) -> str:
    columns = {
        "text": layout.text_columns,
        "also shown": layout.show_columns,
        "ids": [layout.id_column],
        "answers": layout.questions,
        "annotators": [layout.annotator_column],
        "dialogues": [layout.dialogue_column],
    }
    used = "".join(
        f" · {role} in {', '.join(f'“{name}”' for name in names)}"
        for role, names in columns.items()
        if any(names)
    )
    return f"{layout.name}: {', '.join(filter(None, [layout.format, layout.encoding]))}{used}."
