"""Words and phrases to propose for each label, as DUALIST does."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction import DictVectorizer

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.metrics.scores import decide
from labelog.server.learning.models.features import texts_and_vectors
from labelog.server.learning.text.phrases import readable_name
from labelog.server.learning.text.tokens import WORD_RUNS

ITEMS_READ = 3000


def propose_words(dataset: Dataset, model: Any, n: int = 5) -> dict[int, list[str]]:
    """Up to `n` phrases per class, best first, and none that was accepted or rejected before.

    They are those that best tell a class from the rest, by the training answers and by the fitted
    model's guesses for the pool. Test answers play no part.
    """
    answered = _spread(dataset.get_train_indices())
    guessed = _spread(dataset.pool[dataset.y[dataset.pool] < 0])
    rows = np.concatenate([answered, guessed])
    proposals: dict[int, list[str]] = {index: [] for index in range(len(dataset.classes))}
    if not len(rows) or not proposals:
        return proposals
    items = dataset.rows(rows)
    held = [dict.fromkeys(_phrases(text), 1) for text in texts_and_vectors(items)[0]]
    if not any(held):
        return proposals
    labels = decide(model.predict_proba(items), dataset.multi_label)
    labels[: len(answered)] = dataset.targets(answered)
    marks = labels if dataset.multi_label else labels[:, None] == np.arange(len(proposals))
    vectorizer = DictVectorizer()
    merit = _merit(vectorizer.fit_transform(held), marks.astype(np.float32))
    accepted = [word.lower() for words in dataset.hints.words.values() for word in words]
    best = merit.argmax(axis=1)
    for index, chosen in proposals.items():
        closed = {*accepted, *(w.lower() for w in dataset.hints.rejected_words.get(index, ()))}
        name = readable_name(dataset.classes[index])  # The model has read the name already.
        own = np.flatnonzero((best == index) & (merit[:, index] > 0))
        for column in own[np.argsort(-merit[own, index], kind="stable")]:
            if len(chosen) >= n:
                break
            phrase = vectorizer.feature_names_[column]
            known = (name, *accepted, *chosen)
            if phrase not in closed and not any(_overlap(phrase, each) for each in known):
                chosen.append(phrase)
    return proposals


def _merit(held: Any, marks: Floats) -> Floats:
    """High for a phrase that is common in a class and rare outside it; 0 if in one item only."""
    within = held.T @ marks
    overall, share = np.asarray(held.sum(axis=0)).T, marks.mean(axis=0)
    lift = np.maximum((within + 2 * share) / (overall + 2) - share, 0)
    return np.asarray(lift**2 * np.sqrt(within) * (within > 1))


def _phrases(text: str) -> list[str]:
    runs = [run.split() for run in WORD_RUNS(text)]
    words = [word for run in runs for word in run]
    return words + [" ".join(pair) for run in runs for pair in pairwise(run)]


def _overlap(first: str, second: str) -> bool:
    return f" {first} " in f" {second} " or f" {second} " in f" {first} "


def _spread(rows: Indices) -> Indices:
    return rows[:: len(rows) // ITEMS_READ + 1]
