"""Decides which item a person gets next. It never waits for a model."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from labelog.server.dealing.checking import Checking, goal_of
from labelog.server.dealing.deals import Deal, Queue
from labelog.server.dealing.draws import Draws, unanswered
from labelog.server.dealing.leases import Holder, Leases
from labelog.server.learning.examples import Indices
from labelog.server.learning.reserve import MAX_TEST_ANSWERS, shuffle_keys, test_card_due
from labelog.store import events
from labelog.store.answers import NONE, Source
from labelog.store.codec import pack
from labelog.store.events import ACTOR
from labelog.store.question import SKIPPED, UNLABELED, Question
from labelog.store.state import State
from labelog.store.writer import Writer

TEST_REASON = "drawn at random, to measure the model"
CHECK_REASON = "drawn at random, to test the model's labels for the rest"
RANDOM_REASON = "drawn at random"
RANKED_CARDS_TOLERATED = 20
"""Once a selector has picked more than this among the reserved items, they are no fair sample."""


class Dealer:
    def __init__(self, writer: Writer, lease_seconds: float) -> None:
        self._writer, self._state = writer, writer.live
        self.leases = Leases(writer, lease_seconds)
        self.draws = Draws(self._state)
        picks, tests = writer.remembered().get("queue", ((), ()))
        self.queue = Queue(tuple(Deal(*x) for x in picks), tuple(Deal(*x) for x in tests))
        self._walks = _Walks(self._state, self.draws)
        self.tests_wanted: dict[str, int] = {}
        """Per person who asked for test cards now: the number of test cards to reach."""
        self._checking: Checking | None = None
        self._judged_at = 0

    def judge_goal(self) -> None:
        """Records that the goal is met, if it now is."""
        state = self._state
        if self._judged_at != state.seq:
            self._judged_at, goal = state.seq, goal_of(state)
            self._checking = Checking.current(state, self._checking)
            checking = None if state.finish.met else self._checking
            if goal and checking and (met := checking.verdict(goal)):
                self._writer.append(ACTOR, met)

    def deal(self, holder: Holder) -> Deal | None:
        """The holder's item while it has an open question, and then the best one that is free."""
        actor, state = holder[0], self._state
        self.judge_goal()
        if state.finish.met and state.test_cards >= self.tests_wanted.get(actor, 0):
            self.leases.release(holder)
            return None
        if self._walks.made_after != state.last_reopening:
            self.draws = self.draws.current(state)
            self._walks = _Walks(state, self.draws)
        self._free_overtaken(holder)
        others = [lease for _, lease in self.leases.others(holder)]
        taken = frozenset().union(*(lease.rows for lease in others))
        for deal in self._by_priority(holder, sum(lease.deal.test for lease in others)):
            if self.open_question(actor, deal) and not taken & self._rows_asked(actor, deal):
                return self.hand(holder, deal)
        if left_behind := self.leases.left_behind(holder):
            self.leases.release(left_behind[0])
            return self.deal(holder)
        self.leases.release(holder)
        return None

    def _free_overtaken(self, holder: Holder) -> None:
        """No draw counts while an earlier one is open, so that one can't wait out its lease."""
        if self._checking and (others := self.leases.others(holder)):
            row = self._checking.holds_up(len(others) + 1)
            for other, lease in others:
                if row in lease.rows or row == lease.deal.row:
                    self.leases.release(other)

    def hand(self, holder: Holder, deal: Deal) -> Deal:
        self.leases.grant(holder, deal, self._rows_asked(holder[0], deal))
        return deal

    def open_question(self, actor: str, deal: Deal) -> Question | None:
        for question in self._state.questions:
            if self._is_open(question, actor, deal):
                return question
        return None

    def is_held_out(self, question: Question, row: int) -> bool:
        """It is a test item, or the test draw may reach it."""
        tested = any(answer.test for _, answer in question.answers.on(row))
        return tested or bool(self.draws.current(self._state).reserved[row])

    def wants_several(self, actor: str, row: int) -> bool:
        return self._overlapped(actor, Deal(row, "")).people > 1

    def _rows_asked(self, actor: str, deal: Deal) -> frozenset[int]:
        questions = (each for each in self._state.questions if self._is_open(each, actor, deal))
        return frozenset(question.asked_row(deal.row) for question in questions)

    def _is_open(self, question: Question, actor: str, deal: Deal) -> bool:
        row = question.asked_row(deal.row)
        verdict = question.own.item(row)
        if deal.row in question.redacted:
            return False
        if question.answers.latest[row] == NONE:
            return bool(verdict == UNLABELED)
        # Nobody looked at an item that got a bulk answer, so it can still be a test card.
        drawn = deal.test or deal.check
        unseen = drawn and verdict >= 0 and question.answers[verdict].source == Source.BULK
        if not (verdict in (UNLABELED, SKIPPED) or row in question.awaiting or unseen):
            return False
        return self._state.people.get(actor) not in question.standing(row).votes

    def _by_priority(self, holder: Holder, tests_out: int) -> Iterator[Deal]:
        actor, state, walks = holder[0], self._state, self._walks
        if held := self.leases.of(holder):
            yield held
        elif len(state.questions) > 1 and (actions := state.actions.get(actor)):
            last = self._writer.event(actions[-1]).event
            if isinstance(last, events.CardEvent):
                yield Deal.repeating(last)
        yield from self._second_opinions(actor)

        def is_open(test: bool) -> Callable[[int], bool]:
            return lambda row: bool(self.open_question(actor, Deal(row, "", test=test)))

        shortlists = {deal.row: deal for deal in self.queue.tests}
        wanted = state.test_cards + tests_out < self.tests_wanted.get(actor, 0)
        met = state.finish.met
        if self._checking and not (wanted or met):
            for row in walks.of_check(self._checking).rows(actor, is_open(True)):
                deal = shortlists.get(row, Deal(row, ""))
                yield self._overlapped(actor, deal._replace(reason=CHECK_REASON, check=True))
        if wanted or (not met and self._test_is_due(tests_out)):
            for row in walks.tests.rows(actor, is_open(True)):
                self._draw_answered(row)
                deal = shortlists.get(row, Deal(row, ""))
                yield self._overlapped(actor, deal._replace(reason=TEST_REASON, test=True))
        if met:
            return
        for deal in self.queue.picks:
            if is_open(False)(deal.row):
                yield self._overlapped(actor, deal)
        for row in walks.rest.rows(actor, is_open(False)):
            yield self._overlapped(actor, Deal(row, RANDOM_REASON))

    def why_no_tests(self) -> str:
        """Why there can be no more test cards, if so."""
        if self._screened():
            return "Screening has picked among the test items, so they are no fair sample."
        order = self.draws.current(self._state).test_order
        if not any((each.verdicts(order) == UNLABELED).any() for each in self._state.questions):
            return "No item that is reserved for testing is left unanswered."
        return ""

    def _screened(self) -> bool:
        state = self._state
        return state.selector.ranks_reserved or state.ranked_cards > RANKED_CARDS_TOLERATED

    def _test_is_due(self, tests_out: int) -> bool:
        state = self._state
        if self._screened():
            return False
        share = state.project.test_share
        # After a revert the test set catches up at twice its pace, and not in one run of cards.
        if (state.cards_since_test + 1) * share < 0.5:
            return False
        return test_card_due(state.cards, state.test_cards + tests_out, share)

    def _draw_answered(self, reached: int) -> None:
        """The test set is a prefix of one random order, whoever answered its items and why."""
        order = self.draws.test_order[:MAX_TEST_ANSWERS]
        places = np.flatnonzero(order == reached)
        passed = order[: places[0] + 1] if len(places) else order
        for question in self._state.questions:
            latest = question.answers.latest
            rows = np.unique(np.where(latest[passed] == NONE, question.leader[passed], passed))
            given = question.answers.table[latest[rows][latest[rows] != NONE]]
            given = given[~given["test"] & ~given["withdrawn"] & (given["source"] != Source.BULK)]
            if len(rows := given["row"][given["choice"] != NONE]):
                self._writer.append(ACTOR, events.AnswersDrawn(question.asked.question, pack(rows)))

    def _second_opinions(self, actor: str) -> Iterator[Deal]:
        for question in self._state.questions:
            seen = self._walks.seen[actor, question.asked.question]
            for row in sorted(question.awaiting - seen):
                votes = question.standing(row).votes
                if self._state.people.get(actor) in votes:
                    seen.add(row)
                    continue
                shown = (question.answers[index] for index, _ in votes.values())
                first = self._writer.event(max(shown, key=lambda each: each.people).seq).event
                assert isinstance(first, events.CardEvent)
                yield Deal.repeating(first)

    def _overlapped(self, actor: str, deal: Deal) -> Deal:
        state, overlap = self._state, self._state.overlap
        if not overlap.share:
            return deal
        if int(shuffle_keys(deal.row, state.project.seed, "overlap")[0]) >= overlap.share * 2**64:
            return deal
        people = min(overlap.people, len(state.due | {state.people.get(actor, NONE)}))
        return deal._replace(people=people, agree=min(overlap.agree, people))


class _Walk:
    """Rows in a fixed order, with each person's place in it, so that nobody starts over."""

    def __init__(self, rows: Indices) -> None:
        self._rows = rows
        self._places: dict[str, int] = {}

    def rows(self, actor: str, is_open: Callable[[int], bool]) -> Iterator[int]:
        for place in range(self._places.get(actor, 0), len(self._rows)):
            if is_open(row := self._rows.item(place)):
                yield row
            elif place == self._places.get(actor, 0):
                self._places[actor] = place + 1


class _Walks:
    """Good until something reopens an item."""

    def __init__(self, state: State, draws: Draws) -> None:
        self._state, self._draws = state, draws
        self.made_after = state.last_reopening
        self.seen: dict[tuple[str, int], set[int]] = defaultdict(set)
        self._checks: dict[int, _Walk] = {}

    def of_check(self, checking: Checking) -> _Walk:
        if checking.started not in self._checks:
            self._checks = {checking.started: _Walk(checking.check.draws)}
        return self._checks[checking.started]

    @cached_property
    def tests(self) -> _Walk:
        flags, order = unanswered(self._state), self._draws.test_order
        for question in self._state.questions:
            settling = question.settling()
            flags[settling["row"][settling["source"] == Source.BULK]] = True
        return _Walk(order[flags[order]])

    @cached_property
    def rest(self) -> _Walk:
        """Then the reserved rows, duplicates whose turn has a question, and others' skips."""
        flags, draws = unanswered(self._state), self._draws
        early = draws.order[(flags & ~draws.reserved)[draws.order]]
        late = draws.test_order[flags[draws.test_order]]
        skipped = [np.flatnonzero(each.own == SKIPPED) for each in self._state.questions]
        return _Walk(
            np.concatenate([early, late, np.flatnonzero(flags & ~draws.distinct), *skipped])
        )
