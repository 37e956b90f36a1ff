"""Lines of styled text. Everything on screen is made by `line`, so it all stays plain text.

The colors are the terminal's own, which suit its background whether that is light or dark.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache

from rich.console import Console
from rich.text import Text

from labelog.wording import printable

ACCENT = "cyan"
GOOD = "green"
NOTICE = "magenta"
BAD = "red"
MUTED = "dim"
STRONG = "bold"
EDGE = ("┃ ", ACCENT)
"""Stands before each line of what is asked about."""

Part = str | Text | tuple[str, str]
"""Words, a line, or words with a style."""

_CONSOLE = Console()
# Terminals disagree on how wide joined or restyled emoji are, and a wrong guess leaves scraps of
# the last card in this one. So they are shown as their parts.
_EMOJI_GLUE = re.compile("\ufe0f|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])")


def line(*parts: Part) -> Text:
    joined = Text()
    for part in parts:
        if isinstance(part, Text):
            joined.append_text(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            words = words if words.isascii() else _EMOJI_GLUE.sub("", words)
            joined.append(printable(words, one_line=True), style)
    return joined


def wrap(text: Part, width: int, first: Part = "", rest: Part | None = None) -> list[Text]:
    """Lines of at most `width` cells that begin with `first`, then with `rest` or with spaces."""
    indent = line(first).cell_len
    rest = " " * indent if rest is None else rest
    whole, room = line(text), max(width - indent, 2)
    lines = whole.wrap(_CONSOLE, room, overflow="fold")
    if marks := max(_spacing_marks(part.plain) for part in lines):
        lines = whole.wrap(_CONSOLE, max(room - marks, room // 2, 2), overflow="fold")
    return [line(rest if number else first, part) for number, part in enumerate(lines)]


def _spacing_marks(words: str) -> int:
    """Vowel signs, as in Hindi or Tamil: Rich gives them no cell, and many terminals give one."""
    return 0 if words.isascii() else sum(unicodedata.category(sign) == "Mc" for sign in words)


def fit(text: Part, width: int, pad: bool = False) -> Text:
    fitted = line(text) if width > 0 else line()
    fitted.truncate(max(width, 0), overflow="ellipsis", pad=pad)
    return fitted


def fit_name(name: Part, width: int) -> Text:
    """Pads a name, or cuts out its middle: long label names tend to differ at either end."""
    whole = line(name)
    if whole.cell_len <= width or width < 8:
        return fit(whole, width, pad=True)
    end = whole[-(width // 2) :]
    while end.cell_len > width // 2:
        end = end[1:]
    return line(fit(whole, width - end.cell_len), end)


@lru_cache(maxsize=16)
def fit_names(names: tuple[str, ...], width: int) -> dict[str, str]:
    """Short forms for those that are too long. Names that differ stay different."""
    alike: dict[str, list[str]] = {}
    for name in names:
        if line(name).cell_len > width:
            alike.setdefault(_abbreviated(name, width), []).append(name)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        if len(group) == 1 or width < 4:
            short |= dict.fromkeys(group, cut)
            continue
        for name in group:
            # From the word in which it parts from the name that is most like it.
            parting = max(_shared_start(name, other) for other in group if other != name)
            word = len(re.sub(r"[^\W_]*$", "", name[:parting]))
            short[name] = fit(f"…{name[max(word, parting - width // 3) :]}", width).plain
    clashing = Counter(short.values())
    return {
        name: cut if clashing[cut] == 1 else f"{fit(cut, width - len(tag)).plain}{tag}"
        for number, (name, cut) in enumerate(short.items(), 1)
        if (tag := f" {number}")
    }


def _abbreviated(name: str, width: int) -> str:
    """The start of every word, where that leaves three letters of each."""
    parts = re.findall(r"[A-Z]?[a-z]+|.", name, re.DOTALL)
    while line("".join(parts)).cell_len >= width:
        longest = max(reversed(range(len(parts))), key=lambda at: len(parts[at]))
        if len(parts[longest]) <= 3:
            return fit_name(name, width).plain.rstrip()
        parts[longest] = parts[longest][:-1]
    return "".join(parts) + "…"


def _shared_start(first: str, second: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def spread(left: Part, right: Part, width: int) -> Text:
    """One part at each edge. The left one gives way."""
    end = fit(right, width)
    return line(fit(fit(left, width - end.cell_len - 1), width - end.cell_len, pad=True), end)


def bar(share: float, width: int, style: str = ACCENT, track: str = " ") -> Text:
    halves = round(min(max(share, 0), 1) * width * 2)
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return line((filled, style), (track * (width - len(filled)), MUTED))


def table(rows: Iterable[Sequence[Part]], width: int, align: str = "") -> list[Text]:
    """Columns, flush right where `align` has a `>`. The widest give way when room is short."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [min(max(c.cell_len for c in column), width) for column in zip(*cells, strict=True)]
    while sum(widths) + 2 * (len(widths) - 1) > width and max(widths, default=0) > 1:
        widths[widths.index(max(widths))] -= 1
    sides = align.ljust(len(widths))
    return [
        line("  ").join(
            spread("", cell, size) if side == ">" else fit(cell, size, pad=True)
            for cell, size, side in zip(row, widths, sides, strict=True)
        )
        for row in cells
    ]


def dotted(*parts: Part) -> Text:
    """The parts that are not empty, with a dot between them."""
    return line((" · ", MUTED)).join(shown for part in parts if (shown := line(part)))


def answer_words(labels: Sequence[str] | None) -> str:
    return "no answer" if labels is None else ", ".join(labels) or "none of these"


def local_time(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"
