"""Texts as lower-case tokens. Recorded iterations and model files depend on these patterns."""

import re
from dataclasses import dataclass

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts without spaces (Thai, kana, Chinese), in which each character is a token."""
LETTER = rf"[^\W{UNSPACED}]"
"""A letter or digit of a script with spaces."""


@dataclass(frozen=True)
class Tokenizer:
    """The tokens are what `pattern`, or its one group, matches."""

    pattern: str
    max_characters: int | None = None

    def __call__(self, text: str) -> list[str]:
        return re.findall(self.pattern, text[: self.max_characters].lower())


WORDS = Tokenizer(r"\w+|[?!]")
WORDS_AND_MARKS = Tokenizer(r"\w{1,40}|[^\w\s]")
"""With all punctuation, which says much about a dialogue act."""
STEMS = Tokenizer(rf"({LETTER}{{1,6}}|\S)(?:(?<={LETTER}){LETTER}*)?", 3000)
"""A word's first six letters are a stem in any language."""
KEYWORDS = Tokenizer(rf"[{UNSPACED}]|{LETTER}{{2,}}", 10_000)
"""Whole words of two letters or more."""
WORD_RUNS = Tokenizer(r"\b[^\W\d_]{2,}(?: [^\W\d_]{2,})*\b", 1000)
"""Words with nothing but single spaces between them."""
