"""The labels that labelog needs to reach the scores of scikit-activeml and small-text.

    pip install scikit-activeml small-text
    python benchmarks/labels.py --data FOLDER

The peer's score at a budget is that of its best set-up there. The saving is that budget divided by
the labels at which labelog's mean curve first reaches the score, at most 10.
"""

import argparse
from dataclasses import replace
from statistics import geometric_mean

import numpy as np
from label_peers import LAST_BUDGET, NAMED, SET_UPS, batch_size, peer_scores
from public_sets import add_options, load_set
from simulations import print_head, print_row
from sklearn.metrics import f1_score

from labelog.server.learning import registry
from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.loop import ActiveLearner

BUDGETS = {
    "banking77": [200, 400, 800],
    "trec": [200, 400, 800],
    "snips": [100, 200, 400],
    "tweeteval_emotion": [100, 200, 400],
    "20newsgroups6": [100, 200, 400],
    "fb_task_oriented_es": [100, 200, 400],
}
CHECKPOINTS = [*range(10, 200, 10), *range(200, 400, 20), *range(400, 801, 50), 1200, LAST_BUDGET]


def new_learner(X, classes, hints, seed, indicator=None):
    """The product's loop with its defaults, on a pool with no answers."""
    mask = np.full(len(X), UNLABELED)
    dataset = Dataset.from_mask(
        X, mask, classes=classes, hints=hints, indicator=indicator, seed=seed
    )
    model = registry.make_model("default", seed=seed)
    return ActiveLearner(model, dataset, registry.make_selector("default", seed=seed), seed=seed)


def buy_up_to(learner, answers, budget):
    """`answers` holds each row's class index, list of indices, or None for a skip."""
    while (asked := int((learner.dataset.y != UNLABELED).sum())) < budget:
        rows = learner.select(batch_size(asked))
        learner.tag_elements(rows, [answers[row] for row in rows])
        learner.fit()
    return learner


def calibration_error(probabilities, true):
    """Expected calibration error of the top label, over ten bins of equal width."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == true
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(true)


def our_curve(public, names, last, seeds):
    """Rows of labels, macro-F1 and calibration error, as means over the seeds."""
    runs = []
    for seed in range(seeds):
        learner = new_learner(public.train, names, public.hints(names), seed)
        runs.append([])
        for labels in (point for point in CHECKPOINTS if point <= last):
            chances = buy_up_to(learner, public.train_y, labels).predict_proba(public.test)
            score = f1_score(public.test_y, chances.argmax(axis=1), average="macro")
            runs[-1].append([labels, score, calibration_error(chances, public.test_y)])
    return np.mean(runs, axis=0).T


def peer_curves(public, budgets, seeds):
    return {
        set_up: np.mean([peer_scores(public, set_up, points, s) for s in range(seeds)], axis=0)
        for set_up in SET_UPS
        for points in [budgets if set_up == NAMED else [*budgets, LAST_BUDGET]]
    }


def saving(curve, budgets, targets):
    labels, scores = curve[:2]
    savings = []
    for budget, target in zip(budgets, targets, strict=False):
        # A score that the curve never reaches counts as costing ten times the peer's budget.
        needed = 10 * budget
        if len(reached := np.flatnonzero(scores >= target)):
            around = slice(max(reached[0] - 1, 0), reached[0] + 1)
            needed = np.exp(np.interp(target, scores[around], np.log(labels[around])))
        savings.append(min(budget / needed, 10))
    return geometric_mean(savings)


def compare(public, budgets, seeds):
    peers = peer_curves(public, budgets, seeds)
    told = peers.pop(NAMED)
    best = np.max(list(peers.values()), axis=0)
    named = our_curve(public, public.classes, LAST_BUDGET, seeds)
    numbered = our_curve(public, [str(i) for i in range(len(public.classes))], budgets[-1], seeds)
    savings = [
        saving(named, budgets, best),
        saving(numbered, budgets, best),
        saving(named, budgets, np.maximum(told, best[:3])),
    ]
    ours = np.interp([*budgets, LAST_BUDGET], *named[:2])
    print_row(
        public.name,
        ", ".join(map(str, budgets)),
        *(" ".join(f"{score:.3f}" for score in scores) for scores in (best, ours)),
        *(f"{value:.1f}" for value in savings),
        f"{named[2, named[0] >= 200].max():.3f}",
    )
    return savings, (public.name, named, numbered, [*budgets, LAST_BUDGET], best)


def held_out(public):
    """The set with 30% of train.csv in place of test.csv: the one to tune on."""
    order = np.random.default_rng(0).permutation(len(public.train))
    test, train = np.split(order, [len(order) * 3 // 10])
    X, y = public.train, public.train_y
    parts = {"train": X[train], "train_y": y[train], "test": X[test], "test_y": y[test]}
    return replace(public, name=f"{public.name} (held out)", **parts)


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5.6), layout="constrained")
    for axes, (name, named, numbered, *peer) in zip(
        figure.subplots(2, 3).flat, results, strict=False
    ):
        axes.semilogx(*named[:2], label="labelog")
        axes.semilogx(*numbered[:2], "--", label="labelog, numbers for label names")
        axes.semilogx(*peer, "o:", color="black", label="best peer at each budget")
        ticks = [10, 30, 100, 300, 1000]
        axes.set(title=name, xticks=ticks, xticklabels=ticks)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("labels")
    figure.supylabel("macro-F1")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--sets", nargs="+", choices=BUDGETS, default=list(BUDGETS))
    parser.add_argument("--held-out", action="store_true", help="leave test.csv alone, for tuning")
    parser.add_argument("--plot", help="an image file for the curves")
    options = parser.parse_args()
    print_head(
        *("Set", "Budgets", "Peer there and at 2,000", "labelog", "Saving"),
        *("With numbers for names", "Against a peer with the names", "Worst calibration error"),
    )
    results = []
    for name in options.sets:
        public = load_set(options, name)
        public = held_out(public) if options.held_out else public
        results.append(compare(public, BUDGETS[name], options.seeds))
    savings, curves = zip(*results, strict=True)
    means = (f"{geometric_mean(column):.1f}" for column in zip(*savings, strict=True))
    print_row("All", "", "", "", *means, "")
    if options.plot:
        plot(curves, options.plot)


if __name__ == "__main__":
    main()
