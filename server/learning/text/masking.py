"""Entity masking: names, places, numbers, dates and addresses become placeholders.

Masking is a step before the encoder and the model, so it serves any text model. The masked text
depends on that text alone, never on the others in its batch.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin

from labelog.errors import LabelogError, how_to_add

VERSION = 1
TAGGER = {"tagger": "dslim/bert-base-NER", "revision": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc"}
TAGGED = {"PER": "PERSON", "LOC": "LOCATION"}

Span = tuple[int, int, str]
Masker = Callable[[Iterable[str]], list[str]]

# English and Spanish. "May" and "march" are also verbs, so they count only beside a number.
_SURE_MONTH = (
    "january|february|april|june|july|august|september|october|november|december|enero|febrero"
    "|marzo|abril|mayo|junio|julio|agosto|sep?tiembre|octubre|noviembre|diciembre"
)
_MONTH = rf"(?:{_SURE_MONTH}|march|may|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b"
_WEEKDAY = (
    "(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    "|lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bados?|domingos?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?:(?:,| de| del)? \d{4}\b)"
_HALF_DAY = r"(?:[ap]m\b|[ap]\. ?m\b\.?)"
# "One", "un" and "once" are left out: more often they are not numbers.
_NUMERAL = (
    r"(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven"
    r"|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million"
    r"|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|doce|trece|catorce|quince|dieci\w{4,5}"
    r"|veinte|veinti\w{2,6}|(?:trei|cuare|cincue|sese|sete|oche|nove)nta|cien|ciento|mil)\b"
)
# Earlier patterns win. Every repeat that can fail is bounded, so a long text takes linear time.
_PATTERNS = {
    "URL": r"(?:https?://|www\.)\S*[\w/]",
    "EMAIL": r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+",
    "ADDRESS": (
        r"\d{1,3}(?:\.\d{1,3}){3}\b"
        r"|\d{1,5} (?-i:[A-Z0-9]\w{1,20} ){1,3}"
        r"(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|drive|square)\b"
        r"|(?:calle|avenida|plaza|paseo) (?:de |del |la |los |las ){0,2}"
        r"(?-i:[A-ZÁÉÍÓÚÑ]\w{1,20},? ){1,3}\d{1,4}\b"
    ),
    "DATE": (
        r"\d{4}-\d\d-\d\d(?:T[\d:]+Z?)?|\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b"
        rf"|{_DAY} (?:of |de )?{_MONTH}{_YEAR}?|{_MONTH} {_DAY}{_YEAR}?|{_MONTH}{_YEAR}"
        rf"|(?:{_SURE_MONTH}|{_WEEKDAY})\b"
    ),
    "TIME": rf"\d{{1,2}}(?::\d\d){{0,2}} ?{_HALF_DAY}|\d{{1,2}}(?::\d\d){{1,2}}\b",
    "NUMBER": rf"\d++(?:[.,-]\d++)*+(?:st|nd|rd|th)?\b|{_NUMERAL}(?:[ -]{_NUMERAL})*",
}
_ENTITY = re.compile(
    r"\b(?=\w)(?:" + "|".join(f"(?P<{name}>{rule})" for name, rule in _PATTERNS.items()) + ")",
    re.IGNORECASE,
)


def choose_masking(name: str | None) -> dict[str, Any] | None:
    """The spec for `none`, `patterns`, `names`, or a tagger's Hugging Face name, as plain data."""
    if name is None or name == "none":
        return None
    if name == "patterns":
        return {"version": VERSION}
    if name == "names":
        return {"version": VERSION, **TAGGER}
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        return {"version": VERSION, "tagger": name, "revision": _newest_revision(name)}
    raise LabelogError(
        f"There is no masking called {name!r}: use none, patterns, names, or the Hugging Face "
        "name of a tagger."
    )


def load_masker(spec: Mapping[str, Any] | None) -> Masker:
    """The function that masks texts as `spec` says. A tagger is downloaded on first use."""
    if spec is None:
        return list
    if spec.get("version") != VERSION:
        raise LabelogError("These texts were masked by a newer labelog: upgrade it.")
    if "tagger" not in spec:
        return lambda texts: [_replace(text, _match(text)) for text in texts]
    tag = _load_tagger(str(spec["tagger"]), str(spec["revision"]))
    return lambda texts: [_replace(text, _match(text) + tag(text)) for text in texts]


class EntityMasker(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Masking as the first step of a scikit-learn pipeline."""

    def __init__(self, entities: str = "patterns") -> None:
        self.entities = entities

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self.spec_ = choose_masking(self.entities)
        return self

    def transform(self, X: Iterable[str]) -> list[str]:
        return load_masker(self.spec_)(X)


def _newest_revision(name: str) -> str:
    """Its commit, so that a project and its model files mask alike when the hub moves on."""
    from huggingface_hub import hf_hub_download

    from labelog.server.learning.encoders.hub import failing_as

    with failing_as(f"The tagger {name} could not be downloaded"):
        return Path(hf_hub_download(name, "config.json")).parent.name


def _match(text: str) -> list[Span]:
    return [(*found.span(), str(found.lastgroup)) for found in _ENTITY.finditer(text)]


def _replace(text: str, spans: list[Span]) -> str:
    """Overlapping spans merge into the one that starts first."""
    pieces, done = [], 0
    for start, end, placeholder in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], placeholder]
        done = max(done, end)
    return "".join(pieces) + text[done:]


@cache
def _load_tagger(name: str, revision: str) -> Callable[[str], list[Span]]:
    try:
        import transformers
    except ImportError:
        raise LabelogError(
            f"Masking names needs a tagger: {how_to_add('neural')}, or mask only patterns."
        ) from None
    library: Any = transformers
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    # The name may come from someone else's file: take weights only, never pickles or code.
    source = {"revision": revision, "trust_remote_code": False}
    try:
        model = library.AutoModelForTokenClassification.from_pretrained(
            name, use_safetensors=True, **source
        )
        tokenizer = library.AutoTokenizer.from_pretrained(name, **source)
    except (OSError, ValueError) as error:
        raise LabelogError(
            f"The tagger {name} could not be loaded: check its name and the network, and that "
            "it has safetensors weights."
        ) from error
    if not any(label.endswith(tuple(TAGGED)) for label in model.config.label2id):
        raise LabelogError(f"{name} tags neither PER nor LOC: choose a named-entity tagger.")
    tagger = library.pipeline(
        "token-classification",
        model=model,
        tokenizer=tokenizer,
        aggregation_strategy="first",
        stride=32,
        device="cpu",
    )
    return lambda text: [
        (entity["start"], entity["end"], TAGGED[entity["entity_group"]])
        for entity in (tagger(text) if text.strip() else [])
        if entity["entity_group"] in TAGGED
    ]
