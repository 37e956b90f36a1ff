"""The labels that labelog needs to reach the scores of the strongest peer, and of its version 1.

    python benchmarks/labels.py --data FOLDER

A saving is a budget divided by the labels at which labelog's mean curve first reaches the other's
score at that budget, at most 10, as a geometric mean over three budgets.
"""

import argparse
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from label_peers import best_peer, kept
from public_sets import add_options, load_set
from simulations import print_head, print_row
from sklearn.metrics import f1_score

from labelog.server.learning import registry
from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.loop import ActiveLearner

TUNING_SETS = [
    *("customer_reviews", "tweeteval_emotion", "snips"),
    *("fb_task_oriented_es", "trec", "banking77"),
]
HELD_OUT_SETS = ["20newsgroups6", "tweets_sentiment_es"]
CHECKPOINTS = [5, 10, 20, 30, 50, 70, 100, 140, 200, 280, 400, 560, 800]
LATER_CHECKPOINTS = [400, 800, 1600, 2400, 2600, 3900, 4100]
TRAINING_SHARE = 0.9
"""Of a project's cards, until it has 500 test answers."""


def budgets_of(public):
    return [200, 400, 800] if len(public.classes) > 10 else [50, 100, 200]


def new_learner(X, classes, hints, seed, indicator=None, model=None):
    """The product's loop with its defaults, on a pool with no answers."""
    mask = np.full(len(X), UNLABELED)
    dataset = Dataset.from_mask(
        X, mask, classes=classes, hints=hints, indicator=indicator, seed=seed
    )
    model = model or registry.make_model("default", seed=seed)
    return ActiveLearner(model, dataset, registry.make_selector("default", seed=seed), seed=seed)


def buy_up_to(learner, answers, budget):
    """`answers` holds each row's class index, list of indices, or None for a skip."""
    while (asked := int((learner.dataset.y != UNLABELED).sum())) < budget:
        # The peer always buys 10. Larger batches save time, and can only cost labelog labels.
        batch = 10 if asked < 200 else 20 if asked < 400 else 40 if asked < 800 else asked // 4
        everything = budget == len(answers)
        rows = (
            learner.dataset.get_unlabeled_indices()
            if everything
            else learner.select(min(batch, budget - asked))
        )
        learner.tag_elements(rows, [answers[row] for row in rows])
        learner.fit()
    return learner


def calibration_error(probabilities, true):
    """Expected calibration error of the top label, over ten bins of equal width."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == true
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(true)


def our_run(public, named, checkpoints, seed, model):
    """For each checkpoint: the labels, macro-F1 and calibration error."""
    names = public.classes if named else [str(index) for index in range(len(public.classes))]
    learner, rows = new_learner(public.train, names, public.hints(names), seed, model=model), []
    for labels in checkpoints:
        chances = buy_up_to(learner, public.train_y, labels).predict_proba(public.test)
        score = f1_score(public.test_y, chances.argmax(axis=1), average="macro")
        rows.append([labels, score, calibration_error(chances, public.test_y)])
    return rows


def our_curve(public, named, seeds, model):
    """Means over the seeds. With names, the first seed goes on to the whole training file."""
    early = [point for point in CHECKPOINTS if point <= budgets_of(public)[-1]]
    later = [point for point in LATER_CHECKPOINTS if early[-1] < point < len(public.train)]
    # A kept run counts only for the very code that made it.
    sources = sorted(Path(registry.__file__).parent.glob("*/default*/*.py"))
    sources.append(Path(registry.__file__).parent / "selectors" / "default.py")
    code = sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]

    def run(seed):
        points = [*early, *later, len(public.train)] if named and not seed else early
        title = f"labelog {code} {model.version} {public.name} {named} {seed}"
        return kept(public, title, lambda: our_run(public, named, points, seed, model))

    runs = [run(seed) for seed in range(seeds)]
    means = np.mean([each[: len(early)] for each in runs], axis=0)
    return np.vstack([means, *runs[0][len(early) :]]).T


def saving(curve, budgets, targets, share=1.0):
    labels, scores = curve[:2]
    savings = []
    for budget, target in zip(budgets, targets, strict=True):
        # A score that the curve never reaches counts as costing ten times the budget.
        needed = 10 * budget
        if len(reached := np.flatnonzero(scores >= target)):
            around = slice(max(reached[0] - 1, 0), reached[0] + 1)
            needed = np.exp(np.interp(target, scores[around], np.log(labels[around])))
        savings.append(min(share * budget / needed, 10))
    return geometric_mean(savings)


def compare(options, name):
    public, seeds = load_set(options, name), options.seeds
    budgets, encoders = budgets_of(public), public.encoder.split("+")
    model = registry.make_model("default")
    named, numbered = (our_curve(public, each, seeds, model) for each in (True, False))
    first = load_set(options, name, encoder=encoders[0])  # Release 0.1.0 had only that one.
    old = our_curve(first, True, seeds, registry.make_model("default,version=1"))
    peer, unnamed = (best_peer(public, encoders, each, budgets, seeds)[1] for each in (True, False))
    paired = best_peer(public, [public.encoder], True, budgets, seeds)[1]
    savings = [
        saving(named, budgets, peer),
        saving(named, budgets, peer, TRAINING_SHARE),
        saving(numbered, budgets, unnamed),
        saving(named, budgets, np.maximum(peer, paired)),
        saving(named, budgets, np.interp(budgets, *old[:2])),
    ]
    lead = named[1] - old[1]
    print_row(
        f"`{name}`",
        *(
            " ".join(f"{x:.3f}" for x in scores)
            for scores in (peer, np.interp(budgets, *named[:2]))
        ),
        *(f"{value:.1f}" for value in savings),
        f"{lead.min():+.3f} at {named[0, lead.argmin()]:,.0f}",
        f"{max(curve[2, curve[0] >= 100].max() for curve in (named, numbered)):.3f}",
    )
    return savings, (name, named, numbered, old, (budgets, peer))


def validation_split(public):
    """The set with 30% of at most 5,000 training rows in place of test.csv: the one to tune on."""
    order = np.random.default_rng(0).permutation(len(public.train))[:5000]
    test, train = np.split(order, [len(order) * 3 // 10])
    X, y = public.train, public.train_y
    parts = {"train": X[train], "train_y": y[train], "test": X[test], "test_y": y[test]}
    return replace(public, name=f"{public.name} (validation)", **parts)


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5.6), layout="constrained")
    for axes, (name, named, numbered, old, peer) in zip(
        figure.subplots(2, 4).flat, results, strict=False
    ):
        axes.semilogx(*named[:2], label="labelog")
        axes.semilogx(*numbered[:2], "--", label="labelog, numbers for names")
        axes.semilogx(*old[:2], color="gray", linewidth=1, label="version 1")
        axes.semilogx(*peer, "o:", color="black", label="the peer")
        ticks = [10, 100, 1000]
        axes.set(title=name, xticks=ticks, xticklabels=ticks)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("labels")
    figure.supylabel("macro-F1")
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--sets", nargs="+", default=TUNING_SETS + HELD_OUT_SETS)
    parser.add_argument("--plot", help="an image file for the curves")
    options = parser.parse_args()
    print_head(
        *("Set", "Peer", "labelog", "Saving", "With test cards", "Numbers for names"),
        *("Peer on both encoders", "Over version 1", "Least lead on it", "Calibration error"),
    )
    results = {name: compare(options, name) for name in options.sets}
    for title, names in (("Tuned on", TUNING_SETS), ("Held out", HELD_OUT_SETS), ("All", results)):
        if savings := [results[name][0] for name in names if name in results]:
            means = (f"{geometric_mean(column):.1f}" for column in zip(*savings, strict=True))
            print_row(title, "", "", *means, "", "")
    if options.plot:
        plot([curves for _, curves in results.values()], options.plot)


if __name__ == "__main__":
    main()
