"""The formats by name and by suffix. Each is read or written by a module of `formats`."""

READERS = {
    "csv": "delimited",
    "tsv": "delimited",
    "excel": "excel",
    "json": "json_rows",
    "jsonl": "json_rows",
    "parquet": "parquet",
    "npz": "arrays",
    "lines": "lines",
    "label-studio": "json_rows",
    "prodigy": "json_rows",
    "doccano": "json_rows",
    "fasttext": "lines",
    "rasa": "rasa",
    "ris": "bibliographies",
    "pubmed": "bibliographies",
    "wos": "bibliographies",
}
WRITERS = {
    "jsonl": "json_rows",
    "json": "json_rows",
    "csv": "delimited",
    "tsv": "delimited",
    "excel": "excel",
    "parquet": "parquet",
    "label-studio": "label_studio",
    "fasttext": "lines",
    "rasa": "rasa",
    "ris": "bibliographies",
}
SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".ods": "excel",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".npz": "npz",
    ".ft": "fasttext",
    ".yml": "rasa",
    ".yaml": "rasa",
    ".ris": "ris",
    ".nbib": "pubmed",
    ".ciw": "wos",
}


def canonical(format: str) -> str:
    """A format's name, also from its suffix or another spelling: `xlsx`, `Label_Studio`."""
    bare = format.lower().replace("_", "").replace("-", "")
    by_bare_name = {name.replace("-", ""): name for name in READERS}
    return by_bare_name.get(bare) or SUFFIXES.get(f".{bare}", "lines" if bare == "txt" else format)
