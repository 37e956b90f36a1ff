"""Lays out a deal as the card that a person sees."""

import json
import re
from dataclasses import replace

import numpy as np

from labelog.server.dealing.deals import Deal, Ranking, Tickets
from labelog.server.protocol.records import table_cells
from labelog.server.protocol.replies import Card, Recommendation, Suggestion
from labelog.store import events
from labelog.store.items import Item
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

RECOMMENDATIONS = 9
CONTEXT_TURNS = 6
_CONTEXT_ROWS = 60
MOST_ROWS = 2000


def make_card(
    reader: Reader,
    state: State,
    tickets: Tickets,
    actor: str,
    question: Question,
    deal: Deal,
    kind: type[events.CardEvent] = events.ItemLabeled,
) -> Card:
    number, row = question.asked.question, question.asked_row(deal.row)
    ranking = _in_todays_labels(question, deal.ranking(number))
    shown = kind(row, number, None, deal.reason, (), 0, None, deal.test, deal.people, deal.agree)
    shown, drawn = replace(shown, check=deal.check), deal.test or deal.check
    if not drawn:
        iteration = deal.iteration if ranking else 0
        shown = replace(shown, recommended=ranking or _by_counts(question), iteration=iteration)
    item, labels = reader.items[row], question.labels
    text, context = _text_and_context(reader, state, question, item)
    if state.project.kind == "table" and item.text:
        text = json.dumps(table_cells(item.text, item.columns()), ensure_ascii=False)
    parts, beside = _columns(state, item) if question.asked.per == "item" else ({}, {})
    blind = drawn or deal.blind
    shortlisted = ranking if drawn and len(labels.live) > RECOMMENDATIONS else ()
    return Card(
        item.id,
        text,
        question.asked.name,
        deal.reason,
        tickets.issue(actor, shown),
        tuple(Recommendation(labels.all[label].name, p) for label, p in shown.recommended),
        shown.iteration,
        drawn,
        tuple(sorted((labels.all[label].name for label, _ in shortlisted), key=str.casefold)),
        context=context,
        image=item.image,
        # A highlighted word would hint at the model's answer.
        highlights={} if blind else _highlights(question, text),
        suggestions=() if blind else tuple(Suggestion(*x) for x in question.suggested(row)),
        parts=parts,
        beside=beside,
    )


def _columns(state: State, item: Item) -> tuple[dict[str, str], dict[str, str]]:
    source = next((x for x in state.sources if x.first <= item.row < x.first + x.count), None)
    if source is None or not (source.show_columns or len(source.text_columns) > 1):
        return {}, {}
    cells = {name: str(cell) for name, cell in item.columns().items() if cell not in (None, "")}
    parts, beside = (
        {name: cells[name] for name in names if name in cells}
        for names in (source.text_columns, source.show_columns)
    )
    whole = len(source.text_columns) > 1 and item.columns().keys() >= set(source.text_columns)
    return parts if whole else {}, beside


def _in_todays_labels(question: Question, ranking: Ranking) -> Ranking:
    heirs: dict[int, float] = {}
    for label, probability in ranking:
        if (heir := question.labels.heir(label)) is not None:
            heirs[heir] = min(heirs.get(heir, 0.0) + probability, 1.0)
    return tuple(sorted(heirs.items(), key=lambda pair: -pair[1]))


def _by_counts(question: Question) -> Ranking:
    """What can be said before a model has looked: each label's share of the latest answers."""
    counts = {label.id: 1 for label in question.labels.live}
    latest = question.answers.table[-100:]
    for row, choice in zip(latest["row"].tolist(), latest["choice"].tolist(), strict=True):
        if choice >= 0 and row not in question.awaiting:
            for label in question.label_ids(choice):
                counts[label] += 1
    best, total = sorted(counts.items(), key=lambda pair: -pair[1]), sum(counts.values())
    return tuple((label, round(count / total, 4)) for label, count in best[:RECOMMENDATIONS])


def _text_and_context(
    reader: Reader, state: State, question: Question, item: Item
) -> tuple[str, tuple[str, ...]]:
    """A turn's or a dialogue's question shows the whole turn or dialogue."""
    row, first = item.row, int(state.dialogue[item.row])
    text = item.text or ""
    if question.asked.per != "item":
        rows = np.sort(question.family(row))
        text = "\n".join(_turns(reader, state, rows[:MOST_ROWS]))
        if len(rows) > MOST_ROWS:
            text += f"\n[{len(rows) - MOST_ROWS:,} more rows follow, too many for a card]"
    if first == row:
        return text, tuple(json.loads(item.context or "[]"))
    earlier = first + np.flatnonzero(state.dialogue[first:row] == first)
    return text, tuple(_turns(reader, state, earlier[-_CONTEXT_ROWS:])[-CONTEXT_TURNS:])


def _turns(reader: Reader, state: State, rows: np.ndarray) -> list[str]:
    turns: dict[int, list[str]] = {}
    for item in reader.items.take(rows.tolist()):
        turns.setdefault(int(state.turn[item.row]), []).append(item.text or "[redacted]")
    return [" ".join(sentences) for sentences in turns.values()]


def _highlights(question: Question, text: str) -> dict[str, str]:
    return {
        word: question.labels.all[label].name
        for (word, label), accepted in question.word_labels().items()
        if accepted and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
    }
