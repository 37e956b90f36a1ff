"""Mistakes that should show before minutes of encoding, not after."""

from collections.abc import Iterable
from pathlib import Path

from labelog.server.learning import registry
from labelog.server.learning.metrics.plot import new_figure


def check_choices(models: Iterable[str], selectors: Iterable[str], plot: Path | None) -> None:
    """The names are as the user typed them, so their own parts may be imported."""
    for make, names in ((registry.make_selector, selectors), (registry.make_model, models)):
        for name in names:
            registry.allow(name)
            make(name)
    if plot is not None:
        new_figure(plot)
