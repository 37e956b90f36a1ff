"""What the server and its trainer process send each other. Only they ever write to the pipe."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from labelog.server.dealing.deals import Deal, Queue
from labelog.server.protocol.replies import Chart
from labelog.server.protocol.requests import Configure, Request
from labelog.server.views.goals import Forecast
from labelog.store import events


class TrainerOptions(NamedTuple):
    allowed: tuple[str, ...] = ()
    """The `module:name` parts that the user named on the command line."""
    cluster: str | None = None


class Ask(NamedTuple):
    number: int
    request: Request[Any]
    blind: bool
    """The reply must not give away an answer on an item that someone else is yet to see."""


class Told(NamedTuple):
    number: int
    reply: Any
    error: str | None = None


class Retrained(NamedTuple):
    event: events.ModelRetrained | None
    """None when the model is still that of the last iteration."""
    queue: Queue


class Encoded(NamedTuple):
    encoder: int
    vectors: dict[int, bytes]
    phrases: dict[str, bytes]


class Pinned(NamedTuple):
    encoder: int
    spec: dict[str, Any]


class Switched(NamedTuple):
    """To or from a small encoder that stands in while a large one downloads."""

    encoder: int
    spec: dict[str, Any]
    vectors: dict[int, bytes] | None = None
    """The new encoder's first vectors, so that the model never falls back on words."""
    phrases: dict[str, bytes] | None = None


class Foreseen(NamedTuple):
    forecast: Forecast | None
    step: events.Event | None
    """One that begins a check or gives it up."""
    basis: int
    """`Finish.changed` in the state that this was made from."""


class Counted(NamedTuple):
    seen: int
    shares: list[dict[str, Any]]
    """Per question."""


class Charted(NamedTuple):
    question: int
    chart: Chart | None


class Doing(NamedTuple):
    what: str
    done: int = 0
    whole: int = 0


class Problem(NamedTuple):
    topic: str
    message: str | None
    """None once it is over."""


@dataclass(frozen=True)
class Recommend(Request[Deal]):
    row: int


Guessed = dict[tuple[int, ...], list[tuple[int, float, tuple[tuple[int, float], ...]]]]


@dataclass(frozen=True)
class Guess(Request[Guessed]):
    """Per answer, open rows that the model gives it, with confidence and ranking; surest first."""

    question: int


@dataclass(frozen=True)
class CheckSettings(Request[tuple[events.Event, ...]]):
    """The events for a change of settings, if the parts that it names can be had."""

    change: Configure


@dataclass(frozen=True)
class Nearest(Request[list[tuple[int, float]]]):
    """The rows most like a text or another row, each with its similarity."""

    to: str | int
    limit: int
