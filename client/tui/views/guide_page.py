"""The guidelines, whole."""

from rich.text import Text

from labelog.client.tui.typesetting import BAD, GOOD, MUTED, STRONG, line, wrap
from labelog.server.protocol.explore_replies import Guide, LabelGuide


def has_guidance(guide: Guide) -> bool:
    return bool(guide.instructions) or any(map(_is_explained, guide.labels))


def _is_explained(label: LabelGuide) -> bool:
    return bool(label.definition or label.examples or label.counter_examples)


def draw_guide(guide: Guide, width: int) -> list[Text]:
    lines = [text for part in guide.instructions.splitlines() for text in wrap(part, width)]
    lines += [line()] * bool(lines)
    for label in filter(_is_explained, guide.labels):
        first, *rest = label.definition.splitlines() or [""]
        lines += wrap(line((label.name, STRONG), "  ", first), width - 2, rest="  ")
        lines += [text for part in rest for text in wrap(part, width, "  ")]
        for items, mark in (
            (label.examples, ("  ✓ ", GOOD)),
            (label.counter_examples, ("  ✗ ", BAD)),
        ):
            for item in items:
                text = line(" ".join(item.text.split()), (f" #{item.item_id}", MUTED))
                lines += wrap(text, width, first=mark)
    if bare := [label.name for label in guide.labels if not _is_explained(label)]:
        lines += [line(), *wrap((f"Not defined yet: {', '.join(bare)}.", MUTED), width)]
    return lines
