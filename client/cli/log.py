"""Commands that read the log and check it: log, replay, diff and verify."""

from pathlib import Path
from typing import Any

import click

from labelog.client.cli import common
from labelog.client.cli.common import json_option, project_argument
from labelog.client.cli.output import labels_text, say, show, show_json, show_table
from labelog.client.cli.progress import progress_bar
from labelog.wording import shortened

_CANNOT_REBUILD = 3


@click.command()
@project_argument
@click.option(
    "--item", metavar="ID", help="One item's story: who answered what, and why it was asked."
)
@click.option("--by", metavar="NAME", help="One person's events.")
@json_option
def log(project: Path, item: str | None, by: str | None, as_json: bool) -> None:
    """List what happened, an event a line.

    \b
    Example:
      labelog log support.labelog --item 12
    """
    with common.reading(project) as file:
        state = file.state()
        for entry in file.history(state, item, by):
            if as_json:
                show_json(entry)
                continue
            asked = f"{entry.question}: " if entry.question and len(state.questions) > 1 else ""
            about = "" if entry.item_id is None else f"#{entry.item_id} "
            about += f"{shortened(entry.text, 50)} → " if entry.text else ""
            line = (
                f"{entry.seq:>6}  {entry.time[:19]}Z  {entry.actor}  {about}{asked}{entry.summary}"
            )
            show(line + " (withdrawn)" * entry.withdrawn)
            if item is not None and entry.reason:
                best = ", ".join(
                    f"{x.label} {x.probability:.2f}" for x in entry.recommendations[:3]
                )
                recommended = f"iteration {entry.iteration} recommended {best}"
                shown = recommended if entry.iteration else "no recommendation"
                show(f"{'':8}asked: {entry.reason}; {shown}")


@click.command()
@project_argument
@click.option("--iteration", type=int, help="Which to rebuild.  [default: the last]")
@common.own_model_option
@json_option
def replay(project: Path, iteration: int | None, model: str | None, as_json: bool) -> None:
    """Rebuild an iteration's masks and model, and check them.

    Exits 1 if they differ, and 3 if only the masks can be rebuilt.

    \b
    Example:
      labelog replay support.labelog --iteration 1
    """
    common.allow(model)
    with common.reading(project) as file, progress_bar("Rebuilding"):
        found = file.replay(iteration)
    if as_json:
        show_json(found)
    else:
        show("Iteration {iteration}, after event {event} at {time}".format(**found))
        for each in found["questions"]:
            counts = "{labeled:,} labeled ({test:,} test), {skipped:,} skipped, {unlabeled:,} left"
            masks = "match" if each["masks_match"] else "DIFFER from"
            show(f"{each['question']}: {counts.format(**each)}", f"  The masks {masks} the record.")
            if each["model_matches"]:
                show("  So does the model ({model}), to within {difference:.0e}.".format(**each))
    _exit_for(found["questions"])


def _exit_for(checks: list[dict[str, Any]]) -> None:
    say(*dict.fromkeys(filter(None, (each["problem"] or each["note"] for each in checks))))
    if any(each["model_matches"] is False or not each["masks_match"] for each in checks):
        raise SystemExit(1)
    if any(each["model_matches"] is None and not each["note"] for each in checks):
        raise SystemExit(_CANNOT_REBUILD)


@click.command()
@project_argument
@click.argument("before", type=int)
@click.argument("after", type=int)
@common.limit_option
@common.own_model_option
@json_option
def diff(
    project: Path, before: int, after: int, limit: int, model: str | None, as_json: bool
) -> None:
    """Compare two iterations: answers, predictions and scores.

    \b
    Example:
      labelog diff support.labelog 1 2
    """
    common.allow(model)
    with common.reading(project) as file, progress_bar("Rebuilding"):
        found = file.difference(before, after, limit)
    if as_json:
        show_json(found)
        return
    flipped = (
        f"Predictions that flipped: {found.predictions_flipped:,} of {found.predictions_compared:,}"
    )
    for title, changes in (
        (f"Answers added, changed or withdrawn: {found.answers_changed:,}", found.answers),
        (found.note or flipped, found.predictions),
    ):
        show(title)
        show_table(
            ("", x.item_id, f"{labels_text(x.before)} → {labels_text(x.after)}", shortened(x.text))
            for x in changes
        )
    for question, pair in found.scores.items():
        old, new = (
            f"{score.measures['accuracy'].value:.2f} on {score.test_items}"
            if score and score.enough
            else "too few test items"
            for score in pair
        )
        show(f"Accuracy of {question}: {old} → {new}")


@click.command()
@project_argument
@click.option(
    "--head", metavar="HASH", help="A head hash noted earlier, which the log must contain."
)
@click.option("--models", is_flag=True, help="Rebuild every iteration's model too.")
@common.own_model_option
@click.option("--recover", is_flag=True, help="First drop caches, and accept a lost -wal file.")
def verify(project: Path, head: str | None, models: bool, model: str | None, recover: bool) -> None:
    """Check the hash chain, the items and the vectors.

    Exits 1 and names the first fault, or 3 if --models can't rebuild some.

    \b
    Example:
      labelog verify support.labelog --models
    """
    from labelog.server.api import hosting
    from labelog.server.api.project_file import ProjectFile

    common.allow(model)
    if recover:
        hosting.recover(project)
    with ProjectFile(project) as file:
        with progress_bar("Verifying") as progress:
            show(file.verify(head, progress).sentence)
        if models:
            with progress_bar("Rebuilding") as progress:
                checks = file.replay_all(progress)
            matching = sum(bool(each["model_matches"]) for each in checks)
            show(f"{matching:,} of {len(checks):,} models rebuild as recorded.")
            _exit_for(checks)
