"""What each part of the default learner is worth, on a held-out part of each train.csv.

    python benchmarks/ablation.py --data FOLDER

A cell is the mean macro-F1 from 30 labels to half the set's middle budget; below the first row, its
change.
"""

import argparse
from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from labels import BUDGETS, held_out, our_curve
from public_sets import add_options, load_set
from simulations import print_head, print_row

from labelog.server.learning import registry
from labelog.server.learning.models.default import settings
from labelog.server.learning.selectors import default
from labelog.server.learning.selectors.ranking import MinDiffSelector, RandomSelector


def changed(**values):
    newest = max(settings.VERSIONS)
    return [(settings.VERSIONS, newest, replace(settings.VERSIONS[newest], **values))]


VARIANTS = {
    "The whole learner": [],
    "No smoothing": changed(smoothing=0),
    "One hop of smoothing": changed(hops=0),
    "Neighbors by vectors alone": changed(graph_word_weight=0),
    "No penalty on hubs": changed(hub_penalty=0),
    "No words in the kernel": changed(word_weight=0),
    "Selecting for coverage throughout": [(vars(default), "OPENING", 10**6)],
    "Selecting by margin": [
        (vars(registry), "make_selector", lambda _, seed: MinDiffSelector(seed))
    ],
    "Selecting at random": [
        (vars(registry), "make_selector", lambda _, seed: RandomSelector(seed))
    ],
}


def mean_score(public, last, seeds):
    labels, scores, _ = our_curve(public, public.classes, last, seeds)
    return scores[labels >= 30].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.set_defaults(seeds=2)
    options, whole = parser.parse_args(), 0
    sets = [(held_out(load_set(options, name)), each[1] // 2) for name, each in BUDGETS.items()]
    print_head("", *(f"`{name}`" for name in BUDGETS), "Mean")
    for name, patches in VARIANTS.items():
        with ExitStack() as stack:
            for names, name_, value in patches:
                stack.enter_context(patch.dict(names, {name_: value}))
            scores = [mean_score(public, last, options.seeds) for public, last in sets]
        row = np.array([*scores, np.mean(scores)])
        print_row(name, *(f"{each:{'+' * bool(patches)}.3f}" for each in row - whole))
        whole = whole if patches else row


if __name__ == "__main__":
    main()
