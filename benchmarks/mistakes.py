"""Finding planted mistakes among 2,000 answers, beside cleanlab on the same vectors.

python benchmarks/mistakes.py --data FOLDER
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import peers
from public_sets import add_options, load_set
from threadpoolctl import threadpool_limits

from labelog import Dataset
from labelog.server.learning.metrics.label_errors import assess, doubted

ANSWERS, CHANGED, REVIEWED = 2000, 200, 200


def trial(data, seed, python, folder):
    random = np.random.default_rng(seed)
    rows = random.choice(len(data.train), ANSWERS, replace=False)
    items, y, count = data.train[rows], data.train_y[rows], len(data.classes)
    planted = random.choice(ANSWERS, CHANGED, replace=False)
    y[planted] = (y[planted] + random.integers(1, count, CHANGED)) % count
    dataset = Dataset.from_mask(items, y, classes=data.classes)
    started = time.perf_counter()
    found = assess(dataset)
    ranked = found.rows[doubted(found)]
    results = {"labelog": (ranked, time.perf_counter() - started)}
    np.savez(folder / "answers.npz", X=items.vectors.astype(np.float32), y=y)
    results |= peers.run(
        python, Path(__file__).with_name("mistakes_peer.py"), folder / "answers.npz"
    )
    return {
        name: (np.isin(found[:REVIEWED], planted).sum(), s) for name, (found, s) in results.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    peers.add_option(parser)
    options = parser.parse_args()
    # cleanlab is slower on several threads than on one, so both get one.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    threadpool_limits(1)
    python = peers.python_of(options.peers, "cleanlab", ["cleanlab"])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("banking77", "snips"):
            data = load_set(options, name)
            trials = [trial(data, seed, python, Path(folder)) for seed in range(options.seeds)]
            for who in trials[0]:
                found, seconds = zip(*(each[who] for each in trials), strict=True)
                print(f"{name} {who}: {np.mean(found):.1f} found in {np.median(seconds):.2f} s")
