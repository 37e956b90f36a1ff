"""How often each 95% interval holds the true score, and how good the outlook is.

    python benchmarks/honest_score.py --data FOLDER

Projects run with the default model. The true score is the model's on the whole test file.
Reserved items are a uniform sample that never reaches the model, so one trained model
stands for many projects: each draws its own test items, as many as its answers would have brought.
"""

import argparse
from collections import defaultdict

import numpy as np
from public_sets import add_options, load_set
from simulations import print_head, print_row, simulation_of

from labelog.server.experiments.simulation import Run
from labelog.server.learning.metrics.curve import LEVEL_GAIN, NEXT_LABELS, SHARES, outlook
from labelog.server.learning.metrics.scores import Point, decide, score, score_detail

SETS = ["banking77", "trec", "snips", "tweeteval_emotion", "20newsgroups6", "fb_task_oriented_es"]
MULTI_LABEL = "nlupp_banking"
SELECTORS = ["default", "certainty", "random"]
METRICS = ["accuracy", "macro_f1", "micro_f1"]
BATCH, BUDGET = 50, 1300
# Labels trained on, and test items: one card in ten, then a project with a larger test share.
STAGES = [(300, 33), (600, 67), (1200, 133), (1200, 500)]
PROJECTS = 100


def held_out_probabilities(public, selector, seed):
    """The probabilities for the test file, by number of labels."""
    simulation = simulation_of(public, BUDGET, batch=BATCH)
    items = simulation.X[simulation.test]
    learners = simulation.iterate(Run(selector, seed=seed))
    return {learner.history[-1].labels: learner.predict_proba(items) for learner in learners}


def simulate_projects(public, probabilities, random, covered, outlooks):
    def score_of(labels, rows=slice(None)):
        return score(public.test_y[rows], probabilities[labels][rows], public.classes)

    truths = {labels: score_of(labels) for labels in probabilities}
    for labels, count in STAGES:
        sizes = sorted({max(round(share * labels / BATCH), 1) * BATCH for share in SHARES})
        for project in range(PROJECTS):
            rows = random.integers(len(public.test_y), size=count)
            shown = score_of(labels, rows)
            for metric in METRICS:
                if interval := getattr(shown, f"{metric}_interval"):
                    true = getattr(truths[labels], metric)
                    covered[metric].append(interval[0] <= true <= interval[1])
            if project % 10 == 0:
                covered["per label"] += per_label_coverage(public, probabilities[labels], rows)
                said = outlook([Point(size, score_of(size, rows)) for size in sizes])
                gain = true_gain(truths, labels, said.metric)
                outlooks.append((said.gain, gain, said.leveled_off))


def per_label_coverage(public, probabilities, rows):
    true, predicted = public.test_y, decide(probabilities, public.test_y.ndim == 2)
    whole = score_detail(true, predicted, public.classes).classes
    shown = score_detail(true[rows], predicted[rows], public.classes).classes
    return [
        interval[0] <= getattr(truth, name) <= interval[1]
        for truth, sample in zip(whole, shown, strict=True)
        for name in ("precision", "recall")
        if (interval := getattr(sample, f"{name}_interval"))
    ]


def true_gain(truths, labels, metric):
    return getattr(truths[labels + NEXT_LABELS], metric) - getattr(truths[labels], metric)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    options, random, outlooks = parser.parse_args(), np.random.default_rng(0), defaultdict(list)
    print_head(
        "Set", "Selector", "Accuracy", "Macro-F1", "Micro-F1", "Per label", "Macro-F1 is shown"
    )
    for name in [*SETS, MULTI_LABEL]:
        public = load_set(options, name, multi_label=name == MULTI_LABEL)
        for selector in SELECTORS:
            covered = {metric: [] for metric in [*METRICS, "per label"]}
            for seed in range(options.seeds):
                probabilities = held_out_probabilities(public, selector, seed)
                simulate_projects(public, probabilities, random, covered, outlooks[selector])
            shares = [f"{np.mean(hits):.1%}" if hits else "" for hits in covered.values()]
            shown = len(covered["macro_f1"]) / len(covered["accuracy"])
            print_row(name, selector, *shares, f"{shown:.0%}")
    print_head("Selector", "Gain said", "True gain", "Mean error", "Said level", "True gain then")
    for selector, rows in outlooks.items():
        said, true, level = np.array(rows).T
        means = [f"{np.mean(values):.4f}" for values in (said, true, abs(said - true))]
        print_row(selector, *means, f"{level.mean():.0%}", f"{true[level > 0].mean():.4f}")
    print(f"\nA curve is called level when the next {NEXT_LABELS} labels bring under {LEVEL_GAIN}.")


if __name__ == "__main__":
    main()
