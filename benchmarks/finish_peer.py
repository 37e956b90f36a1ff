"""Runs in the peers' environment: BARGAIN, ppi-python or buscarpy on the arrays in a file."""

import json
import sys
import warnings

import numpy as np

TAUGHT = [0, 20, 50, 100, 200, 400, 700, 1000, 1500, 2000, 3000]


def bargain(given):
    """All the answers that a file takes, by how many of them trained the proxy."""
    y, goal, seed = given["y"], float(given["goal"]), int(given["seed"])
    if "suggested" in given:
        # BARGAIN sorts by confidence, so ties would leave it the file's order, which is by class.
        order = np.random.default_rng(seed).permutation(len(y))
        right = given["suggested"] == y
        return {0: _cascade(right[order], given["confidence"][order], goal, seed)}
    totals = {}
    for taught, rest, chances in _taught_by_margin(given["vectors"], given["names"], y):
        if taught >= min(totals.values(), default=len(y)):
            break
        right, needed = chances.argmax(1) == y[rest], (goal * len(y) - taught) / len(rest)
        totals[taught] = taught + _cascade(right, chances.max(1), needed, seed)
    return totals


def _taught_by_margin(vectors, names, y):
    from sklearn.linear_model import LogisticRegression

    X = np.vstack([vectors, names]).astype("f4") - vectors.mean(axis=0, dtype="f4")
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    labels = np.append(y, np.arange(len(names)))
    known = np.arange(len(X)) >= len(y)
    model, taught = LogisticRegression(C=30, max_iter=300, warm_start=True), 0
    while taught <= min(TAUGHT[-1], 0.9 * len(y)):
        rest = np.flatnonzero(~known)
        chances = model.fit(X[known], labels[known]).predict_proba(X[rest])
        if taught in TAUGHT:
            yield taught, rest, chances
        batch = 10 if taught < 400 else 50
        known[rest[np.argsort(np.diff(np.sort(chances)[:, -2:]).ravel())[:batch]]] = True
        taught += batch


def _cascade(right, confidence, target, seed):
    from BARGAIN import BARGAIN_A, Oracle, Proxy

    class Model(Proxy):
        def proxy_func(self, row):
            return bool(right[row]), float(confidence[row])

    class Person(Oracle):
        def oracle_func(self, row, proposed):
            return bool(right[row]), True

    model, person = Model(verbose=False, max_workers=1), Person(verbose=False, max_workers=1)
    cascade = BARGAIN_A(model, person, target, delta=0.05, verbose=False, seed=seed)
    cascade.process(list(range(len(right))))
    return person.get_number_preds()


def ppi(given):
    """The interval for each project and label."""
    from ppi_py import ppi_mean_ci

    intervals = []
    for chances, marks, drawn in zip(given["chances"], given["marks"], given["drawn"], strict=True):
        columns = zip(marks[drawn].T, chances[drawn].T, chances[~drawn].T, strict=True)
        intervals.append([np.ravel(ppi_mean_ci(*each, alpha=0.05)).tolist() for each in columns])
    return intervals


def buscar(given):
    """The papers read when its test first lets the reader stop."""
    from buscarpy import calculate_h0

    found, goal = given["found"], float(given["goal"])
    looks = range(10, len(found), 10)
    return next((n for n in looks if calculate_h0(found[:n], len(found), goal) < 0.05), len(found))


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        peer = {"BARGAIN": bargain, "ppi-python": ppi, "buscarpy": buscar}[sys.argv[1]]
        print(json.dumps(peer(dict(np.load(sys.argv[2])))))
