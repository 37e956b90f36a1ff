"""The phrases that stand for a label: its name, its description and its accepted words."""

import re
from collections.abc import Sequence

from labelog.server.learning.examples import Hints

JUDGMENTS = (
    *("good", "bad", "excellent", "awful", "positive", "negative", "neutral"),
    *("I love it, this is wonderful", "I hate it, this is terrible"),
    *("It works perfectly and I recommend it", "It is broken and a waste of money"),
    *("I am satisfied", "I am disappointed", "I am so happy", "I am so sad", "I am furious"),
    *("I am scared and worried", "I am hopeful, things will get better", "That is disgusting"),
    *("Wow, what a surprise", "That is funny, haha", "Thank you so much", "You are an idiot"),
    *("I agree, that is true", "I disagree, that is false", "I support this", "I oppose this"),
    *("This is a serious problem", "There is no problem at all", "Here are the facts"),
    *("It is urgent", "Could you please help me?"),
)
"""Their vectors span the axes of sentiment, stance and tone, which topics otherwise drown out.
Version 2 of the default model depends on these very words."""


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
    groups = [*label_phrases(classes, hints), *hints.words.values(), JUDGMENTS]
    return list(dict.fromkeys(phrase for group in groups for phrase in group))
