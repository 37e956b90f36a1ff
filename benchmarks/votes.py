"""Accuracy of combined votes against gold labels, and alpha beside the krippendorff package.

python benchmarks/votes.py --data FOLDER
"""

import argparse
import csv
import time
from pathlib import Path

import krippendorff
import numpy as np

from labelog.server.learning.metrics.agreement import dawid_skene, krippendorff_alpha


def columns(path: Path, *names: str) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [[row[name] for row in rows] for name in names]


def measure(folder: Path) -> str:
    votes = columns(folder / "annotations.csv", "item", "annotator", "label")
    (items, item), (_, person), (labels, label) = (np.unique(c, return_inverse=True) for c in votes)
    answers = dict(zip(*columns(folder / "gold.csv", "item", "label"), strict=True))
    gold = np.searchsorted(labels, [answers[name] for name in items])

    counts = np.zeros((len(items), len(labels)), dtype=int)
    np.add.at(counts, (item, label), 1)
    winners = counts == counts.max(axis=1, keepdims=True)
    majority = np.mean(winners[np.arange(len(gold)), gold] / winners.sum(axis=1))  # Ties share.

    started = time.perf_counter()
    combined = np.mean(dawid_skene(item, person, label).labels == gold)
    seconds = time.perf_counter() - started
    peer = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    return (
        f"| `{folder.name}` | {majority:.3f} | {combined:.3f} | {seconds:.2f} s "
        f"| {krippendorff_alpha(item, label):.6f} | {peer:.6f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    print("| Set | Majority vote | Dawid-Skene | Its time | Alpha | krippendorff's alpha |")
    print("| --- " * 6 + "|")
    for name in ("crowd_dog", "crowd_product"):
        print(measure(data / name))
