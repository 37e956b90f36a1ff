"""The default learner beyond the learning curves: junk, word labels, digits, multi-label and more.

python benchmarks/learner.py --data FOLDER [--only NAME]...
"""

import argparse
import time
from functools import partial

import numpy as np
from labels import buy_up_to, new_learner
from public_sets import add_options, encode, load_set
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier

from labelog.server.learning.examples import Examples
from labelog.server.learning.rows import join

macro_f1 = partial(f1_score, average="macro")


def report(title, measure, options):
    """`measure(seed)` gives named figures, whose means are printed."""
    runs = [measure(seed) for seed in range(options.seeds)]
    means = (f"{name} {np.mean([run[name] for run in runs]):.3f}" for name in runs[0])
    print(f"{title}: {'; '.join(means)}", flush=True)


def test_score(learner, public):
    return macro_f1(public.test_y, learner.predict_proba(public.test).argmax(axis=1))


def junk(options):
    """A fifth of the pool is junk, which the oracle skips. No rule knows the second kind."""
    public, random = load_set(options, "snips"), np.random.default_rng(0)
    count, letters = len(public.train) // 4, list("asdfghjklqwert")
    numbers = random.integers(10**6, size=count)
    kinds = {
        "placeholders and rows without letters": [
            random.choice(["[deleted]", "[removed]", "N/A", "...", "", f"{n}", f"{n} :-) ?!"])
            for n in numbers
        ],
        "keyboard noise and boilerplate": [
            " ".join("".join(random.choice(letters, 6)) for _ in range(n % 4 + 1))
            if n % 3
            else f"Automatic reply: I am out of the office, ticket {n}"
            for n in numbers
        ],
    }
    for kind, texts in kinds.items():
        texts = [str(text) for text in texts]
        X = join([public.train, Examples(texts, encode(texts, public.encoder, public.cache))])

        def measure(seed, X=X):
            learner = new_learner(X, public.classes, public.hints(public.classes), seed)
            buy_up_to(learner, [*public.train_y, *[None] * count], 200)
            return {"share of the first 200 cards": (learner.dataset.y == -2).sum() / 200}

        report(f"junk, {kind}", measure, options)


def telling_words(public, count):
    """By turns, each class's next word with the most information gain in the training file."""
    counter = CountVectorizer(binary=True, stop_words="english", min_df=5)
    held, classes = counter.fit_transform(public.train), len(public.classes)
    within = held.T @ np.eye(classes)[public.train_y]
    expected = np.outer(within.sum(axis=1), np.bincount(public.train_y) / held.shape[0])
    ranked = counter.get_feature_names_out()[
        np.argsort(-within * np.log((within + 1) / expected), 0)
    ]
    return {c: tuple(ranked[: len(range(c, count, classes)), c]) for c in range(classes)}


def word_labels(options):
    for name in ("snips", "20newsgroups6"):
        public = load_set(options, name)
        numbers = [str(index) for index in range(len(public.classes))]
        hints = public.hints(numbers, words=telling_words(public, 20))

        def measure(seed, public=public, numbers=numbers, hints=hints):
            learner = buy_up_to(
                new_learner(public.train, numbers, public.hints(numbers), seed), public.train_y, 10
            )
            start, plain = test_score(learner, public), learner.dataset.hints
            learner.dataset.hints = hints
            helped = test_score(learner.fit(), public)
            learner.dataset.hints = plain
            end = test_score(buy_up_to(learner.fit(), public.train_y, 400), public)
            gap = (helped - start) / (end - start)
            return {
                "10 labels": start,
                "and 20 words": helped,
                "400 labels": end,
                "gap closed": gap,
            }

        report(f"word labels, {name}", measure, options)


def misleading_names(options):
    """Every label bears the name of another."""
    for name in ("snips", "tweeteval_emotion"):
        public = load_set(options, name)
        count = len(public.classes)
        namings = {
            "numbers": [str(index) for index in range(count)],
            "wrong names": np.roll(public.classes, count // 2).tolist(),
        }

        def measure(seed, public=public, namings=namings):
            return {
                f"{naming} at {labels}": test_score(
                    buy_up_to(learner, public.train_y, labels), public
                )
                for naming, names in namings.items()
                for learner in [new_learner(public.train, names, public.hints(names), seed)]
                for labels in (20, 50, 100)
            }

        # So few labels vary much from seed to seed.
        report(f"names, {name}", measure, argparse.Namespace(seeds=5 * options.seeds))


def digits(options):
    def measure(seed):
        split = train_test_split(*load_digits(return_X_y=True), test_size=0.33, random_state=seed)
        X, test, y, test_y = split
        bought = np.random.default_rng(seed).permutation(len(y))[:10]
        while True:
            peer = LogisticRegression(max_iter=2000).fit(X[bought], y[bought])
            if len(bought) == 200:
                break
            margins = np.diff(np.sort(peer.predict_proba(X))[:, -2:]).ravel()
            margins[bought] = np.inf
            bought = np.append(bought, np.argsort(margins)[:10])
        learner = new_learner(X, list(range(10)), None, seed)
        ours = {
            f"at {n}": np.mean(buy_up_to(learner, y, n).predict(test) == test_y)
            for n in (30, 40, 50)
        }
        return {"logistic regression with margin at 200": peer.score(test, test_y), **ours}

    report("digits, accuracy", measure, options)


def multi_label(options):
    public = load_set(options, "nlupp_banking", multi_label=True)
    micro_f1 = partial(f1_score, public.test_y, average="micro")
    answers, hints = [np.flatnonzero(row) for row in public.train_y], public.hints(public.classes)

    def measure(seed):
        rows = np.random.default_rng(seed).permutation(len(answers))[:400]
        peer = OneVsRestClassifier(LogisticRegression(C=30, max_iter=300))
        peer.fit(public.train.vectors[rows].astype("f4"), public.train_y[rows])
        empty = sparse.csr_array(public.train_y.shape, dtype=np.int8)
        learner = new_learner(public.train, public.classes, hints, seed, empty)
        ours = {
            f"at {n}": micro_f1(buy_up_to(learner, answers, n).predict_proba(public.test) >= 0.5)
            for n in (50, 100, 150)
        }
        return {"one-vs-rest at 400": micro_f1(peer.predict(public.test.vectors)), **ours}

    report("nlupp_banking, micro-F1", measure, options)


def many_labels(options):
    """No set has 20,000 rows, so the classes are banking77's 77 and the 7 of snips together."""
    banking, snips = (load_set(options, name) for name in ("banking77", "snips"))
    X, test = join([banking.train, snips.train]), join([banking.test, snips.test])
    y = np.append(banking.train_y, snips.train_y + len(banking.classes))
    test_y = np.append(banking.test_y, snips.test_y + len(banking.classes))
    classes = banking.classes + snips.classes
    learner = new_learner(X, classes, banking.hints(classes), 0)
    rows = np.random.default_rng(0).permutation(len(y))[:20_000]
    seconds = []
    for _ in range(4):
        learner.tag_elements(rows, y[rows])
        start = time.process_time()
        rows = learner.fit().select(10)
        seconds.append(time.process_time() - start)
    rows = learner.dataset.get_train_indices()
    peer = LogisticRegression(C=30, max_iter=500).fit(X.vectors[rows].astype("f4"), y[rows])
    ours = macro_f1(test_y, learner.predict_proba(test).argmax(axis=1))
    print(
        f"20,000 labels: {np.median(seconds[1:]):.2f} s of CPU to refit and select "
        f"({seconds[0]:.2f} s the first time); macro-F1 {ours:.3f}; "
        f"logistic regression {macro_f1(test_y, peer.predict(test.vectors)):.3f}"
    )


def retrain(options):
    for name in ("banking77", "customer_reviews"):
        public = load_set(options, name)
        learner = new_learner(public.train, public.classes, public.hints(public.classes), 0)
        rows, seconds = np.random.default_rng(0).permutation(len(public.train))[:900], []
        for _ in range(11):
            learner.tag_elements(rows, public.train_y[rows])
            start = time.process_time()
            learner.fit()
            seconds.append(time.process_time() - start)
            rows = learner.select(10)
        print(
            f"{name}: {1000 * np.median(seconds[1:]):.0f} ms of CPU to retrain on up to 1,000 "
            f"answers ({seconds[0]:.1f} s the first time)"
        )


PARTS = [junk, word_labels, misleading_names, digits, multi_label, many_labels, retrain]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    options = parser.parse_args()
    for part in PARTS:
        if not options.only or part.__name__ in options.only:
            part(options)


if __name__ == "__main__":
    main()
