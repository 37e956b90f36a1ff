"""An item as it is read: a text after its context, a table's row, or an image."""

import io
import json
import re
from collections.abc import Iterable
from itertools import islice, zip_longest

from rich.text import Text

from labelog.client.tui.text import ACCENT, BAD, MUTED, dotted, fit, line, table, wrap
from labelog.server.protocol.replies import Card

EDGE = ("┃ ", ACCENT)
CONTEXT_TURNS = 4
LARGEST_IMAGE = (64, 40)
"""In pixels: one to a column, two to a row."""


class ItemView:
    """Scrolls through an item, and wraps no more of a long one than has been scrolled to."""

    def __init__(self, card: Card, kind: str) -> None:
        self._card, self._kind = card, kind
        self._top = 0
        self._page = 1
        self._has_more = False
        self._drawn: tuple[object, list[Text]] = (None, [])

    def scroll(self, pages: float) -> bool:
        """False if there is no more that way."""
        if not (self._has_more if pages > 0 else self._top):
            return False
        self._top = max(self._top + (round(pages * self._page) or (1 if pages > 0 else -1)), 0)
        return True

    def draw(self, width: int, height: int) -> list[Text]:
        key = (width, height, self._top)
        if self._drawn[0] != key:
            self._drawn = (key, self._window(width, max(height, 2)))
        return self._drawn[1]

    def _window(self, width: int, height: int) -> list[Text]:
        lines = list(islice(self._lines(width, height), self._top + height + 1))
        self._page = max(height - 2, 1)
        if len(lines) <= height:
            self._top, self._has_more = 0, False
            # The item comes first: its context gets the room that is left.
            notes = self._highlight_notes(width)[: height - len(lines)]
            return [*self._context(width, height - len(lines) - len(notes)), *lines, *notes]
        self._top = min(self._top, len(lines) - height + 1)
        self._has_more = len(lines) > self._top + height - 1
        ways = dotted(
            ("↑ pgup" if self._top else "", ACCENT),
            ("↓ pgdn for more", ACCENT) if self._has_more else ("the end", MUTED),
        )
        return [*lines[self._top : self._top + height - 1], line(EDGE, ways)]

    def _lines(self, width: int, height: int) -> Iterable[Text]:
        if self._card.image:
            name = fit((self._card.text, MUTED), width - 2)
            lines = [*draw_image(self._card.image, width - 2, height - 1), name]
        elif self._kind == "table" and self._card.text.startswith("{"):
            lines = draw_record(json.loads(self._card.text), width - 2)
        else:
            return self._paragraphs(width, self._top + height + 1)
        return (line(EDGE, text) for text in lines)

    def _paragraphs(self, width: int, rows: int) -> Iterable[Text]:
        words = "|".join(map(re.escape, sorted(self._card.highlights, key=len, reverse=True)))
        for paragraph in re.sub(r"\n\s*\n", "\n\n", self._card.text.strip()).splitlines():
            # Twice what the rows can hold, since some characters take no room.
            text = line(re.sub(r"\s{5,}", "    ", paragraph)[: 2 * width * rows])
            if words:
                text.highlight_regex(rf"(?i)(?<![a-z0-9])(?:{words})(?![a-z0-9])", "bold underline")
            yield from wrap(text, width, first=EDGE, rest=EDGE)

    def _highlight_notes(self, width: int) -> list[Text]:
        notes = [(f"{word} → {label}", MUTED) for word, label in self._card.highlights.items()]
        return [fit(line("  ", dotted(*notes)), width)] if notes else []

    def _context(self, width: int, height: int) -> list[Text]:
        lines = [
            text
            for turn in self._card.context[-CONTEXT_TURNS:]
            for text in wrap((turn[:1000], MUTED), width, ("│ – ", MUTED), ("│   ", MUTED))
        ]
        return lines[max(len(lines) - height, 0) :]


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
    return line(f"{value:.10g}" if isinstance(value, float) else str(value))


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
