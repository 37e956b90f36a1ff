"""Where a project stands, as `labelog status` gives it."""

from collections.abc import Iterator
from typing import Any

from labelog.server.views.entries import encoder_name
from labelog.server.views.overview import current_score
from labelog.store.question import Question
from labelog.store.state import State


def status(state: State) -> dict[str, Any]:
    return {
        **state.tally.counts(),
        "redacted": len(state.redacted),
        "events": state.seq,
        "iteration": state.iteration,
        "head": state.hash.hex(),
        "selector": state.selector_name,
        "model": state.model.name,
        "encoder": encoder_name(state.features.spec),
        "encoded": int(state.features.encoded[state.original].sum()),
        "questions": {each.asked.name: _question(state, each) for each in state.questions},
    }


def _question(state: State, question: Question) -> dict[str, Any]:
    score = current_score(state, question)
    names = (label.name for label in question.labels.live)
    return {
        "labels": dict(zip(names, question.label_counts(), strict=True)),
        "test_items": int(question.settling_column("test").sum()),
        "scores": {name: vars(each) for name, each in score.measures.items()} if score else {},
        "scored_on": score.test_items if score and score.measures else 0,
    }


def status_blocks(facts: dict[str, Any]) -> Iterator[tuple[list[str], list[tuple[str, ...]]]]:
    """Lines to show, each group with the rows of a table that follows it."""
    counts = "{items:,} items · {labeled:,} labeled · {skipped:,} skipped · {unlabeled:,} left"
    extras = "".join(f" · {facts[key]:,} {key}" for key in ("disputed", "redacted") if facts[key])
    encoder = "{encoder} ({encoded:,} encoded)" if facts["encoder"] else "none"
    parts = f"model {{model}} · selector {{selector}} · encoder {encoder}"
    log = "iteration {iteration:,} · {events:,} events · head {head}"
    yield [counts.format(**facts) + extras, parts.format(**facts), log.format(**facts)], []
    for name, question in facts["questions"].items():
        rows = [("", label, f"{count:,}") for label, count in question["labels"].items()]
        yield ["", f"{name}: {_scores(question)}"], [*rows]


def _scores(question: dict[str, Any]) -> str:
    figures = [
        f"{measure} {each['value']:.2f}"
        + (f" ({each['low']:.2f} to {each['high']:.2f})" if each["low"] < each["high"] else "")
        for measure, each in question["scores"].items()
    ]
    waiting = "no score until the next retrain"
    if question["test_items"] < 30:
        waiting = "too few test items yet"
    count = question["scored_on"] or question["test_items"]
    return f"{' · '.join(figures) or waiting} · test items: {count:,}"
