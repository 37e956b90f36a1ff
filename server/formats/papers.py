"""What makes two rows the same paper."""

import re
from typing import Any

from labelog.server.formats import column_names
from labelog.server.formats.sheets import string

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_YEAR = re.compile(r"(?<!\d)(1[6-9]|20)\d\d(?!\d)")
_TITLE_CHARACTERS = 12
"""Shorter titles, such as "Editorial" and "Reply", come many times a year."""


def paper_keys(fields: dict[str, Any], text: str) -> tuple[str, ...]:
    """Of a row with these other columns. The text stands for a title that is not among them."""
    if "source_id" in fields or not column_names.is_of_papers(tuple(fields)):
        return ()  # A paper's sentences all have its DOI.
    doi, title, year = (
        string(fields.get(column_names.find(fields, names) or ""))
        for names in (column_names.DOI, column_names.TITLE, column_names.YEAR)
    )
    keys = [f"doi:{found[0].lower().rstrip('.,;')}"] if (found := _DOI.search(doi)) else []
    title = column_names.key(title or text)
    if len(title.encode()) > _TITLE_CHARACTERS and (found := _YEAR.search(year)):
        keys.append(f"title:{title}|{found[0]}")
    return tuple(keys)
