"""Tells a key that was meant for the card from one that was held down, pasted or too early.

A terminal reports no key releases, so all there is to go by is when each key arrived.
"""

import math
from typing import NamedTuple

REPEAT = 0.1
"""Seconds. A held key repeats faster than this, and a finger does not."""
BURST = 0.02
"""Different keys this close together come from a paste."""
CLUMP = 0.005
"""No keyboard repeats this fast."""
GLANCE = 0.05
"""No one has read a card that was on screen for less than this."""
REPEAT_DELAY = 0.8
"""The longest that keyboards wait before a held key begins to repeat."""


class Key(NamedTuple):
    name: str
    text: str
    """What it types, if anything."""
    time: float
    """When it arrived, by `time.perf_counter`."""


class KeyGuard:
    """Groups the keys into runs, such as a paste or a key's repeats. A run acts only once."""

    def __init__(self) -> None:
        self._last = Key("", "", -math.inf)
        self._repeats = 0
        self._acted = False
        self._may_be_repeat = False
        self._answer_in_doubt = False

    def see(self, key: Key) -> None:
        """Every key passes through here, in order."""
        gap, same = key.time - self._last.time, key.name == self._last.name
        self._last = key
        if gap < (REPEAT if same else BURST):
            # Keys that arrive in one clump were held up on their way, not held down.
            self._repeats += same and gap > CLUMP
        else:
            self._may_be_repeat = same and gap < REPEAT_DELAY
            self._acted = self._answer_in_doubt = False
            self._repeats = 0

    def came_after(self, painted_at: float) -> bool:
        return self._last.time >= painted_at + GLANCE

    def claim(self) -> bool:
        """True for the first key of a run that asks."""
        first, self._acted = not self._acted, True
        return first

    def note_answer(self) -> None:
        self._answer_in_doubt = self._may_be_repeat

    def answered_by_accident(self) -> bool:
        """True once, when the key that gave the last answer turns out to have been held down.

        The first repeat comes after a pause, like a second press. Only the next ones give it away.
        """
        caught = self._answer_in_doubt and self._repeats >= 2
        self._answer_in_doubt &= not caught
        return caught
