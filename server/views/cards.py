"""Lays out a deal as the card that a person sees."""

import json
import re
from dataclasses import replace

import numpy as np

from labelog.server.dealing.deals import Deal, Ranking, Tickets
from labelog.server.protocol.replies import Card, Recommendation
from labelog.store import events
from labelog.store.items import Item
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

RECOMMENDATIONS = 9
CONTEXT_TURNS = 6
_MOST_ROWS = 60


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
    if not deal.test:
        iteration = deal.iteration if ranking else 0
        shown = replace(shown, recommended=ranking or _by_counts(question), iteration=iteration)
    item, labels = reader.items[row], question.labels
    text, context = _text_and_context(reader, state, question, item)
    shortlisted = ranking if deal.test and len(labels.live) > RECOMMENDATIONS else ()
    return Card(
        item.id,
        text,
        question.asked.name,
        deal.reason,
        tickets.issue(actor, shown),
        tuple(Recommendation(labels.all[label].name, p) for label, p in shown.recommended),
        shown.iteration,
        deal.test,
        tuple(sorted((labels.all[label].name for label, _ in shortlisted), key=str.casefold)),
        context=context,
        image=item.image,
        # A highlighted word would hint at the model's answer.
        highlights={} if deal.test else _highlights(question, text),
    )


def _in_todays_labels(question: Question, ranking: Ranking) -> Ranking:
    heirs: dict[int, float] = {}
    for label, probability in ranking:
        if (heir := question.labels.heir(label)) is not None:
            heirs[heir] = min(heirs.get(heir, 0.0) + probability, 1.0)
    return tuple(sorted(heirs.items(), key=lambda pair: -pair[1]))


def _by_counts(question: Question) -> Ranking:
    """What can be said before a model has looked: each label's share of the latest answers."""
    counts = {label.id: 1 for label in question.labels.live}
    for choice in question.answers.table["choice"][-100:].tolist():
        if choice >= 0:
            for label in question.labels.resolve(question.answers.choices[choice]) or ():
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
        text = "\n".join(_turns(reader, state, np.sort(question.family(row))[:_MOST_ROWS]))
    if first == row:
        return text, tuple(json.loads(item.context or "[]"))
    earlier = first + np.flatnonzero(state.dialogue[first:row] == first)
    return text, tuple(_turns(reader, state, earlier[-_MOST_ROWS:])[-CONTEXT_TURNS:])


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
