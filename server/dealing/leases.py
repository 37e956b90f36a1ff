"""Who holds which item, so that nobody duplicates work or strands it."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from labelog.errors import LabelogError
from labelog.server.dealing.deals import Deal
from labelog.store.writer import Writer

LEASE_SECONDS = 300.0
_SILENCE_SECONDS = 2.0

Holder = tuple[str, str]
"""A person, and one of their sessions."""


@dataclass
class Lease:
    deal: Deal
    rows: frozenset[int]
    """The item, and the rows that its turn's and dialogue's questions are asked on."""
    since: float
    heard: bool = True
    """False for one from before a restart, until its holder is back."""


class Leases:
    """They outlive the server, or a restart would deal out the cards that are on screens."""

    def __init__(self, writer: Writer, seconds: float) -> None:
        self._writer, self._seconds = writer, seconds
        self.listening: Counter[Holder] = Counter()
        self._held: dict[Holder, Lease] = {}
        for name, value in writer.remembered().items():
            if name.startswith("lease "):
                holder, deal, rows = value
                self._held[holder] = Lease(Deal(*deal), frozenset(rows), time.monotonic(), False)

    def of(self, holder: Holder) -> Deal | None:
        lease = self._held.get(holder)
        return lease.deal if lease else None

    def others(self, holder: Holder) -> list[tuple[Holder, Lease]]:
        overdue = time.monotonic() - self._seconds
        for expired in [each for each, lease in self._held.items() if lease.since < overdue]:
            self.release(expired)
        return [(each, lease) for each, lease in self._held.items() if each != holder]

    def left_behind(self, holder: Holder) -> list[Holder]:
        """This person's other sessions that hold a card and seem to be gone."""
        recently = time.monotonic() - _SILENCE_SECONDS
        return [
            other
            for other, lease in self.others(holder)
            if other[0] == holder[0]
            and not self.listening[other]
            and (lease.since < recently or not lease.heard)
        ]

    def grant(self, holder: Holder, deal: Deal, rows: frozenset[int]) -> None:
        changed = self.of(holder) != deal
        self._held[holder] = Lease(deal, rows, time.monotonic())
        if changed:
            self._remember(holder, (holder, deal, sorted(rows)))

    def release(self, holder: Holder) -> None:
        if self._held.pop(holder, None):
            self._remember(holder, None)

    def release_all(self, person: str) -> None:
        for holder in [each for each in self._held if each[0] == person]:
            self.release(holder)

    def _remember(self, holder: Holder, value: object) -> None:
        # A full disk must not turn an answer that was saved into an error.
        with suppress(LabelogError):
            self._writer.remember(f"lease {holder}", value)
