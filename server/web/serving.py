"""Runs a server until it is told to stop or, if a client started it, until the last one goes."""

import asyncio
import ipaddress
import os
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from labelog.errors import LabelogError
from labelog.server.handlers import owner
from labelog.server.handlers.service import Service
from labelog.server.trainer.messages import TrainerOptions
from labelog.server.web.project_service import ProjectService
from labelog.server.web.routes import make_app

Ready = Callable[[str, str], None]
"""Takes the URL and the token."""

_FIRST_CLIENT_SECONDS = 15.0
_LAST_CLIENT_SECONDS = 0.3


@dataclass(frozen=True)
class Endpoint:
    host: str = "127.0.0.1"
    port: int = 0
    certificate: Path | None = None
    key: Path | None = None
    behind_proxy: bool = False


def serve_project(
    path: Path,
    endpoint: Endpoint,
    trainer: TrainerOptions,
    lease_seconds: float,
    ready: Ready,
    *,
    until_unused: bool = False,
) -> None:
    _check(endpoint)
    with closing(Service(path, trainer, lease_seconds)) as service, _listen(endpoint) as listener:
        backend, url = ProjectService(service), _url(endpoint, listener)
        certificate = endpoint.certificate and str(endpoint.certificate.resolve())
        address = {"url": url, "token": service.token, "pid": os.getpid()}

        def unused() -> bool:
            patience = _LAST_CLIENT_SECONDS if backend.had_listener else _FIRST_CLIENT_SECONDS
            return until_unused and backend.idle_seconds() > patience

        def stopping() -> None:
            owner.announce(path, None)
            backend.closing = True
            backend.wake_listeners()

        app = make_app(backend, [Route("/updates", backend.updates)])
        server = _Server(app, endpoint, unused, stopping)
        owner.announce(path, address | {"certificate": certificate})
        ready(url, service.token)
        server.run([listener])


def serve_model(path: Path, endpoint: Endpoint, ready: Ready) -> None:
    from labelog.server.model_file import load_model
    from labelog.server.web.model_service import ModelService

    _check(endpoint)
    token = owner.project_secret(str(path.resolve())).hex()[:40]
    app = make_app(ModelService(load_model(path), token))
    with _listen(endpoint) as listener:
        server = _Server(app, endpoint, lambda: False, lambda: None)
        ready(_url(endpoint, listener), token)
        server.run([listener])


class _Server(uvicorn.Server):
    def __init__(
        self,
        app: Starlette,
        endpoint: Endpoint,
        unused: Callable[[], bool],
        stopping: Callable[[], None],
    ) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                ws="none",
                lifespan="off",
                log_level="warning",
                access_log=False,
                proxy_headers=False,
                timeout_keep_alive=600,
                timeout_graceful_shutdown=5,
                ssl_certfile=endpoint.certificate,
                ssl_keyfile=endpoint.key,
            )
        )
        self._unused, self._stopping = unused, stopping
        # A thread that computes would otherwise keep an answer waiting 5 ms at each step.
        sys.setswitchinterval(0.001)
        # uvicorn raises the signal again when it is done, which must not skip closing the file.
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), self.handle_exit)

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        # Windows' default loop stops listening if a client drops while it is accepted.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self.serve(sockets))

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._unused()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping()
        await super().shutdown(sockets)


def _check(endpoint: Endpoint) -> None:
    if endpoint.certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                endpoint.certificate, endpoint.key
            )
        except OSError as error:
            raise LabelogError(
                f"The certificate can't be used ({error}): --certificate and --key take PEM."
            ) from None
    elif not (endpoint.behind_proxy or _is_loopback(endpoint.host)):
        raise LabelogError(
            f"On {endpoint.host or 'every address'}, tokens and texts would cross the network "
            "unencrypted: give --certificate and --key, or --behind-proxy if a proxy or tunnel "
            "does the TLS."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(endpoint: Endpoint) -> socket.socket:
    family = socket.AF_INET6 if ":" in endpoint.host else socket.AF_INET
    try:
        listener = socket.create_server((endpoint.host, endpoint.port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise LabelogError(
            f"Can't listen on {endpoint.host}:{endpoint.port} ({cause}): "
            "choose another with --host and --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(endpoint: Endpoint, listener: socket.socket) -> str:
    host = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(endpoint.host, endpoint.host)
    host = f"[{host}]" if ":" in host else host
    return f"http{'s' if endpoint.certificate else ''}://{host}:{listener.getsockname()[1]}"
