"""The command that gets suggestions from a language model."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from labelog.client.cli import common
from labelog.client.cli.output import say
from labelog.errors import LabelogError, how_to_add
from labelog.server.protocol import is_url
from labelog.wording import counted

if TYPE_CHECKING:
    from labelog.client.connection import Client
    from labelog.client.llm.campaign import Campaign
    from labelog.client.llm.language_model import LanguageModel

_SECONDS_BETWEEN_LINES = 10


@click.command()
@common.target_argument
@click.option("--url", metavar="URL", help="The server, such as http://localhost:11434/v1.")
@click.option("--llm", metavar="NAME", help="The model, as that server names it.")
@click.option("--limit", type=click.IntRange(1), help="Ask only so many, those that teach most.")
@click.option("--source", metavar="NAME", help="What to call these suggestions.  [default: --llm]")
@click.option(
    "--parallel", type=click.IntRange(1, 64), default=4, show_default=True, help="Calls at once."
)
@click.option(
    "--max-tokens", type=click.IntRange(1), default=1024, show_default=True, help="For one reply."
)
@click.option("--withdraw", metavar="SOURCE", help="Take back a source's suggestions instead.")
@common.question_option
@common.yes_option
def suggest(
    target: str,
    url: str | None,
    llm: str | None,
    limit: int | None,
    source: str | None,
    parallel: int,
    max_tokens: int,
    withdraw: str | None,
    question: str | None,
    yes: bool,
) -> None:
    """Get suggestions from a language model.

    It needs an OpenAI-compatible server, shows what it will send, and waits for a yes. The key
    comes from LABELOG_LLM_KEY. The same command again goes on with the items that are left.

    \b
    Example:
      labelog suggest support.labelog --url http://localhost:11434/v1 --llm llama3.2
    """
    if withdraw is not None:
        _withdraw(target, withdraw, question)
        return
    if not (url and llm):
        raise LabelogError("There is no model to ask: give both --url and --llm.")
    with closing(_language_model(url, llm, max_tokens)) as model, _project(target) as project:
        from labelog.client.llm.campaign import Campaign

        source = source or llm
        campaign = Campaign(project, source, question, limit)
        if not campaign.total:
            say(f"Every item has a suggestion from {source}: for a new prompt, give a --source.")
            return
        _preview(campaign, model)
        if not yes:
            click.confirm("Send them?", abort=True, err=True)
        try:
            with _progress(campaign, model) as progress:
                campaign.run(model, parallel, progress)
        finally:
            _summarize(campaign, model, source)
    if not campaign.added:
        raise SystemExit(1)


def _withdraw(target: str, source: str, question: str | None) -> None:
    from labelog.client.cli.local_server import sender
    from labelog.server.protocol.suggestion_requests import WithdrawSuggestions

    with sender(target) as send:
        say(send(WithdrawSuggestions(source, question)).message)


def _language_model(url: str, name: str, max_tokens: int) -> "LanguageModel":
    if find_spec("openai") is None:
        raise LabelogError(f"This needs the openai package: {how_to_add('llm')}.")
    # The package would send what these hold, which is meant for one host, to any.
    for variable in [each for each in os.environ if each.startswith("OPENAI_")]:
        del os.environ[variable]
    from labelog.client.llm.language_model import KEY_VARIABLE, LanguageModel

    return LanguageModel(url, name, os.environ.get(KEY_VARIABLE, "").strip(), max_tokens)


@contextmanager
def _project(target: str) -> Iterator["Client"]:
    """Through a server, so that people can label meanwhile."""
    from labelog.client.cli.local_server import LocalServer, remote

    server = LocalServer(Path(target))
    try:
        client = remote(target) if is_url(target) else server.client()
        with client, closing(client.updates()) as updates:
            next(updates)  # A server stays up for as long as someone listens.
            yield client
    finally:
        server.wait_until_stopped()


@contextmanager
def _progress(campaign: "Campaign", model: "LanguageModel") -> Iterator[Callable[[], None]]:
    """One line that changes on a terminal, and elsewhere a new one now and then."""
    from rich.console import Console

    started = printed = time.monotonic()

    def report() -> None:
        nonlocal printed
        now, done = time.monotonic(), campaign.done
        line = f"{done:,} of {counted(campaign.total, 'item')}, {counted(model.tokens, 'token')}"
        if model.paused_until > now:
            line += f"; the server is busy, so waiting {model.paused_until - now:.0f} s"
        elif done:
            line += f"; about {(now - started) * (campaign.total / done - 1) / 60:.0f} min left"
        status.update(line)
        if not sys.stderr.isatty() and now > printed + _SECONDS_BETWEEN_LINES:
            printed = now
            say(line)

    with Console(stderr=True, quiet=not sys.stderr.isatty()).status("Asking") as status:
        yield report


def _preview(campaign: "Campaign", model: "LanguageModel") -> None:
    from labelog.client.llm.prompts import messages

    if material := campaign.first_prompt():
        say("The first prompt:", "")
        say(*(f"{each['role']}: {each['content']}\n" for each in messages(material)))
    say(
        f"This sends {counted(campaign.total, 'item')} to {model.name} at {model.host}, one "
        "prompt each, with similar answered items as examples."
    )


def _summarize(campaign: "Campaign", model: "LanguageModel", source: str) -> None:
    if campaign.done:
        added = counted(campaign.added, "suggestion")
        say(f"Added {added} from {source}, for {counted(model.tokens, 'token')}.")
    for cause, count in campaign.failures.most_common(5):
        say(f"For {counted(count, 'item')}, {cause}.")
