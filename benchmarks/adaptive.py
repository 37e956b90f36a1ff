"""The selector that learns, against random and two of the selectors that it chooses among.

    python benchmarks/adaptive.py --data FOLDER

Each cell is the mean macro-F1 at 30, 60, ... 300 labels, with its deviation over seeds.
"""

import argparse
from itertools import islice

import numpy as np
from public_sets import add_options, load_set
from simulations import print_head, print_row, simulation_of

from labelog.server.experiments.simulation import Run

SETS = ["trec", "tweeteval_emotion", "fb_task_oriented_es"]
SELECTORS = ["adaptive", "random", "margin", "coverage"]
BUDGET = 300


def mean_score(simulation, run):
    learners = islice(simulation.iterate(run), 2, None, 3)
    return np.mean([simulation.measure(learner).score.macro_f1 for learner in learners])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--model", default="default")
    parser.add_argument("--selectors", nargs="+", default=SELECTORS)
    options = parser.parse_args()
    print_head("Set", *options.selectors)
    for name in SETS:
        simulation, cells = simulation_of(load_set(options, name), BUDGET), []
        for selector in options.selectors:
            runs = (Run(selector, options.model, seed) for seed in range(options.seeds))
            areas = [mean_score(simulation, run) for run in runs]
            cells.append(f"{np.mean(areas):.3f} ± {np.std(areas, ddof=1):.3f}")
        print_row(name, *cells)


if __name__ == "__main__":
    main()
