"""Turns a choice of selector, model or encoder into events, once it is known to work."""

from typing import Any

import numpy as np

from labelog.errors import LabelogError
from labelog.server.fitting.stored_examples import contents
from labelog.server.learning import registry
from labelog.server.learning.encoders import choose_encoder, unpinned
from labelog.store import events
from labelog.store.reader import Reader
from labelog.store.state import State

_SAMPLE = 2000


def setting_events(
    reader: Reader,
    state: State,
    selector: str | None,
    model: str | None,
    encoder: str | None,
) -> tuple[events.Event, ...]:
    """None keeps a setting as it is. The encoder `default` is the one that suits the items."""
    new: list[events.Event] = []
    if selector is not None and selector != state.selector_name:
        names = [label.name for question in state.questions for label in question.labels.live]
        ranks_reserved = registry.check_selector(selector, names).ranks_reserved
        new.append(events.SelectorChanged(selector, ranks_reserved))
    if model is not None and model != state.model.name:
        registry.make_model(model)
        new.append(events.ModelChanged(model))
    if encoder is not None and (spec := _spec(reader, state, encoder)) != unpinned(
        state.features.spec
    ):
        new.append(events.EncoderChanged(spec))
    return tuple(new)


def _spec(reader: Reader, state: State, name: str) -> dict[str, Any] | None:
    kind, random = state.project.kind, np.random.default_rng(state.project.seed)
    if name == "none" and kind != "text":
        raise LabelogError(f"A model has nothing to learn from {kind}s without an encoder.")
    rows = random.choice(state.size, min(state.size, _SAMPLE), replace=False).tolist()
    sample = contents(reader, [row for row in rows if row not in state.redacted])
    return choose_encoder(kind, None if name == "default" else name, sample)
