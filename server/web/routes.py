"""HTTP: checks the token, reads the request, and hands it on."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from threading import RLock
from typing import Any, Protocol

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from labelog.errors import LabelogError
from labelog.server.protocol import JSON, MSGPACK, REQUEST_HEADER, SESSION_HEADER
from labelog.server.protocol.replies import Role
from labelog.server.protocol.requests import Answer, Request, Skip
from labelog.server.web import wire
from labelog.store.limits import MEGABYTE, REQUEST_BYTES
from labelog.store.reader import explain

_LONGEST_HEADER = 200
_BRIEF, _BRIEF_BYTES = (Answer, Skip), 10_000


class Backend(Protocol):
    lock: RLock
    """While it is held, a brief request waits for nothing."""

    @property
    def routes(self) -> Sequence[type[Request[Any]]]: ...

    def identify(self, token: str) -> tuple[str, Role] | None: ...

    def handle(
        self, actor: str, role: Role, session: str, key: str | None, request: Any
    ) -> Any: ...


def make_app(backend: Backend, extra: Sequence[Route] = ()) -> Starlette:
    async def description(http: HttpRequest) -> Response:
        from labelog.server.web.openapi import describe_api

        return JSONResponse(describe_api(backend.routes))

    routes = [Route(x.path, partial(_serve, backend, x), methods=["POST"]) for x in backend.routes]
    handlers: dict[Any, Callable[..., Any]] = {
        HTTPException: _refuse,
        LabelogError: _refuse,
        sqlite3.Error: _refuse,
        OverflowError: _refuse,
        ClientDisconnect: _refuse,
        Exception: _refuse,
    }
    return Starlette(
        routes=[*routes, *extra, Route("/openapi.json", description)], exception_handlers=handlers
    )


def authenticate(backend: Backend, http: HttpRequest) -> tuple[str, Role, str]:
    """The caller, their role and their session."""
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    person = backend.identify(token) if scheme.lower() == "bearer" else None
    if person is None:
        raise HTTPException(
            401,
            "The token is missing, wrong or revoked: use the one that `labelog serve` prints, "
            "or ask for a new invitation.",
            {"WWW-Authenticate": "Bearer"},
        )
    return *person, _header(http, SESSION_HEADER)


def wants_msgpack(http: HttpRequest) -> bool:
    accept = http.headers.get("accept", "")
    return "msgpack" in accept or ("json" not in accept and _sends_msgpack(http))


async def _serve(backend: Backend, route: type[Request[Any]], http: HttpRequest) -> Response:
    actor, role, session = authenticate(backend, http)
    if route.role == "admin" and role != "admin":
        raise HTTPException(403, "Only an admin can do that: ask whoever invited you.")
    body, key = await _body(http), _header(http, REQUEST_HEADER) or None

    def work() -> Response:
        request = wire.decode(route, body, _sends_msgpack(http))
        reply = backend.handle(actor, role, session, key, request)
        if route.reply is bytes:
            return Response(reply, media_type="application/octet-stream")
        return _reply(http, reply)

    # A hop to a thread and back is a fifth of an answer's time.
    if route in _BRIEF and len(body) < _BRIEF_BYTES and backend.lock.acquire(blocking=False):
        try:
            return work()
        finally:
            backend.lock.release()
    return await run_in_threadpool(work)


async def _body(http: HttpRequest) -> bytes:
    declared, body = http.headers.get("content-length", "0"), bytearray()
    if int(declared) <= REQUEST_BYTES:
        async for chunk in http.stream():
            body += chunk
            if len(body) > REQUEST_BYTES:
                break
        else:
            return bytes(body)
    raise HTTPException(
        413, f"A request may have {REQUEST_BYTES // MEGABYTE} MB: send it in parts."
    )


def _header(http: HttpRequest, name: str) -> str:
    if len(value := http.headers.get(name, "")) > _LONGEST_HEADER:
        raise LabelogError(f"The {name} header may have {_LONGEST_HEADER} characters: shorten it.")
    return value


def _sends_msgpack(http: HttpRequest) -> bool:
    return "msgpack" in http.headers.get("content-type", "")


def _reply(http: HttpRequest, reply: Any, status: int = 200, headers: Any = None) -> Response:
    as_msgpack = wants_msgpack(http)
    return Response(
        wire.encode(reply, as_msgpack), status, headers, MSGPACK if as_msgpack else JSON
    )


async def _refuse(http: HttpRequest, error: Exception) -> Response:
    match error:
        case HTTPException():
            return _reply(http, {"error": error.detail}, error.status_code, error.headers)
        case LabelogError() if isinstance(error.__cause__, sqlite3.Error):
            return _reply(http, {"error": str(error)}, 507)
        case sqlite3.Error():
            return _reply(http, {"error": str(explain(error))}, 500)
        case LabelogError() | ClientDisconnect():
            return _reply(http, {"error": str(error)}, 400)
        case OverflowError():
            return _reply(http, {"error": "A number in the request is too large."}, 400)
    message = f"The server failed on that ({type(error).__name__}): its log has the details."
    return _reply(http, {"error": message}, 500)
