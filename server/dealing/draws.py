"""The seeded orders of a project's rows. They depend on the items alone, never on the answers."""

from functools import cached_property

import numpy as np

from labelog.server.learning.examples import Flags, Indices
from labelog.server.learning.reserve import is_reserved, shuffle_keys
from labelog.store.question import UNLABELED
from labelog.store.state import State


class Draws:
    def __init__(self, state: State) -> None:
        self.size = state.size
        self._project = state.project
        self._original = state.original
        self.groups = state.groups()

    def current(self, state: State) -> "Draws":
        return self if self.size == state.size else Draws(state)

    @cached_property
    def reserved(self) -> Flags:
        return is_reserved(self.groups, self._project.test_share, self._project.seed)

    @cached_property
    def distinct(self) -> Flags:
        """The rows that repeat no earlier one."""
        flags: Flags = self._original == np.arange(self.size)
        return flags

    @cached_property
    def order(self) -> Indices:
        """The distinct rows, in the order in which they are encoded and fall back on."""
        return self._shuffled(self.distinct, "pool")

    @cached_property
    def test_order(self) -> Indices:
        return self._shuffled(self.distinct & self.reserved, "test")

    def _shuffled(self, flags: Flags, purpose: str) -> Indices:
        rows = np.flatnonzero(flags)
        return rows[np.argsort(shuffle_keys(rows, self._project.seed, purpose))]


def unanswered(state: State) -> Flags:
    """The rows on which some question is still open."""
    flags = np.zeros(state.size, bool)
    for question in state.questions:
        flags |= question.verdicts() == UNLABELED
    return flags
