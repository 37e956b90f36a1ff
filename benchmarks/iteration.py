"""One iteration beside the real peers: add ten labels to 1,000, refit, and select ten.

    python benchmarks/iteration.py --data FOLDER

Each cell is the median CPU time on one thread, and the process's peak memory with the pool in it
(1.5 GB of float32 at a million rows). The pool is made from banking77: see large_pool.py.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
from public_sets import add_options, load_set
from simulations import print_head, print_row

OURS = ["labelog, default learner", "labelog, logistic regression"]
CONTESTS = {77: [*OURS, "scikit-activeml", "modAL", "small-text"], 2: [*OURS, "ASReview"]}


def write_base(public, class_count, path):
    """With two classes, the question is whether a message is about a transfer."""
    classes, y = public.classes, public.train_y
    if class_count == 2:
        classes, y = ["other", "transfer"], np.array(["transfer" in c for c in classes])[y] * 1
    phrases = public.hints(classes).vectors
    names = {"classes": classes, "phrases": [*phrases], "phrase_vectors": [*phrases.values()]}
    np.savez(path, texts=public.train.texts, vectors=public.train.vectors, y=y, **names)


def measure(options, library, base, size):
    python = sys.executable if library in OURS else peers.python_of(options.peers, library)
    worker = Path(__file__).with_name("iteration_worker.py")
    result = peers.run(python, worker, library, base, size, options.labels)
    return f"{result['seconds'] * 1000:,.0f} ms, {result['megabytes']:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    peers.add_option(parser)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the libraries whose name holds this")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    public = load_set(options, "banking77")
    with TemporaryDirectory() as folder:
        for class_count, libraries in CONTESTS.items():
            write_base(public, class_count, base := Path(folder) / "base.npz")
            print_head(f"{class_count} classes", *(f"{size:,} rows" for size in options.sizes))
            for library in (name for name in libraries if options.only in name):
                print_row(library, *(measure(options, library, base, n) for n in options.sizes))


if __name__ == "__main__":
    main()
