"""The columns of papers, and what makes two rows the same paper."""

import re
from functools import lru_cache
from typing import Any

from labelog.server.formats.column_names import ABSTRACT, DOI, YEAR, find, find_ending, key
from labelog.server.formats.sheets import string

FORMATS = ("ris", "pubmed", "wos")
# Each column's tags in those formats, best first. Other tags are their own name.
TAGS = {
    "title": ("TI T1 CT", "TI BTI", "TI"),
    "abstract": ("AB N2", "AB OAB", "AB"),
    "authors": ("AU A1", "FAU AU", "AU"),
    "year": ("PY Y1 DA", "DP", "PY"),
    "journal": ("T2 JF JO", "JT", "SO"),
    "doi": ("DO", "LID AID", "DI"),
    "keywords": ("KW", "OT", "DE"),
    "reference_id": ("ID", "", ""),
    "keywords_plus": ("", "", "ID"),
}
DOI_PATTERN = re.compile(r"10\.\d{4,9}/\S*[^\s.,;]")
YEAR_PATTERN = re.compile(r"(?<!\d)(1[6-9]|20)\d\d(?!\d)")
_TITLE_BYTES = 12
"""Shorter titles, such as "Editorial" and "Reply", come many times a year."""


def column_of(tag: str, format: str) -> str:
    place, bare = FORMATS.index(format), tag.strip().upper()
    return next((name for name, tags in TAGS.items() if bare in tags[place].split()), tag)


@lru_cache(maxsize=64)
def paper_columns(columns: tuple[str, ...]) -> tuple[str, ...]:
    """Title, abstract, DOI and year, or "" for each that is absent. None unless of papers."""
    abstract, doi = find_ending(columns, ABSTRACT), find(columns, DOI)
    found = (find_ending(columns, ("title",)), abstract, doi, find(columns, YEAR))
    return tuple(name or "" for name in found) if abstract or doi else ()


def paper_keys(fields: dict[str, Any], text: str) -> tuple[str, ...]:
    """Of a row with these other columns. The text stands for a title that is not among them."""
    if "source_id" in fields or not (columns := paper_columns(tuple(fields))):
        return ()  # A paper's sentences all have its DOI.
    title, _, doi, year = (string(fields.get(name)) for name in columns)
    keys = [f"doi:{found[0].lower()}"] if (found := DOI_PATTERN.search(doi)) else []
    title = key(title or text)
    if len(title.encode()) > _TITLE_BYTES and (found := YEAR_PATTERN.search(year)):
        keys.append(f"title:{title}|{found[0]}")
    return tuple(keys)
