"""A new project from its first sources."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from labelog.errors import LabelogError
from labelog.server.dealing.goal_choice import goal_events
from labelog.server.fitting.part_choice import setting_events
from labelog.server.learning.reserve import TEST_SHARE
from labelog.server.protocol.records import Source
from labelog.server.protocol.replies import ImportSummary
from labelog.server.transfer.importing import import_sources
from labelog.server.transfer.plan import ImportPlan
from labelog.server.views.entries import encoder_name
from labelog.store import events
from labelog.store.copying import new_file
from labelog.store.writer import Writer, create_file


@dataclass(frozen=True)
class Setup:
    seed: int = 0
    test_share: float = TEST_SHARE
    encoder: str | None = None
    selector: str | None = None
    model: str | None = None
    mask: str | None = None
    goal: tuple[Literal["accuracy", "recall"], float] | None = None
    permissions: int = 0o666


def create_project(
    path: Path, sources: Iterator[Source], plan: ImportPlan, setup: Setup, actor: str
) -> ImportSummary:
    with ExitStack() as stack:
        if plan.dry_run:
            path = Path(stack.enter_context(TemporaryDirectory()), "dry-run.labelog")
        draft = stack.enter_context(new_file(path, setup.permissions))
        first = next(sources)
        created = events.ProjectCreated(
            secrets.token_hex(16),
            first.layout.kind,
            setup.seed,
            setup.test_share,
            _masking(setup.mask, first.layout.kind),
        )
        create_file(draft)
        with Writer(draft) as writer:
            writer.append(actor, created)
            with writer.unindexed():
                summary = import_sources(writer, actor, chain([first], sources), plan)
            if plan.dry_run:
                return summary
            encoder = setup.encoder or "default"
            writer.append(
                actor,
                *setting_events(writer, writer.live, setup.selector, setup.model, encoder),
            )
            if setup.goal:
                writer.append(actor, *goal_events(writer.live, *setup.goal))
            name = encoder_name(writer.live.features.spec)
    line = f"Encoder: {name}." if name else "No encoder: the model works on word features."
    return replace(summary, lines=(*summary.lines, line))


def _masking(name: str | None, kind: str) -> dict[str, Any] | None:
    if name is None:
        return None
    from labelog.server.learning.text.masking import choose_masking

    if kind != "text":
        raise LabelogError("--mask is for texts: leave it out.")
    return choose_masking(name)
