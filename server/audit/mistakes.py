"""The answers that deserve a second look, because the other answers contradict them.

Test answers are left out, or the model would be marking its own work.
"""

from dataclasses import replace

import numpy as np

from labelog.server.audit.search import matches
from labelog.server.dealing.draws import Draws
from labelog.server.fitting.datasets import make_dataset, plan_features
from labelog.server.fitting.stored_examples import StoredExamples
from labelog.server.fitting.takeaway import FinalModels
from labelog.server.learning.metrics import label_errors
from labelog.server.protocol.replies import Matches
from labelog.store.answers import Source
from labelog.store.question import Question
from labelog.store.reader import Reader
from labelog.store.state import State

_MOST_SCANNED = 20_000


def likely_mistakes(reader: Reader, state: State, question: Question, limit: int) -> Matches:
    dataset = FinalModels(reader, state).dataset(question, scored=True)
    found = label_errors.assess(dataset)
    rows, names = found.rows.tolist(), np.array(dataset.classes, object)
    places = [
        place
        for place in label_errors.doubted(found).tolist()
        if question.own[rows[place]] >= 0 and not _looked_at_twice(question, rows[place])
    ]
    listed = []
    for place in places[: max(limit, 0)]:
        answer, instead = question.answers[question.own[rows[place]]], names[found.favored[place]]
        who, time = list(state.people)[answer.person] or "import", reader.event(answer.seq).time
        detail = (
            f"{min(found.chance[place], 0.99):.0%} likely a mistake · "
            f"{who}, {time[:10]} {time[11:16]} UTC · "
            f"the other answers say {', '.join(instead) or 'none of these'}"
        )
        (match,) = matches(reader, question, [(rows[place], detail)])
        listed.append(replace(match, instead=tuple(instead)))
    return Matches(len(places), tuple(listed), _stretches(state, question, found))


def careless_stretches(reader: Reader, state: State, question: Question) -> tuple[str, ...]:
    """Among the latest answers, and with the vectors that the file has."""
    answers = question.settling()[-_MOST_SCANNED:]
    if np.count_nonzero(answers["source"] == Source.PERSON) < label_errors.SHORTEST_STRETCH:
        return ()
    draws = Draws(state)
    encoder, pool = plan_features(state, draws)
    dataset = make_dataset(state, draws, question, StoredExamples(reader, state, encoder), pool)
    scanned = np.intersect1d(dataset.get_train_indices(), answers["row"])
    dataset.withheld = ~np.isin(np.arange(state.size), scanned)
    return _stretches(state, question, label_errors.assess(dataset))


def _stretches(state: State, question: Question, found: label_errors.Assessment) -> tuple[str, ...]:
    """A sentence on each, with the conditions that revert it."""
    answers = question.settling()
    answers = answers[(answers["source"] == Source.PERSON) & np.isin(answers["row"], found.rows)]
    randomness, sentences = found.randomness[np.searchsorted(found.rows, answers["row"])], []
    for name, person in state.people.items():
        own = answers["person"] == person
        for stretch in label_errors.random_stretches(randomness[own]):
            first, last = answers["seq"][own][[stretch[0], stretch[-1]]].tolist()
            sentences.append(
                f"{len(stretch):,} answers in a row by {name} look careless, from event {first} to "
                f"{last}. To withdraw them: /revert by {name} event {first}-{last}"
            )
    return tuple(sentences)


def _looked_at_twice(question: Question, row: int) -> bool:
    standing = [answer for _, answer in question.answers.on(row) if not answer.withdrawn]
    seen = (Source.PERSON, Source.PAGE)
    people = [each.person for each in standing if each.source in seen and each.choice >= 0]
    return len(people) > len(set(people)) or any(
        answer.source == Source.ADJUDICATION for answer in standing
    )
