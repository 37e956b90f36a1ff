"""Holds rebuilt masks and models against what the log recorded of them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from labelog.server.audit.frozen_labels import froze
from labelog.server.audit.replay import Past
from labelog.server.learning.dataset import SKIPPED, UNLABELED
from labelog.server.learning.registry import MissingPartError
from labelog.server.views.moments import retrain_of, state_at
from labelog.store.reader import Reader
from labelog.store.state import State

if TYPE_CHECKING:
    from labelog.server.learning.loop import ActiveLearner


def replay_iteration(reader: Reader, iteration: int) -> dict[str, Any]:
    state, retrain = state_at(reader, iteration)
    checks = [_check(Past(reader, state, each, retrain)) for each in state.questions]
    return {
        "iteration": iteration,
        "event": state.seq,
        "time": state.time,
        "matches": all(each["model_matches"] for each in checks),
        **state.tally.counts(),
        "questions": checks,
    }


def replay_all(reader: Reader, progress: Callable[[int, int], None]) -> Iterator[dict[str, Any]]:
    """In one pass over the log."""
    now, state = reader.state(), State()
    for iteration in range(1, now.iteration + 1):
        retrain = retrain_of(reader, iteration, now)
        reader.catch_up(state, retrain.seen)
        frozen = now.finish.check
        for question in state.questions:
            agrees = None
            if frozen and frozen.iteration == iteration:
                agrees = partial(froze, frozen, question)
            yield _check(Past(reader, state, question, retrain), agrees)
        progress(iteration, now.iteration)


def _check(past: Past, agrees: Callable[["ActiveLearner"], bool] | None = None) -> dict[str, Any]:
    """`model_matches` is None if the model can't be had (`problem`) or lacks items (`note`)."""
    dataset = past.dataset
    check = {
        "question": past.question,
        "classes": dataset.classes,
        "labeled": int((dataset.y >= 0).sum()),
        "skipped": int((dataset.y == SKIPPED).sum()),
        "unlabeled": int((dataset.y == UNLABELED).sum()),
        "test": len(dataset.get_test_indices()),
        "masks_match": past.masks_match(),
        "model": past.fit.model["name"],
        "trained_on": past.fit.trained_on,
        "score": past.fit.score,
    }
    check |= {"model_matches": None, "difference": None, "problem": None, "note": None}
    try:
        rebuilt = past.rebuild()
    except MissingPartError as error:
        return check | {"problem": str(error)}
    check["difference"] = rebuilt.difference
    if rebuilt.redacted:
        return check | {"model_matches": rebuilt.matches or None, "note": past.explain(rebuilt)}
    problem = None if rebuilt.matches else past.explain(rebuilt)
    if not problem and agrees and not agrees(rebuilt.learner):
        problem = f"The labels frozen for the check are not those of iteration {past.iteration}."
    return check | {"model_matches": not problem, "problem": problem}
