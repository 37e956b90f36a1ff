"""A project behind HTTP, with the stream that pushes its changes to clients."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import StreamingResponse

from labelog.server.handlers.dispatching import handle
from labelog.server.handlers.service import Call, Service
from labelog.server.protocol import MSGPACK, requests
from labelog.server.protocol.replies import Role
from labelog.server.web import wire
from labelog.server.web.routes import authenticate, wants_msgpack

_PUSH_SPACING = 0.1
_HEARTBEAT = 10.0


class ProjectService:
    routes = tuple(requests.ROUTES)

    def __init__(self, service: Service) -> None:
        self._service = service
        self.identify, self.lock = service.identify, service.writer.lock
        self.closing = False
        self._listeners: set[asyncio.Event] = set()
        self._busy: set[object] = set()
        self._used_at = time.monotonic()
        self.had_listener = False

    def handle(self, actor: str, role: Role, session: str, key: str | None, request: Any) -> Any:
        self._busy.add(mark := object())
        try:
            return handle(Call(self._service, actor, role, session, key), request)
        finally:
            self._used_at = time.monotonic()
            self._busy.remove(mark)

    def idle_seconds(self) -> float:
        return 0 if self._listeners or self._busy else time.monotonic() - self._used_at

    def wake_listeners(self) -> None:
        for listener in self._listeners:
            listener.set()

    async def updates(self, http: HttpRequest) -> StreamingResponse:
        authenticate(self, http)
        as_msgpack = wants_msgpack(http)
        media_type = MSGPACK if as_msgpack else "application/jsonl"
        return StreamingResponse(self._overviews(http, as_msgpack), media_type=media_type)

    async def _overviews(self, http: HttpRequest, as_msgpack: bool) -> AsyncIterator[bytes]:
        service, changed, loop = self._service, asyncio.Event(), asyncio.get_running_loop()
        actor, _, session = authenticate(self, http)

        def notify() -> None:
            if not changed.is_set():
                loop.call_soon_threadsafe(changed.set)

        self.had_listener = True
        self._listeners.add(changed)
        service.watchers = [*service.watchers, notify]
        service.dealer.leases.listening[actor, session] += 1
        try:
            # Each round checks the token again, so that a revoked one stops hearing at once.
            with suppress(HTTPException):
                while not self.closing:
                    changed.clear()
                    call = Call(service, *authenticate(self, http))
                    overview = await run_in_threadpool(handle, call, requests.GetOverview())
                    yield wire.encode(overview, as_msgpack) + (b"" if as_msgpack else b"\n")
                    await asyncio.sleep(_PUSH_SPACING * len(self._listeners) ** 0.5)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(changed.wait(), _HEARTBEAT)
        finally:
            service.dealer.leases.listening[actor, session] -= 1
            service.watchers = [each for each in service.watchers if each is not notify]
            self._listeners.remove(changed)
            self._used_at = time.monotonic()
