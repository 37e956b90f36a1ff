"""What bounding the candidates costs: a pool of 200,000, against scoring all of it every round.

    python benchmarks/candidates.py --data FOLDER

The pool is made from banking77 (see large_pool.py). Ten of its classes are cut to one row in a
thousand each, and start with one label. Macro-F1 is on the real test file.
"""

import argparse

import numpy as np
from large_pool import LargePool
from public_sets import add_options, load_set
from simulations import print_head, print_row
from sklearn.metrics import f1_score

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.registry import make_model, make_selector
from labelog.server.learning.selectors.candidates import CANDIDATES

SIZE, BUDGET, BATCH = 200_000, 600, 20
RARE, RARE_SHARE = np.arange(3, 77, 8), 0.001


def make_pool(public):
    shares = np.full(77, (1 - len(RARE) * RARE_SHARE) / (77 - len(RARE)))
    shares[RARE] = RARE_SHARE
    pool = LargePool(public.train.texts, public.train.vectors, public.train_y, SIZE, shares)
    return Examples(pool.texts(), pool.vectors("f2")), pool.y


def run(public, X, y, model, selector, candidates, seed):
    """Macro-F1 over the second half of the run, and the further labels of the rare classes."""
    random, mask = np.random.default_rng(seed), np.full(SIZE, UNLABELED)
    mask[[random.choice(np.flatnonzero(y == label)) for label in RARE]] = RARE
    hints = public.hints(public.classes)
    dataset = Dataset.from_mask(X, mask, classes=public.classes, hints=hints)
    parts = model, dataset, make_selector(selector, seed)
    learner, scores = ActiveLearner(*parts, seed=seed, candidates=candidates).fit(), []
    for labels in range(BATCH, BUDGET + 1, BATCH):
        rows = learner.select(BATCH)
        learner.tag_elements(rows, y[rows])
        learner.fit()
        if labels >= BUDGET / 2 and labels % 100 == 0:
            predicted = learner.predict_proba(public.test).argmax(axis=1)
            scores.append(f1_score(public.test_y, predicted, average="macro"))
    return np.mean(scores), np.isin(dataset.y, RARE).sum() - len(RARE)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.set_defaults(seeds=2)
    parser.add_argument("--selectors", nargs="+", default=["default"])
    options = parser.parse_args()
    public, model = load_set(options, "banking77"), make_model("default")
    X, y = make_pool(public)
    print_head("Selector", "Candidates", "Macro-F1", "Further labels of the rare classes")
    for selector in options.selectors:
        for size in (CANDIDATES, None):
            runs = [run(public, X, y, model, selector, size, s) for s in range(options.seeds)]
            scores, rare = np.array(runs).T
            each = ", ".join(f"{count:.0f}" for count in rare)
            print_row(
                selector, size or "all", f"{scores.mean():.3f}", f"{rare.mean():.1f} ({each})"
            )


if __name__ == "__main__":
    main()
