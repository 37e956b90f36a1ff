"""How often a simulated project is declared finished while it is under its goal.

    python benchmarks/finish_validity.py

The models are synthetic, and their hidden errors are about as many as the goal allows.
"""

import argparse

import numpy as np
from finish_project import Fit, Project
from scipy.special import expit
from simulations import print_head, print_row

from labelog.server.finishing.goal import Goal

CASES = [
    "calibrated",
    "overconfident",
    "confidently wrong suggestions",
    "a class never seen",
    "hard items skipped",
    "screening, with hidden positives",
]


def synthetic_project(case, seed):
    """Whether the goal was declared met, and the project as it ended."""
    random = np.random.default_rng([CASES.index(case), seed])
    size, target = int(random.choice([500, 2000, 8000])), random.choice([0.9, 0.95, 0.98])
    screening = case.startswith("screening")
    logits = random.normal(random.uniform(-4.5, -2.5), 1.5 + screening, size)
    luck, order = random.random(size), random.permutation(size)
    hidden = random.random(size) < (1 - target) * random.uniform(0.5, 1.5) / (1 + 7 * screening)
    skips = logits > np.quantile(logits, 1 - (1 - target) * random.uniform(0.1, 0.9))

    def fits():
        seen = np.zeros(size, bool)
        while not seen.all():
            batch = max(10, seen.sum() // 4)
            now = logits - (0 if screening else 0.3 * np.log1p(seen.sum() / 30))
            doubts, wrong = expit(now), luck < expit(now)
            if case == "overconfident":
                doubts = expit(1.5 * now - 1)
            elif case == "confidently wrong suggestions":
                doubts, wrong = np.where(hidden, 1e-4, doubts), wrong | hidden
            elif case == "a class never seen" or screening:
                wrong |= hidden
            tests = order[~seen[order]][: 0 if screening else batch // 10]
            seen[tests] = True
            taught = np.argsort(seen - doubts)[: min(batch - len(tests), (~seen).sum())]
            seen[taught] = True
            rows = np.append(tests, taught)
            yield Fit(rows, np.isin(rows, tests), doubts, wrong)

    goal = Goal("recall" if screening else "accuracy", target)
    project = Project(goal, size, seed, skips if case == "hard items skipped" else None)
    return project.finish(fits()), project


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--projects", type=int, default=250, help="for each case")
    count = parser.parse_args().projects
    print_head("Case", "Projects", "Finished", "Under their goal", "Checks", "Items answered")
    for case in CASES:
        runs = []
        for seed in range(count):
            met, project = synthetic_project(case, seed)
            under = met and project.truth() < project.goal.target - 1e-9
            runs.append((met, under, project.attempts, project.seen.mean()))
        met, under, attempts, answered = np.mean(runs, axis=0)
        print_row(case, count, f"{met:.0%}", f"{under:.1%}", f"{attempts:.2f}", f"{answered:.0%}")


if __name__ == "__main__":
    main()
