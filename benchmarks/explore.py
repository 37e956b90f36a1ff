"""How pure the groups are, beside k-means and BERTopic, and how soon they show every class.

    python benchmarks/explore.py --data FOLDER

Each method gets the same 2,500 rows and vectors, and makes as many groups as there are classes.
BERTopic has its defaults, with its outliers assigned; it gets the best of three cluster sizes.
Exploring reads each group's first typical item, then each one's second, and so on; after five,
it divides every group and goes on. It counts the items read until every class of 1% has come up.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import peers
from public_sets import add_options, load_set
from sklearn.cluster import KMeans

from labelog.server.audit.exploration import GROUP_COUNTS, PART_COUNTS, TYPICAL
from labelog.server.learning import grouping
from labelog.server.learning.models.default.space import smoothed_vectors

SETS = ("banking77", "snips", "fb_task_oriented_es", "trec", "20newsgroups6")
ROWS = 2500
BERTOPIC = ["bertopic==0.17.4"]


def purity(groups, y):
    groups = np.asarray(groups)
    return sum(np.bincount(y[groups == each]).max() for each in np.unique(groups)) / len(y)


def reading_order(items, views, vectors, seed):
    groups = grouping.cluster(vectors, GROUP_COUNTS, seed)
    level = [(np.flatnonzero(groups == each), vectors[groups == each]) for each in set(groups)]
    while level:
        level.sort(key=lambda group: -len(group[0]))
        typical = [rows[grouping.representatives(own, TYPICAL)] for rows, own in level]
        yield from (rows[at] for at in range(TYPICAL) for rows in typical if at < len(rows))
        divided, level = [rows for rows, _ in level if len(rows) > 2 * TYPICAL], []
        for rows in divided:
            own = smoothed_vectors(items[rows], views)
            parts = grouping.cluster(own, PART_COUNTS, seed)
            level += [(rows[parts == each], own[parts == each]) for each in set(parts)]


def read_until_all_seen(order, y):
    missing, read = set(np.flatnonzero(np.bincount(y) >= len(y) / 100)), set()
    for row in order:
        read.add(row)
        missing.discard(y[row])
        if not missing:
            return len(read)
    return len(y)


def trial(data, seed, python, folder):
    random = np.random.default_rng(seed)
    distinct = np.array(list({text: row for row, text in enumerate(data.train.texts)}.values()))
    rows = random.permutation(distinct)[:ROWS]
    items, y = data.train[rows], data.train_y[rows]
    plain, count, parts = items.vectors.astype(np.float32), len(set(y)), data.encoder.count("+") + 1
    views = (plain.shape[1] // parts,) * parts
    vectors = smoothed_vectors(items, views)
    figures = {
        "labelog": purity(grouping.cluster(vectors, [count], seed), y),
        "k-means": purity(KMeans(count, n_init=6, random_state=seed).fit_predict(plain), y),
        "read, exploring": read_until_all_seen(reading_order(items, views, vectors, seed), y),
        "read, at random": np.mean(
            [read_until_all_seen(random.permutation(len(y)), y) for _ in range(200)]
        ),
    }
    if python:
        np.save(folder / "vectors.npy", plain)
        (folder / "texts.json").write_text(json.dumps(items.texts))
        found = peers.run(python, Path(__file__).with_name("explore_peer.py"), folder, count, seed)
        figures["BERTopic"] = max(purity(groups, y) for groups in found)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    peers.add_option(parser)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--no-bertopic", action="store_true")
    options = parser.parse_args()
    python = not options.no_bertopic and peers.python_of(options.peers, "BERTopic", BERTOPIC)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sets:
            data = load_set(options, name)
            trials = [trial(data, seed, python, Path(folder)) for seed in range(options.seeds)]
            means = (f"{key} {np.mean([each[key] for each in trials]):.3f}" for key in trials[0])
            print(f"{name}: {' · '.join(means)}", flush=True)
