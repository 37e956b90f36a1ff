"""Any number of distinct labeled texts, made from the public sets. They are for timing only.

python benchmarks/texts.py --data FOLDER --rows 100000 texts.csv
"""

import argparse
import csv
import random
from collections import defaultdict
from pathlib import Path


def labeled_texts(data, count, sets=("banking77",), seed=0):
    """Pairs of text and label. Each text joins the start and the end of two with its label."""
    by_label = defaultdict(list)
    for name in sets:
        with (data / name / "train.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                by_label[row["label"]].append(row["text"].split())
    labels = [label for label, texts in by_label.items() for _ in texts]
    draw, seen = random.Random(seed), set()
    while len(seen) < count:
        label = draw.choice(labels)
        start, end = draw.choices(by_label[label], k=2)
        text = " ".join(start[: draw.randint(1, len(start))] + end[draw.randrange(len(end)) :])
        if text not in seen:
            seen.add(text)
            yield text, label


def write_csv(path, data, count, labeled=True):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer, width = csv.writer(file), 3 if labeled else 2
        writer.writerow(["id", "text", "label"][:width])
        rows = enumerate(labeled_texts(data, count), 1)
        writer.writerows((number, *pair)[:width] for number, pair in rows)
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the public sets")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--unlabeled", action="store_true")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    write_csv(options.out, options.data, options.rows, not options.unlabeled)
