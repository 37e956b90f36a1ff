"""Review on a project that the default selector chose: clean, with mistakes, and with a bad run.

    python benchmarks/mistakes_active.py --data FOLDER

A run counts as located if what is named and the forty share half of the answers in either.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import peers
from public_sets import add_options, load_set

from labelog import Dataset
from labelog.server.learning import registry
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.metrics.label_errors import assess, doubted, random_stretches

POOL, ANSWERS, PLANTED = 2500, 300, 30
WORK, CARELESS = 200, 40


def trial(data, seed, python, folder):
    random, count = np.random.default_rng(seed), len(data.classes)
    pool = random.permutation(len(data.train))[:POOL]
    items, truth, mask = data.train[pool], data.train_y[pool], np.full(len(pool), -1, np.int32)
    dataset = Dataset.from_mask(items, mask, classes=data.classes, hints=data.hints(data.classes))
    model, selector = registry.make_model("default"), registry.make_selector("default", seed=seed)
    learner, order = ActiveLearner(model, dataset, selector, seed=seed), []
    while len(order) < ANSWERS:
        rows = learner.fit().select(20)
        mask[rows] = truth[rows]
        order += rows.tolist()
    order = np.array(order)

    def assessed(answers):
        mask[:] = -1
        mask[order[: len(answers)]] = answers
        return assess(dataset, model)

    def stretches(answers):
        found = assessed(answers)
        return random_stretches(found.randomness[np.searchsorted(found.rows, order[:WORK])])

    figures = {"listed when clean": len(doubted(assessed(truth[order]))) / ANSWERS}
    answers, planted = truth[order], random.choice(ANSWERS, PLANTED, replace=False)
    answers[planted] = (answers[planted] + random.integers(1, count, PLANTED)) % count
    found = assessed(answers)
    figures["labelog"] = np.isin(found.rows[doubted(found)[:PLANTED]], order[planted]).sum()
    np.savez(folder / "answers.npz", X=items.vectors[order].astype(np.float32), y=answers)
    script = Path(__file__).with_name("mistakes_peer.py")
    for name, (ranked, _) in peers.run(python, script, folder / "answers.npz").items():
        figures[name] = np.isin(ranked[:PLANTED], planted).sum()

    answers, first = truth[order[:WORK]], random.integers(WORK - CARELESS + 1)
    figures["false alarm"] = bool(stretches(answers))
    run = set(range(first, first + CARELESS))
    answers[first : first + CARELESS] = random.integers(count, size=CARELESS)
    named = set().union(*stretches(answers))
    figures["located"] = len(named & run) >= len(named | run) / 2
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    peers.add_option(parser)
    parser.add_argument("--sets", nargs="+", default=("snips", "banking77", "tweeteval_emotion"))
    options = parser.parse_args()
    python = peers.python_of(options.peers, "cleanlab", ["cleanlab"])
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sets:
            data = load_set(options, name)
            trials = [trial(data, seed, python, Path(folder)) for seed in range(options.seeds)]
            means = (f"{key} {np.mean([each[key] for each in trials]):.2f}" for key in trials[0])
            print(f"{name}: {' · '.join(means)}", flush=True)
