"""An item on its way to a person, from the trainer's queue to the ticket on its card."""

import base64
import hmac
from typing import NamedTuple

import msgpack

from labelog.errors import LabelogError
from labelog.store import codec, events

Ranking = tuple[tuple[int, float], ...]
"""Label ids with their probabilities, best first."""


class Deal(NamedTuple):
    row: int
    reason: str
    rankings: tuple[Ranking, ...] = ()
    """One per question, where a model has looked at the item."""
    iteration: int = 0
    test: bool = False
    people: int = 1
    agree: int = 1
    blind: bool = False
    """No test card, but one that may come to count as such: no model's opinion is shown."""
    check: bool = False

    def ranking(self, question: int) -> Ranking:
        return self.rankings[question] if question < len(self.rankings) else ()

    @classmethod
    def repeating(cls, shown: events.CardEvent) -> "Deal":
        """The same card again, for the person who undid it or for the next who is to see it."""
        rankings = (*[()] * shown.question, shown.recommended)
        return cls(
            shown.row,
            shown.reason,
            rankings,
            shown.iteration,
            shown.test,
            shown.people,
            shown.agree,
            check=shown.check,
        )


class Queue(NamedTuple):
    """What the trainer hands over after each retrain."""

    picks: tuple[Deal, ...] = ()
    tests: tuple[Deal, ...] = ()
    """The next test and check items, whose rankings only ever serve for a shortlist."""


class Tickets:
    """A ticket is the card's event, short of its answer, signed for one person.

    So the server needs no memory of a card to record it truthfully, even after a restart.
    """

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def issue(self, actor: str, shown: events.CardEvent) -> str:
        body = msgpack.packb((codec.TYPE_NAMES[type(shown)], codec.encode(shown)))
        return base64.urlsafe_b64encode(self._sign(actor, body) + body).decode()

    def redeem(self, actor: str, ticket: str) -> events.CardEvent:
        try:
            raw = base64.urlsafe_b64decode(ticket)
        except ValueError:
            raw = b""
        if not hmac.compare_digest(raw[:16], self._sign(actor, raw[16:])):
            raise LabelogError("That card was not dealt to you here: ask for the next one.")
        shown = codec.decode(*msgpack.unpackb(raw[16:]))
        assert isinstance(shown, events.CardEvent)
        return shown

    def _sign(self, actor: str, body: bytes) -> bytes:
        return hmac.digest(self._secret, msgpack.packb((actor, body)), "sha256")[:16]
