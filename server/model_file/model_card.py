"""A model's card as text."""

from collections.abc import Mapping
from typing import Any

SHOWN_LABELS = 12
_OWN = (
    "kind",
    "encoder",
    "vector_width",
    "masking",
    "text_columns",
    "holds",
    "questions",
    "scores",
)


def describe_card(card: Mapping[str, Any]) -> str:
    """Label names are as they were given: make them safe before writing them to a terminal."""
    lines = [f"A model for {card['kind']} items"]
    for name, question in card["questions"].items():
        lines += _question(name, question)
        if name in card.get("scores", ()):
            lines.append(f"  {_scores(card['scores'][name])}")
    for key, value in card.items():
        if key not in _OWN and value is not None:
            lines.append(f"{key.replace('_', ' ').capitalize()}: {value}")
    lines.append(f"Needs: {', '.join(_needs(card)) or 'nothing but labelog'}")
    lines.append(f"Holds: the labels; {'; '.join(card['holds'])}. It holds no item's text.")
    return "\n".join(lines)


def _question(name: str, question: Mapping[str, Any]) -> list[str]:
    pairs = zip(question["labels"], question["counts"], strict=True)
    counts = [f"{label} {n:,}" for label, n in sorted(pairs, key=lambda pair: -pair[1])]
    if len(counts) > SHOWN_LABELS:
        counts[SHOWN_LABELS:] = [f"and {len(counts) - SHOWN_LABELS} more"]
    model = question["model"]["name"]
    traits = ", multi-label" * question["multi_label"] + ", offsets" * bool(question["offsets"])
    if (per := question.get("per", "item")) != "item":
        traits += f", per {per}"
    return [
        f"{name}: the {model} model on {question['answers']:,} answers{traits}",
        f"  {', '.join(counts)}",
    ]


def _needs(card: Mapping[str, Any]) -> list[str]:
    encoder, tagger = (card["encoder"] or {}).get("name", ""), (card["masking"] or {}).get("tagger")
    # The encoders that are part of labelog have bare names; hub names and folders have slashes.
    needs = [f"the encoder {encoder}"] if {"/", "\\"} & set(encoder) else []
    if tagger:
        needs.append(f"the tagger {tagger}")
    if tagger or any(question["family"] == "network" for question in card["questions"].values()):
        needs.append("the neural extra")
    return needs


def _scores(scores: Mapping[str, Any]) -> str:
    figures = [
        f"{name.replace('_f1', '-F1').replace('_', ' ')} {value:.3f}"
        + (" ({:.2f} to {:.2f})".format(*span) if (span := scores.get(f"{name}_interval")) else "")
        for name, value in scores.items()
        if name != "test_items" and not name.endswith("_interval")
    ]
    if not figures:
        count = scores["test_items"]
        return f"No score: too few test items ({count}). While labeling, /test deals more."
    return f"On {scores['test_items']:,} test items: {', '.join(figures)}"
