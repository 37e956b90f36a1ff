"""Where a project stands, as `labelog status` gives it."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelog.server.views.entries import encoder_name
from labelog.server.views.goals import goal_view
from labelog.server.views.label_shares import last_shares
from labelog.server.views.overview import question_view
from labelog.store.question import Question
from labelog.store.state import State
from labelog.wording import percent, share_words


def status(state: State, remembered: Mapping[str, Any]) -> dict[str, Any]:
    goal, met = goal_view(state, None), state.finish.met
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
        "goal": goal
        and {
            "measure": goal.measure,
            "target": goal.target,
            goal.measure: goal.target,
            "met": goal.met,
            "guaranteed": met and met.guaranteed,
            "sentence": f"{goal.sentence} {goal.warning}".strip(),
        },
        "questions": {
            each.asked.name: _question(remembered, state, each) for each in state.questions
        },
    }


def _question(remembered: Mapping[str, Any], state: State, question: Question) -> dict[str, Any]:
    view = question_view(state, question, blind=False)
    score = view.score
    return {
        "labels": {label.name: label.count for label in view.labels},
        "shares": {x.label: vars(x.share) for x in last_shares(remembered, state, question).shares},
        "test_items": int(question.settling_column("test").sum()),
        "scores": {name: vars(each) for name, each in score.measures.items()} if score else {},
        "scored_on": score.test_items if score and score.measures else 0,
        "estimate": view.estimate,
        "screening": view.screening and vars(view.screening),
    }


def status_blocks(facts: dict[str, Any]) -> Iterator[tuple[list[str], list[tuple[str, ...]]]]:
    """Lines to show, each group with the rows of a table that follows it."""
    counts = "{items:,} items · {labeled:,} labeled · {skipped:,} skipped · {unlabeled:,} "
    counts += "by the model" if facts["goal"] and facts["goal"]["met"] else "left"
    extras = "".join(f" · {facts[key]:,} {key}" for key in ("disputed", "redacted") if facts[key])
    encoder = "{encoder} ({encoded:,} encoded)" if facts["encoder"] else "none"
    parts = f"model {{model}} · selector {{selector}} · encoder {encoder}"
    log = "iteration {iteration:,} · {events:,} events · head {head}"
    yield [counts.format(**facts) + extras, parts.format(**facts), log.format(**facts)], []
    if goal := facts["goal"]:
        aim = "" if goal["met"] else f"Goal: {goal['measure']} {percent(goal['target'])}. "
        yield ["", aim + goal["sentence"]], []
    for name, question in facts["questions"].items():
        rows = [
            ("", label, f"{count:,}", share_words(**question["shares"][label]))
            for label, count in question["labels"].items()
        ]
        heading = ("", "", "answers", "share of all items (95% interval)")
        yield ["", f"{name}: {_scores(question)}"], [heading, *rows] if rows else []


def _scores(question: dict[str, Any]) -> str:
    figures = [
        f"{measure.replace('_f1', '-F1')} {each['value']:.2f}"
        + (f" ({each['low']:.2f} to {each['high']:.2f})" if each["low"] < each["high"] else "")
        for measure, each in question["scores"].items()
    ]
    if found := question["screening"]:
        return "{found:,} {label} in {read:,} read · {since_last:,} since the last".format(**found)
    waiting = "no score until the next retrain"
    if question["test_items"] < 30:
        waiting = "too few test items yet"
    if question["estimate"] is not None:
        waiting = f"accuracy about {question['estimate']:.2f} (an estimate)"
    count = question["scored_on"] or question["test_items"]
    return f"{' · '.join(figures) or waiting} · test items: {count:,}"
