"""The answers that it takes to finish real sets, beside BARGAIN and buscarpy.

    python benchmarks/finish.py --data FOLDER --seeds 3

BARGAIN gets its proxy and the number of labels that train it in hindsight. labelog gets neither.
buscarpy reads labelog's ranking, and looks after every ten papers.
"""

import argparse
from statistics import geometric_mean

import numpy as np
from finish_sets import GOAL, add_options, bargain_at_its_best, load_pool, run_peer, simulation_of
from simulations import print_head, print_row

from labelog.server.experiments.goal_runs import GoalRun
from labelog.server.experiments.simulation import Run
from labelog.server.finishing.goal import Goal

SETS = ["climate_stance_llm", "banking77_llm", "imdb_llm", "snips", "banking77", "customer_reviews"]


def finished(pool, batch, seed):
    """The answers, the file's accuracy, and how far off the estimate was from 100 answers on."""
    run = GoalRun(simulation_of(pool, batch), Goal("accuracy", GOAL), Run(seed=seed))
    question, misses = run.state.questions[0], []
    order = np.random.default_rng(seed).permutation(len(pool.y))
    for foresight, _ in run:
        if run.state.cards % 100 == 0:
            rest = order[question.verdicts(order) < 0][:3000]
            misses.append(abs(foresight.estimate(question) - 1 + np.mean(run.wrong(rest))))
    return run.ending().answers, run.ending().truth, misses


def screened(options, pool, seed):
    """The papers read and the recall, for labelog and then for buscarpy."""
    simulation, choice = simulation_of(pool, options.batch), Run("relevance=included", seed=seed)
    run = GoalRun(simulation, Goal("recall", GOAL), choice)
    list(run)
    project, learner = simulation.begin(choice)
    learner.dataset.test[:], order = False, []
    positive = pool.y == pool.classes.index("included")
    while positive[order].sum() < positive.sum():
        order += [deal.row for deal in simulation.buy(project, learner, options.batch)]
        learner.fit()
    found = np.pad(positive[order].astype(int), (0, len(positive) - len(order)))
    read = run_peer(options, "buscarpy", found=found, goal=GOAL)
    return run.ending().answers, run.ending().truth, read, found[:read].sum() / found.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.add_argument("--batch", type=int, default=20, help="answers between retrains")
    options = parser.parse_args()
    print_head("Set", "Items", "BARGAIN", "labelog", "Saving", "Lowest accuracy", "Estimate off by")
    savings = []
    for name in SETS:
        pool = load_pool(options, name)
        runs = [finished(pool, options.batch, seed) for seed in range(options.seeds)]
        answers, accuracies, misses = zip(*runs, strict=True)
        peer, ours, off = bargain_at_its_best(options, pool), np.mean(answers), np.hstack(misses)
        savings.append(peer / ours)
        figures = f"{peer:.0f}", f"{ours:.0f}", f"{savings[-1]:.2f}", f"{min(accuracies):.3f}"
        print_row(name, len(pool.y), *figures, f"{off.mean():.3f}" if len(off) else "")
    print(f"\nGeometric mean of the savings: {geometric_mean(savings):.2f}")

    pool = load_pool(options, "screening_nudging")
    runs = np.array([screened(options, pool, seed) for seed in range(options.seeds)])
    print_head(f"Of {len(pool.y):,} papers", "Read", "Lowest recall")
    for name, (read, recall) in {"labelog": runs.T[:2], "buscarpy": runs.T[2:]}.items():
        print_row(name, f"{read.mean():.0f}", f"{recall.min():.3f}")


if __name__ == "__main__":
    main()
