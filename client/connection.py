"""The Python client, which the terminal app and the command line use too."""

import secrets
import ssl
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import httpx2
import msgpack
from pydantic import TypeAdapter

from labelog.errors import LabelogError
from labelog.server.protocol import MSGPACK, REQUEST_HEADER, SESSION_HEADER, is_url, requests
from labelog.server.protocol.replies import Card, ImportSummary, Outcome, Overview, Prediction
from labelog.server.protocol.requests import Reply, Request
from labelog.server.protocol.suggestion_requests import AddSuggestions

Address = tuple[str, str]
"""A server's URL and a token for it."""

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class UnreachableError(LabelogError):
    """The server gave no reply, so the request may or may not have been applied."""


class Client:
    """One terminal's or one program's line to a server. Safe to use from several threads.

    A request that gets no reply is sent again for `patience` seconds, and is applied once.
    `relocate` gives the server's address anew before each such try. The user's `own` server is
    known by its very certificate, whatever name that is for.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        patience: float = 30,
        certificate: str | Path | None = None,
        own: bool = False,
        relocate: Callable[[], Address] | None = None,
    ) -> None:
        self.patience = patience
        self._relocate = relocate
        self._address = _checked(url, token)
        self._shown_at = time.monotonic()
        self._http = httpx2.Client(
            headers={
                "Content-Type": MSGPACK,
                "Accept": MSGPACK,
                SESSION_HEADER: secrets.token_hex(8),
            },
            timeout=httpx2.Timeout(None, connect=5),
            verify=_trusting(certificate, own) if certificate else True,
            # A proxy named in the environment would get to read the texts and the token.
            trust_env=False,
        )

    def next(self) -> Card | None:
        """The card to answer now, or None when nothing is left."""
        return self._turn(requests.Next())

    def answer(self, card: Card, labels: str | Iterable[str]) -> Card | None:
        """Records the answer, which is on disk when this returns, and gives the next card."""
        names = (labels,) if isinstance(labels, str) else tuple(labels)
        return self._turn(requests.Answer(card.ticket, names, time.monotonic() - self._shown_at))

    def skip(self, card: Card) -> Card | None:
        return self._turn(requests.Skip(card.ticket, time.monotonic() - self._shown_at))

    def undo(self) -> Card | None:
        """Takes back your last action, and gives back its card."""
        return self._turn(requests.Undo())

    def card(self, item_id: str, question: str | None = None) -> Card:
        """The card of an item of your choice; answering it corrects any earlier answer."""
        return self.send(requests.GetCard(str(item_id), question))

    def overview(self) -> Overview:
        return self.send(requests.GetOverview())

    def add(self, texts: Sequence[str]) -> ImportSummary:
        return self.send(requests.AddTexts(tuple(texts)))

    def suggest(
        self,
        source: str,
        labels: Mapping[str, str | Iterable[str]],
        confidences: Mapping[str, float] | None = None,
        question: str | None = None,
    ) -> Outcome:
        """Stores an outside model's labels, by item id, as suggestions from `source`."""
        return self.send(AddSuggestions.of(source, labels, confidences or {}, question))

    def predict(self, texts: Sequence[str]) -> tuple[dict[str, Prediction], ...]:
        return self.send(requests.Predict(tuple(texts)))

    def send(self, request: Request[Reply], key: str | None = None) -> Reply:
        """Sends any request. Pass the same `key` to repeat one that raised UnreachableError."""
        body = msgpack.packb(_adapter(type(request)).dump_python(request))
        key = key or secrets.token_hex(12)
        deadline = time.monotonic() + self.patience
        while True:
            url, headers = self._target(request.path)
            try:
                response = self._http.post(
                    url, content=body, headers={**headers, REQUEST_HEADER: key}
                )
                _raise_refusal(response)
            except (httpx2.TransportError, UnreachableError) as error:
                self._wait_to_retry(error, deadline)
                continue
            if request.reply is bytes:
                return response.content  # type: ignore[return-value]
            reply: Reply = _adapter(request.reply).validate_python(
                msgpack.unpackb(response.content)
            )
            return reply

    def updates(self) -> Generator[Overview, None, None]:
        """The overview now and whenever it changes. Ends in UnreachableError if the line drops.

        A server that `labelog label` started stays up for as long as someone listens to this.
        """
        url, headers = self._target("/updates")
        try:
            with self._http.stream("GET", url, headers=headers, timeout=30) as response:
                _raise_refusal(response)
                unpacker = msgpack.Unpacker()
                for chunk in response.iter_raw():
                    unpacker.feed(chunk)
                    yield from map(_adapter(Overview).validate_python, unpacker)
        except httpx2.TransportError as error:
            raise self._unreachable(error) from error
        raise self._unreachable("it shut down")

    def close(self) -> None:
        """Frees the card in hand for other people, if the server is there to hear it."""
        url, headers = self._target(requests.Release.path)
        try:
            self._http.post(url, headers=headers, timeout=2)
        except httpx2.TransportError:
            pass  # The lease runs out by itself.
        finally:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _turn(self, request: Request[Any]) -> Card | None:
        card: Card | None = self.send(request).card
        self._shown_at = time.monotonic()
        return card

    def _target(self, path: str) -> tuple[str, dict[str, str]]:
        url, token = self._address
        return url + path, {"Authorization": f"Bearer {token}"}

    def _wait_to_retry(self, error: Exception, deadline: float) -> None:
        if time.monotonic() >= deadline or "CERTIFICATE" in str(error):
            raise self._unreachable(error) from error
        time.sleep(0.1)
        if self._relocate:
            self._address = _checked(*self._relocate())

    def _unreachable(self, cause: object) -> UnreachableError:
        return UnreachableError(
            f"No labelog server answers at {self._address[0]} ({cause}): "
            "check the address, and that `labelog serve` runs there."
        )


def connect(url: str, token: str, *, certificate: str | Path | None = None) -> Client:
    """Connects to a running server. `certificate` is the file of a self-signed one to trust."""
    client = Client(url, token, patience=0, certificate=certificate)
    client.send(requests.Release())  # It holds nothing yet, so this only tries the token.
    client.patience = 30
    return client


def _trusting(certificate: str | Path, own: bool) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=certificate)
    except OSError as error:
        raise LabelogError(f"{certificate} is no certificate ({error}): give a PEM file.") from None
    context.check_hostname = not own
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _checked(url: str, token: str) -> Address:
    if not is_url(url):
        raise LabelogError(f"{url!r} is no server address: it must begin with http:// or https://.")
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise LabelogError("That is not a labelog token: copy it again from whoever invited you.")
    return url.rstrip("/"), token


def _raise_refusal(response: httpx2.Response) -> None:
    if response.is_success:
        return
    if response.headers.get("Content-Type") == MSGPACK:
        raise LabelogError(msgpack.unpackb(response.read())["error"])
    # A proxy answers like this while the server behind it is away.
    if response.status_code in (502, 503, 504):
        raise UnreachableError(f"{response.url} answered {response.status_code}")
    raise LabelogError(f"{response.url} answered {response.status_code}: is that a labelog server?")
