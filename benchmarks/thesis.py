"""The experiments of Márquez Braconi's thesis: four selectors against five random runs.

python benchmarks/thesis.py --data FOLDER [--plots FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
from public_sets import read_rows
from simulations import print_head, print_row
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.plot import new_figure
from labelog.server.learning.oracles import SimulatedOracle
from labelog.server.learning.registry import make_selector
from labelog.server.learning.rows import join

SELECTORS = ["uncertainty", "margin", "entropy", "certainty"]
RANDOM_RUNS = 5
BATCH = 10


def newsgroups(folder, clean):
    """TF-IDF of the 5,000 commonest words, and ten starting labels a class."""
    splits = [read_rows(folder / "20newsgroups6" / f"{name}.csv") for name in ("train", "test")]
    if clean:
        splits = [[row for row in rows if is_substantial(row["text"])] for rows in splits]
    words = TfidfVectorizer(max_features=5000)
    texts = [[row["text"] for row in rows] for rows in splits]
    X = [words.fit_transform(texts[0]), words.transform(texts[1])]
    y = np.unique([row["label"] for rows in splits for row in rows], return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(texts[0]))
    start = np.concatenate([order[y[order] == label][:10] for label in np.unique(y)])
    return join(X), y, len(texts[0]), start


def is_substantial(text):
    return len(text.split()) >= 100 and any(map(str.isalpha, text))


def digits():
    X, y = load_digits(return_X_y=True)
    parts = train_test_split(X / 16, y, test_size=0.33, random_state=0)
    return join(parts[:2]), join(parts[2:]), len(parts[0]), np.arange(60)


def accuracies(data, model, selector, seed):
    """One per iteration, until the whole pool is labeled."""
    X, y, pool_size, start = data
    test, mask = np.arange(len(y)) >= pool_size, np.full(len(y), UNLABELED)
    mask[test], mask[start] = y[test], y[start]
    dataset = Dataset.from_mask(X, mask, classes=np.unique(y), test=test)
    oracle = SimulatedOracle(y)
    learner = ActiveLearner(model, dataset, make_selector(selector, seed), oracle, candidates=None)
    while len(rows := learner.fit().select(BATCH)):
        learner.tag_elements(rows, learner.ask(rows))
    return np.array(learner.get_scores())


def report(curves, randoms):
    baseline = np.mean(randoms, axis=0)
    half = slice(1, len(baseline) // 2)
    for name, curve in {**curves, "random, mean of 5": baseline}.items():
        yield (
            name,
            f"{curve[half].mean():.3f}",
            "" if curve is baseline else f"{np.mean(curve[half] > np.max(randoms, 0)[half]):.0%}",
            np.argmax(curve >= baseline[-1] - 0.01),
            f"{curve.max():.3f}",
            f"{curve[-1]:.3f}",
            "" if curve is baseline else f"{np.std(np.diff(curve[len(curve) // 4 :])):.4f}",
        )


def draw(axes, title, curves, randoms):
    for run, curve in enumerate(randoms):
        axes.plot(curve, color="0.7", linewidth=0.8, label=None if run else "random")
    for (name, curve), dashes in zip(curves.items(), ["--", "-", ":", "-."], strict=True):
        axes.plot(curve, dashes, label=name, linewidth=1.3)
    axes.set(title=title, xlabel="iteration", ylabel="accuracy")
    axes.legend(loc="lower right")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--plots", type=Path, default=Path(), help="where thesis.png is written")
    options = parser.parse_args()
    experiments = {
        "20 Newsgroups": (newsgroups(options.data, clean=False), MultinomialNB()),
        "20 Newsgroups, cleaned": (newsgroups(options.data, clean=True), MultinomialNB()),
        "Digits, logistic regression": (digits(), LogisticRegression(max_iter=1000)),
        "Digits, random forest": (digits(), RandomForestClassifier(30, random_state=0)),
    }
    figure = new_figure(options.plots / "thesis.png")
    figure.set_size_inches(11, 7.5)
    heads = ["First half", "Above every random run", "Levels off at", "Best", "Last", "Jitter"]
    print_head("Experiment", "Selector", *heads)
    for axes, (title, experiment) in zip(
        figure.subplots(2, 2).flat, experiments.items(), strict=True
    ):
        curves = {name: accuracies(*experiment, name, 0) for name in SELECTORS}
        randoms = [accuracies(*experiment, "random", seed) for seed in range(RANDOM_RUNS)]
        for row in report(curves, randoms):
            print_row(title, *row)
        draw(axes, title, curves, randoms)
    figure.savefig(options.plots / "thesis.png", dpi=90)


if __name__ == "__main__":
    main()
