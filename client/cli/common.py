"""Arguments and steps that several commands share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli.output import labels_text, say, show_table
from labelog.client.cli.progress import progress_bar
from labelog.errors import LabelogError
from labelog.wording import shortened

if TYPE_CHECKING:
    from labelog.server.api.project_file import ProjectFile
    from labelog.server.protocol.replies import Match
    from labelog.server.protocol.requests import Reply, Request

Decorator = Callable[[Any], Any]
FILE = click.Path(path_type=Path)

project_argument = click.argument("project", type=FILE)
target_argument = click.argument("target", metavar="PROJECT|URL", type=click.Path())
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
question_option = click.option("--question", metavar="NAME", help="Which, if there are several.")
limit_option = click.option(
    "--limit", type=click.IntRange(0), default=20, show_default=True, help="The most to list."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do it without asking.")
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Encode on this Dask scheduler's workers."
)
own_model_option = click.option(
    "--model", metavar="MODULE:NAME", help="Lets labelog import the project's own model."
)
fold_option = click.option(
    "--fold-under",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="In a label tree, fold rarer labels into their parent.",
)


def options(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


part_options = options(
    click.option("--selector", metavar="NAME", help="What picks the next item, or MODULE:NAME."),
    click.option("--model", metavar="NAME", help="What learns, or MODULE:NAME."),
    click.option("--encoder", metavar="NAME|none", help="A hub name or a folder."),
)


def goal_options(command: Callable[..., Any]) -> Any:
    """Adds the flags, and passes them to the command as `goal`: a measure and its target."""

    @wraps(command)
    def with_goal(*arguments: Any, **given: Any) -> Any:
        goals = [(x, share) for x in ("accuracy", "recall") if (share := given.pop(x)) is not None]
        if len(goals) > 1:
            raise LabelogError("Give just one of --accuracy and --recall.")
        return command(*arguments, goal=goals[0] if goals else None, **given)

    share: dict[str, Any] = {"type": float, "metavar": "SHARE"}
    return options(
        click.option("--accuracy", **share, help="Finish once this share of all labels is right."),
        click.option("--recall", **share, help="Finish once this share of the relevant is found."),
    )(with_goal)


def allow(*typed: str | None) -> tuple[str, ...]:
    """Lets this process import the parts that the user named, and gives their names."""
    from labelog.server.api import hosting

    names = tuple(name for name in typed if name)
    for name in names:
        hosting.allow(name)
    return names


@contextmanager
def reading(project: Path) -> Iterator["ProjectFile"]:
    from labelog.server.api.project_file import ProjectFile

    with ProjectFile(project) as file:
        if warning := file.parted():
            say(f"Warning: {warning}")
        yield file


def ask(target: str | Path, request: "Request[Reply]", doing: str = "Working") -> "Reply":
    from labelog.client.cli.local_server import sender

    with sender(target) as send, progress_bar(doing):
        return send(request)


def show_matches(matches: Sequence["Match"]) -> None:
    show_table((x.item_id, labels_text(x.labels), shortened(x.text), x.detail) for x in matches)


def after_preview(target: str, request: Any, yes: bool) -> None:
    """Shows what a request would do, and does it if the user agrees."""
    preview = ask(target, request, "Looking")
    show_matches(preview.sample)
    say(preview.message)
    if preview.count and (yes or click.confirm("Go ahead?", abort=True, err=True)):
        say(ask(target, replace(request, preview=False)).message)
