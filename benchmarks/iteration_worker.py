"""Times one library in a process of its own, for iteration.py. It runs in each peer's environment.

Each library is a generator that selects ten rows, yields, and then learns their labels.
"""

import json
import resource
import sys
import time
import warnings

import numpy as np
from large_pool import LargePool
from sklearn.linear_model import LogisticRegression

BATCH = 10


def logistic_regression():
    return LogisticRegression(C=30, max_iter=300)


def labelog_loop(model, X, y, start, selector, hints=None, classes=None):
    from labelog.server.learning.dataset import Dataset
    from labelog.server.learning.loop import ActiveLearner
    from labelog.server.learning.registry import make_selector

    mask = np.where(np.arange(len(y)) < start, y, -1).astype("i4")
    dataset = Dataset.from_mask(X, mask, classes=classes or range(y.max() + 1), hints=hints)
    learner = ActiveLearner(model, dataset, make_selector(selector))
    while True:
        rows = learner.fit().select(BATCH)
        yield
        learner.tag_elements(rows, y[rows])


def labelog_logistic(pool, start, _base):
    return labelog_loop(logistic_regression(), pool.vectors(), pool.y, start, "margin")


def labelog_default(pool, start, base):
    from labelog.server.learning.examples import Examples, Hints
    from labelog.server.learning.registry import make_model

    X = Examples(pool.texts(), pool.vectors("f2"))
    hints = Hints(vectors=dict(zip(base["phrases"].tolist(), base["phrase_vectors"], strict=True)))
    classes = base["classes"].tolist()
    return labelog_loop(make_model("default"), X, pool.y, start, "default", hints, classes)


def activeml(pool, start, _base):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    X, known = pool.vectors(), np.where(np.arange(len(pool.y)) < start, pool.y, np.nan)
    model = SklearnClassifier(logistic_regression(), classes=np.unique(pool.y), random_state=0)
    selector = UncertaintySampling(method="margin_sampling", random_state=0)
    while True:
        rows = selector.query(X, known, clf=model, batch_size=BATCH)
        yield
        known[rows] = pool.y[rows]


def modal(pool, start, _base):
    from modAL.models import ActiveLearner
    from modAL.uncertainty import margin_sampling

    X, y = pool.vectors(), pool.y
    learner = ActiveLearner(logistic_regression(), margin_sampling, X[:start], y[:start])
    X, y = X[start:], y[start:]
    while True:
        rows, _ = learner.query(X, n_instances=BATCH)
        yield
        learner.teach(X[rows], y[rows])
        X, y = np.delete(X, rows, axis=0), np.delete(y, rows)


def small_text(pool, start, _base):
    import small_text as library

    labels = np.unique(pool.y)
    factory = library.SklearnClassifierFactory(logistic_regression(), len(labels))
    dataset = library.SklearnDataset(pool.vectors(), pool.y, target_labels=labels)
    learner = library.PoolBasedActiveLearner(factory, library.BreakingTies(), dataset)
    learner.initialize_data(np.arange(start), pool.y[:start])
    while True:
        rows = learner.query(BATCH)
        yield
        learner.update(pool.y[rows])


def asreview(pool, start, _base):
    import pandas as pd
    from asreview import ActiveLearningCycle
    from asreview.models.models import get_ai_config

    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    X = cycle.transform(pd.DataFrame({"title": "", "abstract": pool.texts()}))
    known = np.arange(len(pool.y)) < start
    while True:
        ranking = cycle.fit(X[known], pool.y[known]).rank(X)
        yield
        known[ranking[~known[ranking]][:BATCH]] = True


LIBRARIES = {
    "labelog, default learner": labelog_default,
    "labelog, logistic regression": labelog_logistic,
    "scikit-activeml": activeml,
    "modAL": modal,
    "small-text": small_text,
    "ASReview": asreview,
}


def main(library, base_file, size, start):
    warnings.simplefilter("ignore")
    base = np.load(base_file)
    pool = LargePool(base["texts"].tolist(), base["vectors"], base["y"], int(size))
    loop, seconds = LIBRARIES[library](pool, int(start), base), []
    next(loop)
    while len(seconds) < 3 or (len(seconds) < 15 and sum(seconds) < 3):
        began = time.process_time()
        next(loop)
        seconds.append(time.process_time() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps({"seconds": float(np.median(seconds)), "megabytes": megabytes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
