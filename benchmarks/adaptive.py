"""The selector that learns, against random and the selectors that it chooses among.

    python benchmarks/adaptive.py --data FOLDER

Each cell is the mean macro-F1 over the first 300 labels, with its standard deviation over seeds.
"""

import argparse

import numpy as np
from public_sets import add_options, load_set
from simulations import print_head, print_row, simulation_of

from labelog.server.learning.simulation import Run

SETS = ["banking77", "trec", "snips", "tweeteval_emotion"]
SELECTORS = ["adaptive", "random", "margin", "entropy", "coverage"]
BUDGET = 300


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
            runs = (simulation(Run(selector, options.model, seed)) for seed in range(options.seeds))
            areas = [np.mean([step.score.macro_f1 for step in steps]) for steps in runs]
            cells.append(f"{np.mean(areas):.3f} ± {np.std(areas, ddof=1):.3f}")
        print_row(name, *cells)


if __name__ == "__main__":
    main()
