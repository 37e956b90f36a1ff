"""What each part of the default learner is worth, on a validation split of each tuning set.

    python benchmarks/ablation.py --data FOLDER

A cell is the macro-F1 at four budgets up to 80 labels (320 with over ten classes), as a mean over
the sets and seeds; below the first row, its change.
"""

import argparse
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from labels import TUNING_SETS, our_run, validation_split
from public_sets import add_options, load_set
from simulations import print_head, print_row

from labelog.server.learning import registry
from labelog.server.learning.models.default.settings import VERSIONS


def changed(**values):
    newest = max(VERSIONS)
    return patch.dict(VERSIONS, {newest: replace(VERSIONS[newest], **values)})


def selecting_by(name):
    make = registry.make_selector
    return patch.object(registry, "make_selector", lambda _, seed: make(name, seed))


VARIANTS = {
    "The whole learner": changed,
    "No self-training": partial(changed, self_training_weight=0.0),
    "No smoothing": partial(changed, smoothing=0.0, pseudo_label_smoothing=0.0),
    "No judgment axes": partial(changed, judgment_weight=0.0),
    "No opening words": partial(changed, opening_weight=0.0),
    "Fixed kernel weights": partial(changed, evidence_steps=0),
    "Selecting by margin": partial(selecting_by, "margin"),
}


def mean_scores(public, seeds):
    """With names, and with numbers for names."""
    points = np.array([10, 20, 40, 80]) * (4 if len(public.classes) > 10 else 1)
    model = registry.make_model("default")
    return [
        np.mean([our_run(public, named, points, s, model) for s in range(seeds)], axis=(0, 1))[1]
        for named in (True, False)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.set_defaults(seeds=2)
    options, whole = parser.parse_args(), None
    sets = [validation_split(load_set(options, name)) for name in TUNING_SETS]
    print_head("", "With names", "Numbers for names", "The set that it helps most")
    for name, variant in VARIANTS.items():
        with variant():
            scores = np.array([mean_scores(public, options.seeds) for public in sets])
        if whole is None:
            whole = scores
            print_row(name, *(f"{mean:.3f}" for mean in scores.mean(axis=0)), "")
            continue
        change = scores - whole
        by_set = change.mean(axis=1)
        most = f"`{TUNING_SETS[by_set.argmin()]}` {by_set.min():+.3f}"
        print_row(name, *(f"{mean:+.3f}" for mean in change.mean(axis=0)), most)


if __name__ == "__main__":
    main()
