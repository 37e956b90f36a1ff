"""The phrases that stand for a label: its name, its description and its accepted words."""

import re
from collections.abc import Sequence

from labelog.server.learning.examples import Hints


def readable_name(name: object) -> str:
    """`alarm/setAlarm_time` as "alarm set alarm time"; empty for a name such as `7` or `B`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    words = " ".join(re.split(r"[\s_/.|:-]+", spaced)).strip().lower()
    return words if re.search(r"[^\W\d]{2}|[^\W\x00-\u2e7f]", words) else ""


def label_phrases(classes: Sequence[object], hints: Hints) -> list[list[str]]:
    """For each class, what its name and description say."""
    return [
        [phrase for phrase in (readable_name(name), hints.descriptions.get(index)) if phrase]
        for index, name in enumerate(classes)
    ]


def phrases_to_encode(classes: Sequence[object], hints: Hints | None = None) -> list[str]:
    """The phrases whose vectors the default model looks for in `Hints.vectors`."""
    hints = hints or Hints()
    groups = [*label_phrases(classes, hints), *hints.words.values()]
    return list(dict.fromkeys(phrase for group in groups for phrase in group))
