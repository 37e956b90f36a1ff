"""The five networks beside the default model, and the offset search beside random tries.

python benchmarks/networks.py --data FOLDER

Each model trains on seven eighths of train.csv. The other eighth stops the networks and fits the
offsets, and test.csv gives the scores. With --no-test, a fifth of train.csv does: tune with that.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from labelog.server.experiments.comparison import NETWORKS, Comparison, Held, Result, Trial
from labelog.server.experiments.known_answers import known_answers
from labelog.server.learning.metrics.scores import macro_f1
from labelog.server.learning.models.offsets import helpful_offsets, search_offsets
from labelog.server.protocol.records import ReadOptions

SETS = {"dailydialog": ("topic", "act", "emotion"), "fb_task_oriented_es": ("label",)}
MODELS = ("default", *NETWORKS)


def f1_with(held: Held, offsets: np.ndarray) -> float:
    return macro_f1(held.true, (held.probabilities + offsets).argmax(axis=1), len(offsets))


def random_tries(held: Held, tries: int = 10**5) -> np.ndarray:
    """Bidaurrazaga Barrueta's search, with the same fast scoring that ours has."""
    rng, classes = np.random.default_rng(0), held.probabilities.shape[1]
    best = 1 / np.bincount(held.true, minlength=classes).clip(min=1)
    best /= best.sum()
    best_score = f1_with(held, best)
    gainers = rng.integers(classes, size=tries)
    losers = (gainers + rng.integers(1, classes, size=tries)) % classes
    for gainer, loser, amount in zip(gainers, losers, rng.uniform(0, 0.8, tries), strict=True):
        offsets = best.copy()
        offsets[gainer] += amount
        offsets[loser] -= amount
        if (score := f1_with(held, offsets)) > best_score:
            best, best_score = offsets, score
    return best


def race(result: Result) -> tuple[float, float, float]:
    """Each search's validation score, and how many times faster ours is."""
    start = time.process_time()
    theirs = random_tries(result.validation)
    middle = time.process_time()
    ours = search_offsets(*result.validation)
    speed = (middle - start) / (time.process_time() - middle)
    return f1_with(result.validation, theirs), f1_with(result.validation, ours), speed


def measure(data: Path, use_test: bool) -> dict[str, dict[str, Result]]:
    results = {}
    for name, questions in SETS.items():
        test = data / name / "test.csv" if use_test else None
        options = ReadOptions(label_columns=questions)
        with known_answers(data / name / "train.csv", test, options) as known:
            comparison = Comparison(known.datasets, known.draws.groups, test=known.test)
        for question in questions:
            title = f"`{name}`" + f" {question}" * (len(questions) > 1)
            results[title] = {model: comparison(Trial(question, model)) for model in MODELS}
    return results


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_scores(results: dict[str, dict[str, Result]]) -> None:
    print("Test macro-F1, without / with offsets\n")
    row("Model", *results, "Training, all four")
    row(*["---"] * (len(results) + 2))
    for model in MODELS:
        own = [by_model[model] for by_model in results.values()]
        cells = (f"{r.score.macro_f1:.3f} / {r.with_offsets.macro_f1:.3f}" for r in own)
        row(f"`{model}`", *cells, f"{sum(result.seconds for result in own):.0f} s")

    every = [result for by_model in results.values() for result in by_model.values()]
    gains = np.array([r.with_offsets.macro_f1 - r.score.macro_f1 for r in every])
    kept = np.array([helpful_offsets(*result.validation).any() for result in every])
    print(f"\nOffsets helped in {(gains > 0).sum()} of {len(gains)}, mean {gains.mean():+.3f}.")
    print(f"The check kept them in {kept.sum()}: {gains[kept].round(3).tolist()}.\n")


def print_races(results: dict[str, dict[str, Result]]) -> None:
    print("Validation macro-F1 of each search, mean of the six models\n")
    row("Question", "10^5 random tries", "Exact moves", "At least as good", "Times faster, least")
    row(*["---"] * 5)
    for title, by_model in results.items():
        theirs, ours, speed = np.array([race(result) for result in by_model.values()]).T
        level = f"{(ours >= theirs - 1e-12).sum()} of {len(ours)}"
        row(title, f"{theirs.mean():.3f}", f"{ours.mean():.3f}", level, f"{speed.min():.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--no-test", action="store_true")
    arguments = parser.parse_args()
    measured = measure(arguments.data, not arguments.no_test)
    print_scores(measured)
    print_races(measured)
