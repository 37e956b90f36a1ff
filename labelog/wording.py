"""Wording that every layer shares: counts, and other people's text made safe for a terminal."""

_C0 = {code: chr(0x2400 + code) for code in range(0x20)} | {0x7F: "␡"}
_C1 = range(0x80, 0xA0)
# Embeddings, overrides and isolates reorder whatever follows them on the line, our own words too.
_BIDI = (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_SURROGATES = range(0xD800, 0xE000)
_BREAKS = (0x0A, 0x0D, 0x2028, 0x2029)

_SHOWN = (
    _C0
    | {code: f"<U+{code:04X}>" for code in (*_C1, *_BIDI)}
    | dict.fromkeys(_SURROGATES, "\ufffd")
)
_MANY_LINES = _SHOWN | dict.fromkeys(_BREAKS, "\n") | {0x09: "    "}
_ONE_LINE = _SHOWN | dict.fromkeys((*_BREAKS, 0x09), " ")


def printable(text: str, one_line: bool = False) -> str:
    """The text with each control character shown as a visible sign, such as ␛ or <U+202E>.

    Line breaks stay, or become spaces with `one_line`. Tabs become spaces.
    """
    if text.isprintable():
        return text
    return text.replace("\r\n", "\n").translate(_ONE_LINE if one_line else _MANY_LINES)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, width: int = 70) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def percent(share: float) -> str:
    return f"{round(100 * share, 4):g}%"


def share_words(value: float, low: float, high: float) -> str:
    return f"{value:.1%}" if low == high else f"{value:.1%} ({low:.1%} to {high:.1%})"
