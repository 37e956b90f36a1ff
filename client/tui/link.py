"""The blocking client, made awaitable, and made to outlast the server's absence."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

from labelog.client.connection import Client, UnreachableError
from labelog.server.protocol.replies import Overview
from labelog.server.protocol.requests import GetOverview, Reply, Request

RETRY_SECONDS = 0.5
Result = TypeVar("Result")


class Link:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def send(self, request: Request[Reply]) -> Reply:
        """Waits for the reply however long the server is away. The request is applied once."""
        key = secrets.token_hex(12)
        while True:
            try:
                return await in_thread(lambda: self._client.send(request, key))
            except UnreachableError:
                await asyncio.sleep(RETRY_SECONDS)

    async def overviews(self) -> AsyncIterator[Overview | None]:
        """Each change of the project, and None whenever the line drops."""
        while True:
            updates = self._client.updates()
            try:
                while True:
                    yield await in_thread(updates.__next__)
            except UnreachableError:
                yield None
            await asyncio.sleep(RETRY_SECONDS)
            # Only a request lets the client find a local server again, or start one.
            yield await self.send(GetOverview())


async def in_thread(work: Callable[[], Result]) -> Result:
    """Like `asyncio.to_thread`, except that quitting does not wait for work that hangs."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
