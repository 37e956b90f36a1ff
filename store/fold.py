"""The one fold from events to state, for the live project and for any point in its past."""

from array import array
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from labelog.store import events, goal_steps
from labelog.store.answers import MOST_PEOPLE, NONE, Answer, Source
from labelog.store.codec import unpack
from labelog.store.question import SKIPPED, Question
from labelog.store.state import Features, State

Step = TypeVar("Step", bound=Callable[[State, Any, str], None])
_STEPS: dict[type, Callable[[State, Any, str], None]] = {}
_FEW_ROWS = 16


def apply(state: State, logged: events.Logged) -> None:
    state.seq, state.time = logged.seq, logged.time
    _STEPS[type(logged.event)](state, logged.event, logged.actor)
    if state.finish.goal:
        goal_steps.follow(state, logged.event)
    # Last, so that a snapshot of a step cut short by Ctrl-C fits no event and is passed over.
    state.hash = logged.hash


def _step(function: Step) -> Step:
    kind = get_type_hints(function)["event"]
    _STEPS.update(dict.fromkeys(kind.__subclasses__() or [kind], function))
    return function


@_step
def _created(state: State, event: events.ProjectCreated, actor: str) -> None:
    state.project, state.uid = event, event.uid


@_step
def _forked(state: State, event: events.ProjectForked, actor: str) -> None:
    state.uid = event.uid


@_step
def _recovered(state: State, event: events.ProjectRecovered, actor: str) -> None:
    state.recovered.append(state.seq)


@_step
def _items_added(state: State, event: events.ItemsAdded, actor: str) -> None:
    first = state.size

    def extended(leaders: NDArray[np.int32], pairs: events.Packed) -> NDArray[np.int32]:
        leaders = np.concatenate([leaders, np.arange(first, first + event.count, dtype=np.int32)])
        rows, firsts = unpack(pairs).reshape(-1, 2).T
        leaders[rows] = firsts
        return leaders

    state.original = extended(state.original, event.duplicates)
    state.turn = extended(state.turn, event.turns)
    state.dialogue = extended(state.dialogue, event.dialogues)
    state.features.encoded = np.concatenate([state.features.encoded, np.zeros(event.count, bool)])
    for question in state.questions:
        question.add_rows(state.leaders(question.asked.per)[first:])
    _reopened(state)


@_step
def _source_read(state: State, event: events.SourceRead, actor: str) -> None:
    state.sources.append(replace(event, rows=None, cells=()))  # Those grow with the file.


@_step
def _redacted(state: State, event: events.ItemRedacted, actor: str) -> None:
    state.redacted.update(event.rows)
    state.features.encoded[list(event.rows)] = False
    for row in event.rows:
        state.flags.pop(row, None)
        state.remarks.setdefault(row, []).append(state.seq)
    state.quotes.update(event.quotes)
    for question in state.questions:
        question.words = {seq: x for seq, x in question.words.items() if seq not in state.quotes}
    _settle_redacted(state)
    state.last_lesson = state.seq


@_step
def _noted(state: State, event: events.ItemNoted, actor: str) -> None:
    state.remarks.setdefault(event.row, []).append(state.seq)
    if event.flag:
        state.flags[event.row] = state.seq
    elif event.flag is not None:
        state.flags.pop(event.row, None)


@_step
def _question_added(state: State, event: events.QuestionAdded, actor: str) -> None:
    question = Question(event, due=set(state.due))
    question.add_rows(state.leaders(event.per))
    state.questions.append(question)
    _reopened(state)


@_step
def _labels_changed(state: State, event: events.LabelsChanged, actor: str) -> None:
    question = state.questions[event.question]
    question.labels.change(state.seq, event.labels)
    state.last_lesson = state.seq
    if event.change != "find":
        _undoable(state, actor)
    if event.change not in ("rename", "describe", "pin"):
        _settle_labels(state, question, [label.id for label in event.labels])


@_step
def _instructed(state: State, event: events.InstructionsChanged, actor: str) -> None:
    state.instructions.wordings[state.seq] = event.text
    _undoable(state, actor)


@_step
def _word_labeled(state: State, event: events.WordLabeled, actor: str) -> None:
    state.questions[event.question].words[state.seq] = (event.word, event.label, event.accepted)
    state.last_lesson = state.seq
    _undoable(state, actor)


@_step
def _card_answered(state: State, event: events.CardEvent, actor: str) -> None:
    question, row = state.questions[event.question], event.row
    answers, person = question.answers, _person(state, actor)
    final = isinstance(event, events.ItemAdjudicated)
    if not final and person not in state.due and actor not in state.revoked:
        _set_due(state, state.due | {person})
    if not _cards_on(state, row):
        state.cards += 1
        state.test_cards += event.test
        state.cards_since_test = 0 if event.test else state.cards_since_test + 1
        state.ranked_cards += state.selector.ranks_reserved
    answers.grow(1)[0] = (
        state.seq,
        row,
        person,
        answers.number(event.labels),
        Source.ADJUDICATION if final else Source.PERSON,
        event.test or row in question.drawn,
        event.people,
        event.agree,
        event.recommended[0][0] if event.recommended and event.iteration else NONE,
        event.recommended[0][1] if event.recommended else 0.0,
        event.seconds or 0.0,
        False,
        answers.latest[row],
    )
    alone = answers.latest.item(row) == NONE and event.people == 1 and row not in question.redacted
    answers.latest[row] = len(answers.table) - 1
    if alone and event.labels is not None:  # Most answers are, and replay spends its time here.
        question.own[row] = len(answers.table) - 1
        _recount(state, question, row)
    else:
        _settle(state, question, (row,))
    _undoable(state, actor)
    state.last_lesson = state.seq


@_step
def _answers_added(state: State, event: events.AnswersAdded, actor: str) -> None:
    question = state.questions[event.question]
    answers, rows = question.answers, unpack(event.rows)
    imported = event.source == "import"
    indices = np.arange(len(answers.table), len(answers.table) + len(rows), dtype=np.int32)
    added = answers.grow(len(rows))
    added["seq"], added["row"], added["source"] = state.seq, rows, Source[event.source.upper()]
    added["source"][np.isin(rows, unpack(event.final_rows))] = Source.ADJUDICATION
    added["person"] = _person(state, (event.annotator or "") if imported else actor)
    added["choice"] = np.array([answers.number(each) for each in event.choices])[
        unpack(event.picks)
    ]
    added["test"] = np.isin(rows, np.union1d(unpack(event.test_rows), list(question.drawn)))
    added["people"], added["agree"], added["guess"] = 1, 1, NONE
    if event.source == "combined":
        added["people"] = [min(len(question.standing(row).votes), MOST_PEOPLE) for row in rows]
    added["previous"] = answers.latest[rows]
    answers.latest[rows] = indices
    # A row's only answer settles it, and a large import is nothing but those.
    alone = (
        (added["previous"] == NONE) & (added["choice"] != NONE) & (question.own[rows] != SKIPPED)
    )
    question.own[rows[alone]] = indices[alone]
    vars(state).pop("tally", None)
    _settle(state, question, rows[~alone].tolist())
    state.last_lesson = state.seq
    if not imported:
        _undoable(state, actor)


@_step
def _answers_drawn(state: State, event: events.AnswersDrawn, actor: str) -> None:
    question, rows = state.questions[event.question], unpack(event.rows)
    question.drawn.update(rows.tolist())
    question.answers.table["test"][np.isin(question.answers.table["row"], rows)] = True
    state.last_lesson = state.seq


@_step
def _suggested(state: State, event: events.SuggestionsAdded, actor: str) -> None:
    question = state.questions[event.question]
    suggested, rows = question.source(event.source), question.leader[unpack(event.rows)]
    numbers = np.array([question.answers.number(choice) for choice in event.choices])
    suggested.choice[rows] = numbers[unpack(event.picks)]
    suggested.confidence[rows] = np.frombuffer(event.confidences, "<f4")
    state.last_lesson = state.seq


@_step
def _suggestions_withdrawn(state: State, event: events.SuggestionsWithdrawn, actor: str) -> None:
    question = state.questions[event.question]
    question.shelved[state.seq] = (event.source, question.suggestions.pop(event.source))
    state.last_lesson = state.seq
    _undoable(state, actor)


@_step
def _undone(state: State, event: events.ActionUndone, actor: str) -> None:
    actions = state.actions[actor]
    del actions[next(at for at in reversed(range(len(actions))) if actions[at] == event.target)]
    if event.target in state.reverts:
        _withdraw(state, unpack(state.reverts.pop(event.target)).tolist(), False)
        state.last_revert = state.seq
    _withdraw(state, [event.target], True)
    state.instructions.undo(event.target, state.seq)
    for question in state.questions:
        question.words.pop(event.target, None)
        if shelved := question.shelved.pop(event.target, None):
            question.source(shelved[0]).fill_from(shelved[1])
        if touched := question.labels.undo(event.target, state.seq):
            _settle_labels(state, question, touched)


@_step
def _reverted(state: State, event: events.AnswersReverted, actor: str) -> None:
    state.reverts[state.seq], state.last_revert = event.targets, state.seq
    _withdraw(state, unpack(event.targets).tolist(), True)
    _undoable(state, actor)


@_step
def _encoder_changed(state: State, event: events.EncoderChanged, actor: str) -> None:
    state.features = Features(state.seq, event.spec, np.zeros(state.size, bool))
    state.last_lesson = state.seq


@_step
def _encoder_pinned(state: State, event: events.EncoderPinned, actor: str) -> None:
    state.features.spec = event.spec


@_step
def _features_built(state: State, event: events.FeaturesBuilt, actor: str) -> None:
    state.features.encoded[unpack(event.rows)] = True
    if event.phrases:
        state.features.phrases.update(event.phrases)
        state.last_lesson = state.seq


@_step
def _selector_changed(state: State, event: events.SelectorChanged, actor: str) -> None:
    state.selector, state.sought = event, state.find_sought(event.name)


@_step
def _model_changed(state: State, event: events.ModelChanged, actor: str) -> None:
    state.model = event
    state.last_lesson = state.seq


@_step
def _model_upgraded(state: State, event: events.ModelUpgraded, actor: str) -> None:
    state.upgraded = state.seq


@_step
def _retrained(state: State, event: events.ModelRetrained, actor: str) -> None:
    state.retrains.append(state.seq)
    state.retrained = event


for _each in goal_steps.STEPS:
    _step(_each)


@_step
def _invited(state: State, event: events.PersonInvited, actor: str) -> None:
    state.roles[event.name] = event.role
    state.revoked.discard(event.name)
    if event.role == "annotator":
        _set_due(state, state.due | {_person(state, event.name)})


@_step
def _revoked(state: State, event: events.PersonRevoked, actor: str) -> None:
    state.revoked.add(event.name)
    _set_due(state, state.due - {_person(state, event.name)})


@_step
def _overlap_changed(state: State, event: events.OverlapChanged, actor: str) -> None:
    state.overlap = event


def _person(state: State, name: str) -> int:
    return state.people.setdefault(name, len(state.people))


def _cards_on(state: State, row: int) -> list[Answer]:
    given = (answer for each in state.questions for _, answer in each.answers.on(row))
    return [answer for answer in given if answer.source == Source.PERSON and not answer.withdrawn]


def _count_cards(state: State, rows: Iterable[int], sign: int) -> None:
    for cards in filter(None, (_cards_on(state, row) for row in rows)):
        state.cards += sign
        drawn = any(cards[0].row in question.drawn for question in state.questions)
        state.test_cards += sign * (min(cards).test and not drawn)


def _undoable(state: State, actor: str) -> None:
    state.actions.setdefault(actor, array("i")).append(state.seq)


def _reopened(state: State) -> None:
    state.last_lesson = state.last_reopening = state.seq
    vars(state).pop("tally", None)
    _settle_redacted(state)


def _settle_redacted(state: State) -> None:
    for question in state.questions:
        gone = {x for x in state.redacted if state.redacted.issuperset(question.family(x).tolist())}
        changed, question.redacted = sorted(gone ^ question.redacted), gone
        _settle(state, question, changed)


def _settle(state: State, question: Question, rows: "list[int] | tuple[int, ...]") -> None:
    if len(rows) > _FEW_ROWS:
        vars(state).pop("tally", None)
    for row in rows:
        question.settle(row)
        _recount(state, question, row)


def _recount(state: State, question: Question, row: int) -> None:
    if "tally" in vars(state):
        state.tally.update(question.family(row))


def _settle_answers(state: State, question: Question, which: NDArray[np.bool_]) -> None:
    if rows := np.unique(question.answers.table["row"][which]).tolist():
        _settle(state, question, rows)
        state.last_lesson = state.last_reopening = state.seq


def _settle_labels(state: State, question: Question, labels: Iterable[int]) -> None:
    # Merged labels go wherever their heir goes.
    merged = (label.id for label in question.labels.all if label.merged_into is not None)
    touched, answers = {*labels, *merged}, question.answers
    choices = [number for number, each in enumerate(answers.choices) if touched.intersection(each)]
    if choices:
        _settle_answers(state, question, np.isin(answers.table["choice"], choices))


def _set_due(state: State, due: set[int]) -> None:
    state.due = due
    for question in state.questions:
        question.due = set(due)
        table = question.answers.table
        _settle_answers(state, question, (table["choice"] == NONE) | (table["people"] > 1))


def _withdraw(state: State, seqs: list[int], withdrawn: bool) -> None:
    if withdrawn:
        state.withdrawn.update(seqs)
    else:
        state.withdrawn.difference_update(seqs)
    for question in state.questions:
        table = question.answers.table
        which: Any = question.answers.of_event(seqs[0])
        if len(seqs) > 1:
            which = np.isin(table["seq"], seqs)
        carded = set(table["row"][which][table["source"][which] == Source.PERSON].tolist())
        _count_cards(state, carded, -1)
        table["withdrawn"][which] = withdrawn
        _count_cards(state, carded, 1)
        _settle(state, question, np.unique(table["row"][which]).tolist())
    state.last_lesson = state.last_reopening = state.seq
