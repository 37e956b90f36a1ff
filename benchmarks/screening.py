"""The reading it takes to find the positives of screening_nudging, beside the real ASReview.

    python benchmarks/screening.py --data FOLDER

Both start from the same included and excluded paper, and retrain after every answer.
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
import peers
from public_sets import add_options, encode, encoded_hints, read_rows
from simulations import print_head, print_row

from labelog.server.learning.dataset import UNLABELED, Dataset
from labelog.server.learning.encoders.text import ENGLISH
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.registry import make_model, make_selector

CLASSES = ["excluded", "included"]
RECALLS = [0.5, 0.8, 0.95]


def labelog_order(examples, hints, y, first, seed):
    dataset = Dataset.from_mask(examples, np.full(len(y), UNLABELED), classes=CLASSES, hints=hints)
    parts = make_model("default", seed), dataset, make_selector("relevance", seed)
    learner, order, rows = ActiveLearner(*parts, seed=seed), [], first
    while y[order].sum() < RECALLS[-1] * y.sum():
        learner.tag_elements(rows, y[rows])
        order += list(rows)
        rows = learner.fit().select(1)
    return order


def asreview_order(options, path, first):
    kept = options.cache / f"{peers.REQUIREMENTS['ASReview'][0]} screening {first}.json"
    if not kept.exists():
        script = Path(__file__).with_name("screening_peer.py")
        order = peers.run(peers.python_of(options.peers, "ASReview"), script, path, *first)
        kept.write_text(json.dumps(order))
    return json.loads(kept.read_text())


def papers_read(y, order):
    found = np.cumsum(y[order])
    return [1 + np.argmax(found >= math.ceil(recall * y.sum())) for recall in RECALLS]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    peers.add_option(parser)
    options = parser.parse_args()
    path = options.data / "screening_nudging" / "all.csv"
    rows = read_rows(path)
    texts, y = [row["text"] for row in rows], np.array([CLASSES.index(r["label"]) for r in rows])
    examples = Examples(texts, encode(texts, ENGLISH, options.cache))
    hints = encoded_hints(CLASSES, ENGLISH, options.cache)
    read = {"labelog": [], "ASReview": []}
    for seed in range(options.seeds):
        random = np.random.default_rng(seed)
        first = [int(random.choice(np.flatnonzero(y == label))) for label in (1, 0)]
        read["ASReview"].append(papers_read(y, asreview_order(options, path, first)))
        read["labelog"].append(papers_read(y, labelog_order(examples, hints, y, first, seed)))
    print_head(f"Of {len(y):,} papers, read to find", *(f"{recall:.0%}" for recall in RECALLS))
    for name, runs in read.items():
        print_row(name, *(f"{np.mean(n):.0f} ({min(n)} to {max(n)})" for n in np.array(runs).T))


if __name__ == "__main__":
    main()
