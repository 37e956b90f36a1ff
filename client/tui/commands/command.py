"""What a slash command is, and how its arguments are read."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from labelog.client.tui.session import Session
from labelog.errors import LabelogError
from labelog.server.protocol.requests import Next, Request

Handler = Callable[..., Awaitable[None]]
Offer = Callable[[Session], Mapping[str, str]]
"""Gives the values that an argument can take, each with a few words about it."""

_WORD = re.compile(r'\s*(?:"((?:[^"]|"")*)"|(\S+))')


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    """Its arguments, the optional ones in brackets. The last takes the rest of the line."""
    about: str
    needs: type[Request[Any]]
    """It is offered to those who may send this request."""
    offers: tuple[Offer, ...]
    """For its first arguments."""
    handler: Handler

    @property
    def signature(self) -> str:
        return f"/{self.name} {self.usage}".strip()

    @property
    def required(self) -> int:
        return sum(not name.startswith("[") for name in self.usage.split())

    def split(self, typed: str) -> tuple[list[str], str]:
        """The arguments that a space has ended, and the one that is being typed."""
        done: list[str] = []
        while len(done) < len(self.usage.split()) - 1:
            word = _WORD.match(typed)
            if not word or not typed[word.end() :].startswith(" "):
                break
            done.append(_unquoted(word[0]))
            typed = typed[word.end() :]
        return done, _unquoted(typed)

    def arguments(self, typed: str) -> list[str] | None:
        """None if there are too few or too many."""
        done, last = self.split(typed)
        arguments = [*done, last] if last else done
        return arguments if self.required <= len(arguments) <= len(self.usage.split()) else None


class Topic:
    def __init__(self) -> None:
        self.commands: list[Command] = []

    def command(
        self, signature: str, needs: type[Request[Any]] = Next, *offers: Offer
    ) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            name, _, usage = signature.removeprefix("/").partition(" ")
            self.commands.append(
                Command(name, usage, handler.__doc__ or "", needs, offers, handler)
            )
            return handler

        return register


def quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if re.search(r'[\s"]', value) else value


def _unquoted(typed: str) -> str:
    word = _WORD.fullmatch(typed.strip())
    return word[1].replace('""', '"') if word and word[1] is not None else typed.strip()


def whole_number(typed: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", typed):
        raise LabelogError(f"{what} must be a whole number, not {typed!r}.")
    return int(typed)


def item_in_view(session: Session, typed: str = "") -> str:
    """The id as typed, with or without the # that the screen shows, or else the card's."""
    item_id = typed.removeprefix("#") or session.mode.item_id
    if not item_id:
        raise LabelogError("No item is on screen: open one with /search or /fix first.")
    return item_id


def label_names(session: Session) -> dict[str, str]:
    return {label.name: label.description for label in session.question.labels}
