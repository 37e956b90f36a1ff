"""What `labelog label` does when the file or the flags differ from what the project has."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli.data import add_from_flags
from labelog.client.cli.output import labels_text, say
from labelog.errors import LabelogError
from labelog.server.api import sources
from labelog.server.api.project_file import ProjectFile
from labelog.wording import shortened

if TYPE_CHECKING:
    from labelog.client.connection import Client


def project_beside(file: Path) -> Path:
    file = file.resolve() if file.is_dir() else file
    return file.with_name(Path(file.name.removesuffix(".gz")).stem + ".labelog")


def confirm_reading(file: str, flags: dict[str, Any]) -> None:
    """Where the reader had to guess, shows the first item before a project is made of them all."""
    plans = sources.question_plans(flags["labels"], flags["labels_file"], flags["questions"])
    layout, first = sources.first_item(file, flags["options"], plans)
    if not (layout.guessed and first):
        return
    shown = {name: first.fields.get(name) for name in layout.show_columns}
    answers = {vote.question: labels_text(vote.labels) for vote in first.votes}
    say(*layout.notes, "", "The first item reads:", shortened(first.text or "", 600))
    say(*(f"{name}: {shortened(str(cell))}" for name, cell in (shown | answers).items()), "")
    if not click.confirm("Is that right?", default=True, err=True):
        raise LabelogError(
            "No project was made: settle it with --text-column or another flag of `label --help`."
        )


def take_changes(project: Path, file: str, flags: dict[str, Any]) -> list[str]:
    """Shows what is new in the file, and adds that if the user agrees."""
    if not Path(file).exists():
        return [f"{file} is gone, and {project.name} has its items."]
    changes, only_grown = sources.changes(project, file, flags["options"], flags["ignore_labels"])
    if not changes:
        return []
    how = {name: flags[name] for name in ("options", "ignore_labels", "random_sample")}
    preview = add_from_flags(str(project), [file], dry_run=True, **how)
    say(*changes, *preview.lines)
    if not (preview.added or preview.answers or preview.suggestions):
        return [*changes, *preview.lines[1:]]
    if not click.confirm("Add that to the project?", default=only_grown, err=True):
        return [*changes, "Nothing was added."]
    return list(add_from_flags(str(project), [file], dry_run=False, **how).lines)


def fixed_settings(project: Path, flags: dict[str, Any]) -> list[str]:
    """Says which flags come too late. The conversation is where labels change."""
    plans = sources.question_plans(flags["labels"], flags["labels_file"], flags["questions"])
    with ProjectFile(project) as file:
        state = file.state()
    created = state.project
    known = {
        x.name.casefold() for q in state.questions for each in q.labels.history for _, x in each
    }
    new = [name for plan in plans for name in plan.labels if name.casefold() not in known]
    lines = [f"The project has no {', '.join(new)}: /add adds labels."] if new else []
    lines += [
        f"The {name.replace('_', ' ')} stays {value}: it is fixed when a project is created."
        for name, value in (("seed", created.seed), ("test_share", created.test_share))
        if flags[name] not in (None, value)
    ]
    if flags["mask"] not in (None, "none") and not created.masking:
        lines.append("Nothing is masked: that is fixed when a project is created.")
    return lines


def change_settings(client: "Client", flags: dict[str, Any]) -> list[str]:
    """Applies the flags that can change halfway, and says which did."""
    from labelog.server.protocol import requests

    overview = client.overview()
    current = {"selector": overview.selector, "model": overview.model}
    current["encoder"] = overview.encoder or "none"
    changed = {
        name: flags[name] for name, value in current.items() if flags[name] not in (None, value)
    }
    outcomes = [client.send(requests.Configure(**changed))] if changed else []
    if flags["goal"]:
        outcomes.append(client.send(requests.SetGoal(flags["goal"][1], flags["goal"][0])))
    return [outcome.message for outcome in outcomes if outcome.count]
