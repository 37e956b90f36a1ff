"""Writes docs/commands.md from the commands' own help: python docs/commands.py"""

from operator import methodcaller
from pathlib import Path

import click

from labelog.client.cli.main import cli

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Commands

This page is made from `--help` by `python docs/commands.py`.

Data goes to standard output, and progress and messages to standard error. A mistake exits 1 with
one sentence, or 2 if it is in the flags. 3 means that a model can't be rebuilt, and 75 that another
process has the project.

For completion in bash, add this to `~/.bashrc`. For zsh, write `zsh_source`; for fish, pipe the
output of `fish_source` to `source`.

```text
eval "$(_LABELOG_COMPLETE=bash_source labelog)"
```
"""


def contexts(command, parent=None):
    name = command.name if parent else "labelog"
    yield (context := click.Context(command, parent, name, terminal_width=100))
    for each in getattr(command, "commands", {}).values():
        yield from contexts(each, context)


def options_of(context):
    options = (each for each in context.command.params if isinstance(each, click.Option))
    return [row for each in options if (row := each.get_help_record(context))]


def block(title, context, write):
    formatter = context.make_formatter()
    write(formatter)
    return f"\n## {title}\n\n```text\n{formatter.getvalue().rstrip()}\n```\n"


def section(context, shared):
    command, rows = context.command, options_of(context)

    def write(formatter):
        command.format_usage(context, formatter)
        command.format_help_text(context, formatter)
        also = [(f"The {title}", "") for title, group in shared.items() if set(group) <= set(rows)]
        taken = {
            row for title, group in shared.items() if (f"The {title}", "") in also for row in group
        }
        if own := [row for row in rows if row not in taken] + also:
            formatter.write_paragraph()
            formatter.write_dl(own)

    return block(context.command_path, context, write)


def page():
    root, *commands = contexts(cli)
    by_name = {each.command_path.removeprefix("labelog "): options_of(each) for each in commands}
    reading = [
        row for row in by_name["init"] if row in by_name["predict"] and row in by_name["explore"]
    ]
    creating = [row for row in by_name["init"] if row in by_name["label"] and row not in reading]
    shared = {"options for reading files": reading, "options for a new project": creating}
    return "".join(
        [
            INTRODUCTION,
            *(section(each, shared) for each in commands),
            *(
                block(f"The {x}", root, methodcaller("write_dl", rows))
                for x, rows in shared.items()
            ),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
