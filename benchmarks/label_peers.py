"""The peer: logistic regression on centered unit vectors, with the labels' names as examples."""

import json
import sys
import warnings

import numpy as np
from public_sets import encode
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from labelog.server.learning.text.phrases import readable_name

SELECTORS = ["margin", "random"]
BATCH = 10


def best_peer(public, encoders, named, budgets, seeds):
    """The mean macro-F1 at each budget of the encoder and selector that did best on this set."""
    curves = {
        (encoder, selector): np.mean(
            [_kept_run(public, encoder, selector, named, budgets, s) for s in range(seeds)], axis=0
        )
        for encoder in encoders
        for selector in SELECTORS
    }
    best = max(curves, key=lambda set_up: curves[set_up].sum())
    return best, curves[best]


def kept(public, title, measure):
    """The result of a slow run, which is made only once."""
    path = public.cache / f"{title.replace('/', ' ')}.json"
    if not path.exists():
        print(f"running {title}", file=sys.stderr)
        with warnings.catch_warnings(action="ignore"):
            path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def _kept_run(public, encoder, *run):
    return kept(public, f"peer {public.name} {encoder} {run}", lambda: _run(public, encoder, *run))


def _run(public, encoder, selector, named, budgets, seed):
    names = [readable_name(name) for name in public.classes]
    parts = public.train.texts, public.test.texts, names
    vectors = [encode(texts, encoder, public.cache).astype("f4") for texts in parts]
    X, test, of_names = (normalize(each - vectors[0].mean(axis=0)) for each in vectors)
    given = np.arange(len(names) * named)
    random, bought, scores = np.random.default_rng(seed), np.zeros(0, int), []
    model = LogisticRegression(C=30, max_iter=300)

    def fit():
        y = np.append(public.train_y[bought], given)
        # Starting from the last weights reaches the same optimum sooner.
        model.warm_start = np.array_equal(getattr(model, "classes_", ()), np.unique(y))
        return model.fit(np.vstack([X[bought], of_names[given]]), y)

    for budget in budgets:
        while len(bought) < budget:
            rest = random.permutation(np.setdiff1d(np.arange(len(X)), bought))
            if selector == "margin" and (named or len(set(public.train_y[bought])) > 1):
                second, first = np.partition(fit().predict_proba(X)[rest], -2, axis=1)[:, -2:].T
                rest = rest[np.argsort(first - second, kind="stable")]
            bought = np.append(bought, rest[:BATCH])
        scores.append(f1_score(public.test_y, fit().predict(test), average="macro"))
    return scores
