"""Rasa's training data: intents with their examples."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from labelog.errors import LabelogError
from labelog.server.formats.inputs import Input
from labelog.server.formats.outputs import Export, single_question
from labelog.server.formats.sheets import Cells, Sheet, plain
from labelog.server.protocol.records import Layout, ReadOptions
from labelog.store import limits

_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def read(source: Input, options: ReadOptions, layout: Layout) -> Sheet:
    source.check_size(source.size, limits.YAML_BYTES)
    try:
        # The base loader builds nothing but strings, so the intent `no` is not False.
        entries = yaml.load(source.text(), yaml.BaseLoader)["nlu"]
        rows = [row for entry in _once_each(entries) for row in _examples(entry, layout)]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise LabelogError(f"{source.name} is not valid YAML{place}; mend it there.") from None
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise LabelogError(
            f"{source.name} has no `nlu` list of intents with examples; give Rasa's NLU file."
        ) from None
    return Sheet(enumerate(rows, 1), ["text", "label"], "example")


def _once_each(entries: list[Any]) -> list[Any]:
    """Aliases could repeat one long block without end."""
    return list({id(entry.get("examples")): entry for entry in entries}.values())


def _examples(entry: Any, layout: Layout) -> Iterator[Cells]:
    if "intent" not in entry:
        layout.note("Synonyms, regular expressions and lookup tables were left out.")
        return
    examples = entry.get("examples", "")
    if isinstance(examples, str):
        lines = (line.strip() for line in examples.split("\n"))
        examples = [line[1:] for line in lines if line.startswith("-")]
    for example in examples:
        text = (example if isinstance(example, str) else example["text"]).strip()
        text, entities = _ENTITY.subn(r"\1", text)
        if entities:
            layout.note("Entity markup was taken out of the examples.")
        yield {"text": plain(text), "label": plain(entry["intent"].strip())}


def write(export: Export) -> None:
    intents = defaultdict[str, list[str]](list)
    for text, labels in single_question(export):
        if not labels:
            export.note("Items without a label were left out: Rasa has no place for them.")
            export.written.rows -= 1
            continue
        if _ENTITY.search(text):
            export.note("Some texts hold [brackets](like this), which Rasa reads as entities.")
        intents["+".join(labels)].append(_UNPRINTABLE.sub("\ufffd", text))
    with export.text() as file:
        file.write(f'version: "3.1"\nnlu:{"" if intents else " []"}\n')
        for intent, texts in intents.items():
            name = yaml.safe_dump(intent, default_style='"', allow_unicode=True, width=10_000)
            file.write(f"- intent: {name}  examples: |\n")
            file.writelines(f"    - {text}\n" for text in texts)
