"""A question's suggestions, as models take them."""

from dataclasses import replace
from typing import Any

import numpy as np

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Flags, Indices
from labelog.server.learning.reserve import shuffle_keys
from labelog.server.learning.suggestions.suggested_rows import (
    NO_SUGGESTION,
    SuggestedRows,
    Suggestions,
    suggestions_in,
    with_suggestions,
)
from labelog.store.question import Question


def suggested_rows(X: Any, question: Question, test: Flags | None = None) -> Any:
    """The rows with the question's suggestions; `X` itself if it has none."""
    if not question.suggestions:
        return X
    classes_of, resolve = question.class_indices(), question.labels.resolve
    # A choice whose labels were all retired is no suggestion. NONE indexes the last entry.
    standing = np.array([*(resolve(x) is not None for x in question.answers.choices), False])
    sources = []
    for name, each in sorted(question.suggestions.items()):
        choices = np.where(standing[each.choice], each.choice, NO_SUGGESTION)
        choices[list(question.redacted)] = NO_SUGGESTION
        sources.append(Suggestions(name, choices, classes_of, each.confidence)[question.leader])
    tested = np.arange(0) if test is None else np.flatnonzero(test)
    return SuggestedRows(X, sources, [_thinned(each, tested) for each in sources])


def _thinned(suggestions: Suggestions, tested: Indices) -> Suggestions:
    """A source that was tried mostly on the test items must not lift the project's score.

    So they carry its suggestions only as often as all items do.
    """
    covered = suggestions.covered
    share, rows = covered.mean(), tested[covered[tested]]
    expected = share * len(tested)
    if len(rows) <= expected + 2 * np.sqrt(expected * (1 - share)):
        return suggestions
    hidden = np.zeros(len(covered), bool)
    hidden[rows[np.argsort(shuffle_keys(rows, 0, "thinning"))[round(expected) :]]] = True
    return suggestions.without(hidden)


def fold_suggestions(dataset: Dataset, places: Indices) -> None:
    """`places` holds each class's index among those that are left."""
    folded = [
        replace(each, classes_of=[np.unique(places[list(x)]).tolist() for x in each.classes_of])
        for each in suggestions_in(dataset.X)
    ]
    dataset.X = with_suggestions(dataset.X, folded)


def hide_test_suggestions(dataset: Dataset, groups: Any) -> None:
    """A model that is scored for new items must not have learned what was said of the test items.

    Nor of their duplicates and dialogues, which share their number in `groups`.
    """
    near_test = np.isin(groups, groups[dataset.test])
    hidden = [each.without(near_test) for each in suggestions_in(dataset.X)]
    dataset.X = with_suggestions(dataset.X, hidden)
