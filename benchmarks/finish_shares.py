"""Coverage and width of the intervals for shares, beside ppi-python's on the same answers.

    python benchmarks/finish_shares.py --data FOLDER --seeds 100

Each project is a random part of a set, taught by the default loop with one test card in ten.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from finish_sets import GOAL, add_options, load_pool, run_peer, simulation_of
from simulations import print_head, print_row

from labelog.server.experiments.goal_runs import GoalRun
from labelog.server.experiments.simulation import Run
from labelog.server.finishing.goal import Goal
from labelog.server.finishing.shares import Drawn, estimate_shares
from labelog.server.views.label_shares import ShareCounter

SETS = ["customer_reviews", "climate_stance_llm", "snips", "banking77_llm"]
ITEMS = 2000
ANSWERS = [300, 1000]


def part_of(pool, seed):
    return np.random.default_rng(seed).permutation(len(pool.y))[:ITEMS]


def project(pool, seed):
    """At each of `ANSWERS`: the true labels, the probabilities, the test cards, our intervals."""
    simulation = replace(simulation_of(pool, 100, part_of(pool, seed)), budget=ANSWERS[-1])
    marks = np.eye(len(pool.classes))[simulation.y]
    for learner in simulation.iterate(Run(seed=seed)):
        dataset = learner.dataset
        if (answers := (answered := dataset.y >= 0).sum()) in ANSWERS:
            chances = learner.predict_proba(dataset.rows(np.arange(ITEMS)))
            drawn = answered & dataset.test
            sample = Drawn(marks[drawn], chances[drawn])
            shares = estimate_shares(marks[answered], chances[~answered], ITEMS - answers, sample)
            yield answers, (marks, chances, drawn, np.transpose(shares[1:]))


def finished(pool, seed):
    """The true shares, and the intervals that a project gives once it has met its goal."""
    simulation = simulation_of(pool, 50, part_of(pool, seed))
    run = GoalRun(simulation, Goal("accuracy", GOAL), Run(seed=seed))
    list(run)
    shares = ShareCounter(run.state, run.state.questions[0]).among().shares
    truth = np.bincount(simulation.y, minlength=len(pool.classes)) / ITEMS
    return [(each.share.low, each.share.high) for each in shares], truth


def judged(intervals, truth):
    low, high = np.moveaxis(intervals, -1, 0)
    covered = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return f"{covered.mean():.1%}", f"{np.mean(high - low):.4f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    options = parser.parse_args()
    print_head("Set", "Answers", "Covers", "Width", "ppi-python covers", "Width")
    for name in SETS:
        pool, runs = load_pool(options, name), defaultdict(list)
        for seed in range(options.seeds):
            for answers, run in project(pool, seed):
                runs[answers].append(run)
        for answers, each in runs.items():
            marks, chances, drawn, ours = map(np.array, zip(*each, strict=True))
            theirs = run_peer(options, "ppi-python", marks=marks, chances=chances, drawn=drawn)
            truth = marks.mean(axis=1)
            print_row(name, answers, *judged(ours, truth), *judged(np.array(theirs), truth))
        ours, truth = map(
            np.array, zip(*(finished(pool, x) for x in range(options.seeds)), strict=True)
        )
        print_row(name, "goal met", *judged(ours, truth), "", "")


if __name__ == "__main__":
    main()
