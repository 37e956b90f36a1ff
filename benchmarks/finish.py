"""The answers that it takes to finish real sets, beside BARGAIN and buscarpy.

    python benchmarks/finish.py --data FOLDER --seeds 3

BARGAIN gets its proxy and the number of labels that train it in hindsight. labelog gets neither.
buscarpy reads labelog's ranking, and looks after every ten papers.
"""

import argparse
from statistics import geometric_mean

import numpy as np
from finish_runs import Fit, Project
from finish_sets import GOAL, add_options, bargain_at_its_best, load_pool, run_peer, teaching
from simulations import print_head, print_row

from labelog.server.finishing.doubts import doubts_of, estimate_accuracy, levels_of
from labelog.server.finishing.goal import Goal

SETS = ["climate_stance_llm", "banking77_llm", "imdb_llm", "snips", "banking77", "customer_reviews"]


def finished(pool, encoder, seed):
    """The answers, the file's accuracy, and how far off the estimate was from 100 answers on."""
    project, misses = Project(Goal("accuracy", GOAL), len(pool.y), seed), []

    def fits():
        for rows, test, chances in teaching(pool, encoder, seed):
            fit = Fit(rows, test, doubts_of(chances), chances.argmax(axis=1) != pool.y)
            yield fit
            if project.seen.sum() >= 100:
                estimate = estimate_accuracy(
                    levels_of(fit.doubts[~project.seen]), project.evidence()
                )
                misses.append(abs(estimate - 1 + fit.wrong[~project.seen].mean()))

    project.finish(fits())
    return project.seen.sum(), project.truth(), misses


def screened(options, pool, seed):
    """The papers read and the recall, for labelog and then for buscarpy."""
    positive = pool.y == pool.classes.index("included")
    fits = [
        Fit(rows, test, chances[:, pool.classes.index("included")], positive)
        for rows, test, chances in teaching(pool, options.encoder, seed, "relevance")
    ]
    project = Project(Goal("recall", GOAL), len(positive), seed)
    project.finish(fits)
    found = positive[np.concatenate([fit.rows for fit in fits])].astype(int)
    read = run_peer(options, "buscarpy", found=found, goal=GOAL)
    return project.seen.sum(), project.truth(), read, found[:read].sum() / found.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    options = parser.parse_args()
    print_head("Set", "Items", "BARGAIN", "labelog", "Saving", "Lowest accuracy", "Estimate off by")
    savings = []
    for name in SETS:
        pool = load_pool(options, name)
        runs = [finished(pool, options.encoder, seed) for seed in range(options.seeds)]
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
