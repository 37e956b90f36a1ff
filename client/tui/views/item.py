"""An item as it is read: a text after its context, a table's row, or an image."""

import io
import json
import re
from collections.abc import Iterable
from itertools import islice, zip_longest

from rich.text import Text

from labelog.client.tui.typesetting import (
    ACCENT,
    BAD,
    EDGE,
    MUTED,
    answer_words,
    dotted,
    fit,
    line,
    table,
    wrap,
)
from labelog.server.protocol.replies import Card

LARGEST_IMAGE = (64, 40)
"""In pixels: one to a column, two to a row."""


class ItemView:
    """Scrolls through an item, and wraps no more of a long one than has been scrolled to."""

    def __init__(self, card: Card, kind: str, marked: Iterable[str] = ()) -> None:
        self._card, self._kind = card, kind
        asked_for = () if card.test else marked
        self._marks = {
            "underline": () if card.current is not None or card.votes else card.marks,
            "bold underline": card.highlights,
            "reverse": asked_for,
        }
        self._start = 0
        """The first line on screen, counted from the item's first. The context comes before."""
        self._page = 1
        self.has_earlier = self.has_more = False
        self._drawn: tuple[object, list[Text]] = (None, [])

    def scroll(self, pages: float) -> bool:
        """False if there is no more that way."""
        if not (self.has_more if pages > 0 else self.has_earlier):
            return False
        self._start += round(pages * self._page) or (1 if pages > 0 else -1)
        return True

    def draw(self, width: int, height: int) -> list[Text]:
        if self._drawn[0] != (width, height, self._start):
            lines = self._window(width, max(height, 2))
            self._drawn = ((width, height, self._start), lines)
        return self._drawn[1]

    def _window(self, width: int, height: int) -> list[Text]:
        context = self._context(width)
        lines = context + list(islice(self._lines(width, height), max(self._start, 0) + height + 1))
        if len(lines) <= height:
            self.has_earlier = self.has_more = False
            return [*lines, *self._highlight_notes(width)][:height]
        rows = height - 1
        top = min(max(len(context) + self._start, 0), len(lines) - rows)
        self._start, self._page = top - len(context), max(rows - 1, 1)
        self.has_earlier, self.has_more = top > 0, top + rows < len(lines)
        shown = lines[top : top + rows]
        if self.has_more:
            return [*shown, fit(line(EDGE, ("↓ pgdn for more", ACCENT)), width)]
        return [fit(("↑ pgup for what came before", MUTED), width), *shown]

    def _lines(self, width: int, height: int) -> Iterable[Text]:
        if self._card.image:
            lines = draw_image(self._card.image, width - 2, height)
        elif self._kind == "table" and self._card.text.startswith("{"):
            lines = draw_record(json.loads(self._card.text), width - 2)
        else:
            return self._paragraphs(width, max(self._start, 0) + height + 1)
        return [*(line(EDGE, text) for text in lines), *self._beside(width)]

    def _paragraphs(self, width: int, rows: int) -> Iterable[Text]:
        yield from self._beside(width)
        for name, part in (self._card.parts or {"": self._card.text}).items():
            for place, paragraph in enumerate(_reflowed(part)):
                # Twice what the rows can hold, since some characters take no room.
                text = self._with_marks(line(paragraph[: 2 * width * rows]))
                named = line((f"{name}: " if name and not place else "", MUTED), text)
                yield from wrap(named, width, first=EDGE, rest=EDGE)

    def _with_marks(self, text: Text) -> Text:
        for style, words in self._marks.items():
            if any_of := "|".join(map(re.escape, sorted(words, key=len, reverse=True))):
                text.highlight_regex(rf"(?i)(?<!\w)(?:{any_of})(?!\w)", style)
        return text

    def _beside(self, width: int) -> list[Text]:
        """The columns that are only shown."""
        cells = (
            line((f"{name}: ", MUTED), cell[:2000]) for name, cell in self._card.beside.items()
        )
        return wrap(shown, width, ("│ ", MUTED), ("│ ", MUTED)) if (shown := dotted(*cells)) else []

    def _highlight_notes(self, width: int) -> list[Text]:
        notes = [(f"{word} → {label}", MUTED) for word, label in self._card.highlights.items()]
        return [fit(line("  ", dotted(*notes)), width)] if notes else []

    def _context(self, width: int) -> list[Text]:
        return [
            text
            for turn in self._card.context
            for text in wrap((turn[:2000], MUTED), width, ("│ – ", MUTED), ("│   ", MUTED))
        ]


def draw_suggestions(card: Card, width: int) -> list[Text]:
    lines = []
    for each in card.suggestions:
        sure = "" if each.confidence is None else f" {each.confidence:.2f}"
        said = line((f"  {each.source} suggests ", MUTED), answer_words(each.labels), (sure, MUTED))
        lines.append(fit(said, width))
    return lines


def in_one_paragraph(card: Card, kind: str) -> Text:
    """All that a card shows of its item, for a page."""
    cells = json.loads(card.text) if kind == "table" else card.parts or {"": card.text}
    return dotted(
        *(
            line((f"{name}: " if name else "", MUTED), " ".join(_value(cell).plain.split()))
            for name, cell in (cells | card.beside).items()
        )
    )


def _reflowed(text: str) -> list[str]:
    """Its paragraphs, without long gaps, and with the lines that an email broke joined again."""
    text = re.sub(r"[^\S\n]{5,}", "    ", text.strip())
    text = re.sub(r"\n\s*\n", "\n\n", text)
    return re.sub(r"\n(?<=[^\n]{50}\n)(?=[a-z])", " ", text).split("\n")


def draw_record(record: dict[str, object], width: int) -> list[Text]:
    """Each column's name beside its value, in as many stacks as fit."""
    rows = [((name, MUTED), _value(value)) for name, value in record.items()]
    lines = table(rows, width)
    if len(lines) <= 6:
        return lines
    stacks = max((width + 4) // (lines[0].cell_len + 4), 1)
    depth = -(-len(lines) // stacks)
    columns = [lines[start : start + depth] for start in range(0, len(lines), depth)]
    return [line("    ").join(row) for row in zip_longest(*columns, fillvalue=line())]


def _value(value: object) -> Text:
    if value is None or value == "":
        return line(("missing", f"{MUTED} italic"))
    return line(str(value))


def draw_image(data: bytes, width: int, height: int) -> list[Text]:
    """Two pixels to a cell: the upper is a half block, and the lower is its background."""
    from PIL import Image, ImageOps

    room = (min(width, LARGEST_IMAGE[0]), min(2 * height, LARGEST_IMAGE[1]))
    try:
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG")).convert("RGB")
        # A tiny image is enlarged by a whole factor, which keeps its pixels square and sharp.
        if zoom := min(room[0] // image.width, room[1] // image.height, 3):
            image = image.resize(
                (image.width * zoom, image.height * zoom), Image.Resampling.NEAREST
            )
        else:
            image = ImageOps.contain(image, room)
    except (OSError, ValueError, Image.DecompressionBombError):
        return [line(("This image can't be shown.", BAD))]
    pixels, across = image.tobytes(), image.width
    colors = [f"#{pixels[start : start + 3].hex()}" for start in range(0, len(pixels), 3)]
    rows = [colors[start : start + across] for start in range(0, len(colors), across)]
    return [
        line(*(("▀", f"{a} on {b or 'default'}") for a, b in zip_longest(upper, lower)))
        for upper, lower in zip_longest(rows[::2], rows[1::2], fillvalue=list[str]())
    ]
