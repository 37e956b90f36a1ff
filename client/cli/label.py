"""Commands that open the terminal app: label and demo."""

import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli import common
from labelog.client.cli.data import create_from_flags, project_options
from labelog.errors import LabelogError
from labelog.server.protocol import is_url

if TYPE_CHECKING:
    from labelog.client.connection import Client


@click.command()
@click.argument("target", metavar="FILE|PROJECT|URL", type=click.Path())
@click.option("--token", help="For a URL; LABELOG_TOKEN keeps it out of the shell's history.")
@click.option("--certificate", type=common.FILE, help="A self-signed certificate to trust.")
@common.cluster_option
@project_options
def label(
    target: str, token: str | None, certificate: Path | None, cluster: str | None, **flags: Any
) -> None:
    """Label a file, a project or a team's server.

    A file gets a project beside it, and the same command again resumes that.

    \b
    Example:
      labelog label messages.csv --labels billing,shipping,other
    """
    _need_terminal()
    if is_url(target):
        from labelog.client.cli.local_server import remote

        with remote(target, token, certificate) as client:
            _run(client, [], flags)
        return
    from labelog.client.cli import resuming
    from labelog.server.api.project_file import is_project

    project = Path(target)
    if is_project(project):
        greeting = resuming.fixed_settings(project, flags)
    elif (project := resuming.project_beside(project)).exists():
        greeting = resuming.take_changes(project, target, flags)
        greeting += resuming.fixed_settings(project, flags)
    else:
        resuming.confirm_reading(target, flags)
        greeting = [*create_from_flags(project, (target,), False, **flags)]
        greeting.append(f"Your answers go to {project}.")
    own = [
        part for name in ("model", "selector") if flags[name] for part in ("--allow", flags[name])
    ]
    _run_locally(project, greeting, flags, [*own, *(["--cluster", cluster] if cluster else [])])


@click.command()
@click.argument("name", type=click.Choice(["messages", "digits"]), default="messages")
def demo(name: str) -> None:
    """Try labelog on sample messages, or on images of digits.

    The project goes into the current folder, and the same command again resumes it.

    \b
    Example:
      labelog demo
    """
    from labelog.client.demo import write_demo

    _need_terminal()
    project = Path("demo.labelog" if name == "messages" else f"demo-{name}.labelog")
    if not project.exists():
        with TemporaryDirectory() as folder:
            file, options, labels = write_demo(name, Path(folder))
            create_from_flags(project, (str(file),), False, options, labels=",".join(labels))
    about = (
        "These support messages are model-written."
        if name == "messages"
        else "These are scikit-learn's digits."
    )
    _run_locally(project, [f"{about} Your answers go to {project}."], {}, [])


def _need_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LabelogError("Labeling needs a terminal: from a program, use `labelog serve`.")


def _run_locally(
    project: Path, greeting: list[str], flags: dict[str, Any], server_flags: Sequence[str]
) -> None:
    from labelog.client.cli.local_server import LocalServer

    server = LocalServer(project, server_flags)
    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(server.client)
        import labelog.client.tui.app  # noqa: F401  (It loads while the server starts.)
    with starting.result() as client:
        _run(client, greeting, flags)
    server.wait_until_stopped()


def _run(client: "Client", greeting: list[str], flags: dict[str, Any]) -> None:
    from labelog.client.cli import resuming
    from labelog.client.tui.app import run

    changes = resuming.change_settings(client, flags) if flags else []
    run(client, [*greeting, *changes])
