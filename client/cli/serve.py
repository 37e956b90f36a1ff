"""`labelog serve`: a project or a model behind HTTP."""

from pathlib import Path
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.common import FILE
from labelog.client.cli.output import say, show_json


@click.command()
@click.argument("path", metavar="PROJECT|MODEL", type=FILE)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8737, show_default=True, help="0 picks one."
)
@click.option("--certificate", type=FILE, help="Serve over TLS with this PEM certificate.")
@click.option("--key", type=FILE, help="The certificate's private key.")
@click.option("--behind-proxy", is_flag=True, help="A proxy or a tunnel does the TLS.")
@click.option(
    "--lease",
    type=click.FloatRange(0, min_open=True),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long a card stays with a person who does not answer.",
)
@common.part_options
@common.goal_options
@common.cluster_option
@click.option("--json", "as_json", is_flag=True, help='Print {"url", "token"} once ready.')
@click.option("--allow", multiple=True, hidden=True)
@click.option("--until-unused", is_flag=True, hidden=True)
def serve(path: Path, as_json: bool, allow: tuple[str, ...], **flags: Any) -> None:
    """Serve a project to a team or a program, or a model's predictions.

    \b
    Example:
      labelog serve support.labelog --port 8737
    """
    from labelog.server.api import hosting

    def ready(url: str, token: str) -> None:
        if as_json:
            show_json({"url": url, "token": token})
        else:
            say(f"Serving {path} at {url}. Ctrl-C stops it.", f"Your token: {token}")

    allowed = allow + common.allow(flags["model"], flags["selector"])
    hosting.serve(path, ready, allowed=allowed, **flags)
