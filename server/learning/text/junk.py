"""Texts that are not worth an answer."""

import re

_PLACEHOLDER = re.compile(
    r"\W*(?:n/?a|nan|null|nil|undefined|deleted|removed|redacted|(?:https?://|www\.)\S+)\W*"
    r"|\s*[\[<][\w ]{0,30}[\]>]\s*",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d_]")


def is_junk(text: str) -> bool:
    """No letters, a bare link, or a placeholder such as `[deleted]` or `N/A`."""
    return not _LETTER.search(text) or (len(text) < 300 and bool(_PLACEHOLDER.fullmatch(text)))
