"""Whether a project's texts are English, or at least in Latin script."""

import re
from collections.abc import Sequence

_ENGLISH_WORD = re.compile(
    "the|and|of|to|is|it|you|that|this|for|with|my|your|have|has|was|are|be|not|what|how|why|"
    "when|where|who|which|can|will|would|from|at|on|by|they|we|he|she|there|about|if|but"
)
# A frequent word of another language in Latin script, or any word with a letter outside ASCII.
_OTHER_WORD = re.compile(
    "de|la|el|los|las|que|en|un|una|por|para|con|es|mi|del|le|les|des|et|est|une|pas|je|du|pour|"
    "der|das|und|ist|nicht|ich|ein|eine|mit|zu|il|di|che|non|della|uma|os|het|een|niet|ik|och|"
    "att|det|og|ikke|jeg|nie|jest|na|se|bir|bu|yang|dan|tidak|saya|ini|ja|ei|ang|ng|sa|"
    r".*[^\x00-\x7f].*"
)
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u036f\u1e00-\u1eff]")


def is_english(texts: Sequence[str]) -> bool:
    """False when over a fifth of the texts that show their language show another one."""
    leanings = [_leaning(text[:500].lower()) for text in texts]
    foreign = sum(leaning < 0 for leaning in leanings)
    return foreign <= max(0.2 * sum(leaning != 0 for leaning in leanings), 0.05 * len(texts))


def is_latin(texts: Sequence[str]) -> bool:
    """False when most texts have a letter of another script."""
    others = sum(bool(_OTHER_SCRIPT.search(text[:500])) for text in texts)
    return others <= len(texts) / 2


def _leaning(text: str) -> int:
    words = re.findall(r"[^\W\d_]+", text)
    return sum(bool(_ENGLISH_WORD.fullmatch(w)) - bool(_OTHER_WORD.fullmatch(w)) for w in words)
