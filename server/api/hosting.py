"""Taking a project for writing: to serve it, or for one command. This module loads quickly."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, Protocol

from labelog.server.handlers.owner import announced, owner_name, server_file
from labelog.server.protocol.requests import Reply, Request
from labelog.store.locking import ProjectBusyError

__all__ = ["ProjectBusyError", "announced", "server_file"]


class Send(Protocol):
    def __call__(self, request: Request[Reply], /) -> Reply: ...


@contextmanager
def in_process(project: Path) -> Iterator[Send]:
    """Handles the owner's requests with no server."""
    from labelog.server.handlers.dispatching import handle
    from labelog.server.handlers.service import Call, Service

    with closing(Service(project)) as service:
        yield lambda request: handle(Call(service, service.owner, "admin"), request)


def allow(name: str) -> None:
    """Lets this process import a part that the user named."""
    from labelog.server.learning import registry

    registry.allow(name)


def recover(project: Path) -> None:
    from labelog.store.writer import Writer

    Writer(project, recover_as=owner_name()).close()


def serve(
    path: Path,
    ready: Callable[[str, str], None],
    *,
    lease: float,
    selector: str | None,
    model: str | None,
    encoder: str | None,
    goal: tuple[Literal["accuracy", "recall"], float] | None,
    cluster: str | None,
    allowed: tuple[str, ...],
    until_unused: bool,
    **listening: Any,
) -> None:
    """Serves a project or a model file. `ready` gets the URL and the token."""
    from labelog.server.trainer.messages import TrainerOptions
    from labelog.server.web import serving
    from labelog.store.reader import is_project
    from labelog.store.writer import Writer

    endpoint = serving.Endpoint(**listening)
    if path.is_file() and not is_project(path):
        serving.serve_model(path, endpoint, ready)
        return
    if selector or model or encoder or goal:
        from labelog.server.dealing.goal_choice import goal_events
        from labelog.server.fitting.part_choice import setting_events

        with Writer(path) as writer:
            changes = setting_events(writer, writer.live, selector, model, encoder)
            writer.append(owner_name(), *changes)
            writer.append(owner_name(), *(goal_events(writer.live, *goal) if goal else ()))
    trainer = TrainerOptions(allowed, cluster)
    serving.serve_project(path, endpoint, trainer, lease, ready, until_unused=until_unused)
