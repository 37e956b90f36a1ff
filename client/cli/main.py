"""The command line."""

import io
import sqlite3
import sys
from typing import Any

import click

from labelog.client.cli import data, label, log, repair, reviewing, serve, teamwork, train
from labelog.client.cli.compare import compare
from labelog.client.cli.explore import explore
from labelog.client.cli.predict import predict
from labelog.client.cli.simulate import simulate
from labelog.client.cli.suggest import suggest
from labelog.errors import LabelogError
from labelog.wording import printable

SECTIONS: dict[str, list[click.Command]] = {
    "Label": [label.demo, explore, label.label, serve.serve, suggest],
    "Data": [data.init, data.add, data.status, data.export, data.backup],
    "Audit": [log.log, log.replay, log.diff, log.verify, reviewing.report],
    "Correct": [reviewing.search, reviewing.review, repair.revert, repair.redact, repair.fork],
    "Team": [teamwork.team, teamwork.agreement],
    "Models": [train.train, predict, compare, simulate],
}


class _Labelog(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{x.name:9}", x.get_short_help_str(66)) for x in commands])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except sqlite3.Error as error:
            from labelog.server.api.project_file import explain

            raise _refusal(explain(error)) from None
        except LabelogError as error:
            raise _refusal(error) from None
        except UnicodeEncodeError as error:
            text = f"{error.object[:60]!r} can't be written as {error.encoding}: type it again."
            raise _refusal(LabelogError(text)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f" ({error.filename})" if error.filename else ""
            raise _refusal(LabelogError(f"{error.strerror or error}{place}.")) from None


def _refusal(error: LabelogError) -> click.ClickException:
    refusal = click.ClickException(printable(str(error), one_line=True))
    refusal.exit_code = error.exit_code  # type: ignore[misc]
    return refusal


@click.group(
    cls=_Labelog,
    commands=[command for section in SECTIONS.values() for command in section],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `labelog demo`. Each command's --help has an example.",
)
@click.version_option(package_name="labelog")
def cli() -> None:
    """Label in the terminal while a model learns from you, and replay any moment of it."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Windows would write a redirected stream in its code page, which lacks most letters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    cli(prog_name="labelog")
