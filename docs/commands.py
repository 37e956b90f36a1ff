"""Writes docs/commands.md from the commands' own help: python docs/commands.py"""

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


def sections(command, parent=None):
    context = click.Context(
        command, parent, command.name if parent else "labelog", terminal_width=100
    )
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for each in getattr(command, "commands", {}).values():
        yield from sections(each, context)


def page():
    return INTRODUCTION + "".join(sections(cli))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
