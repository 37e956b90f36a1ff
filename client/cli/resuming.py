"""What `labelog label` does when the file or the flags differ from what the project has."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labelog.client.cli import sources
from labelog.client.cli.output import say
from labelog.server.formats.reading import read_source
from labelog.server.transfer.plan import ImportPlan
from labelog.store.reader import Reader

if TYPE_CHECKING:
    from labelog.client.connection import Client


def project_beside(file: Path) -> Path:
    file = file.resolve() if file.is_dir() else file
    return file.with_name(Path(file.name.removesuffix(".gz")).stem + ".labelog")


def take_changes(project: Path, file: str, flags: dict[str, Any]) -> list[str]:
    """Shows what is new in the file, and adds that if the user agrees."""
    if not Path(file).exists():
        return [f"{file} is gone, and {project.name} has its items."]
    (earlier,) = sources.earlier_readings(project, [file])
    options, ignore_labels = sources.as_before(earlier, flags["options"], flags["ignore_labels"])
    before, now = (
        earlier.options if earlier else {},
        sources.recorded_options(options, ignore_labels),
    )
    changes = [
        f"The option --{name.replace('_', '-').replace('columns', 'column')} was "
        f"{_setting(before.get(name))}, and is now {_setting(now.get(name))}."
        for name in {**before, **now}
        if earlier and before.get(name) != now.get(name)
    ]
    if not earlier:
        changes.append(f"{project.name} exists, and was not made from {file}.")
    elif earlier.sha256 != read_source(file, options).layout.sha256:
        changes.append(f"{file} has changed since {project.name} read it.")
    if not changes:
        return []
    plan = ImportPlan(ignore_labels, flags["random_sample"], dry_run=True)
    preview = sources.add(str(project), [file], options, plan)
    say(*changes, *preview.lines)
    if not (preview.added or preview.answers):
        return [*changes, *preview.lines[1:]]
    if not click.confirm(
        "Add that to the project?", default=bool(earlier) and before == now, err=True
    ):
        return [*changes, "Nothing was added."]
    return list(sources.add(str(project), [file], options, replace(plan, dry_run=False)).lines)


def _setting(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "not given" if value is None else "given" if value is True else str(value)


def fixed_settings(project: Path, flags: dict[str, Any]) -> list[str]:
    """Says which flags come too late. The conversation is where labels change."""
    plans = sources.question_plans(flags["labels"], flags["labels_file"], flags["questions"])
    with Reader(project) as reader:
        state = reader.state()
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
    if changed and (outcome := client.send(requests.Configure(**changed))).count:
        return [outcome.message]
    return []
