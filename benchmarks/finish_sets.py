"""What the finishing benchmarks share: the pools and the peers."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
import public_sets
from public_sets import encode, read_rows

from labelog.server.experiments.simulation import Simulation
from labelog.server.learning.encoders.text import ENGLISH
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.suggestions.suggested_rows import Suggestions, with_suggestions
from labelog.server.learning.text.phrases import phrases_to_encode, readable_name

GOAL = 0.95
ENCODERS = ENGLISH.split("+")
REQUIREMENTS = ["BARGAIN==0.1.3", "ppi-python==0.2.3", "buscarpy==0.0.2"]


def add_options(parser):
    public_sets.add_options(parser)
    peers.add_option(parser)


@dataclass
class Pool:
    name: str
    rows: list[dict[str, str]]
    cache: Path

    def __post_init__(self):
        self.texts = [row["text"] for row in self.rows]
        self.classes = sorted({row["label"] for row in self.rows})
        self.y = self.column("label")

    def column(self, name):
        numbers = {label: number for number, label in enumerate(self.classes)}
        return np.array([numbers.get(row[name], -1) for row in self.rows])

    def suggestions(self):
        confidence = [float(row.get("confidence") or "nan") for row in self.rows]
        return self.column("suggestion"), np.array(confidence)


def load_pool(options, name):
    path = options.data / name / "all.csv"
    path = path if path.exists() else path.with_name("train.csv")
    return Pool(name, read_rows(path), options.cache)


def run_peer(options, peer, **arrays):
    python = peers.python_of(options.peers, "finishing", REQUIREMENTS)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "given.npz"), **arrays)
        return peers.run(python, Path(__file__).with_name("finish_peer.py"), peer, path)


def bargain_at_its_best(options, pool):
    """Mean answers over the seeds, with the proxy and its training that turned out cheapest."""
    proxies = [*ENCODERS, *(["suggestion"] if "suggestion" in pool.rows[0] else [])]
    means = []
    for proxy in proxies:
        runs = [_bargain(options, pool, proxy, seed) for seed in range(options.seeds)]
        means += [np.mean([run[n] for run in runs]) for n in set(runs[0]).intersection(*runs)]
    return min(means)


def _bargain(options, pool, proxy, seed):
    kept = options.cache / f"BARGAIN {pool.name} {Path(proxy).name} {GOAL} {seed}.json"
    if not kept.exists():
        if proxy == "suggestion":
            suggested, confidence = pool.suggestions()
            given = {"suggested": suggested, "confidence": np.nan_to_num(confidence, nan=1)}
        else:
            names = [readable_name(name) for name in pool.classes]
            vectors = encode(pool.texts, proxy, pool.cache)
            given = {"vectors": vectors, "names": encode(names, proxy, pool.cache)}
        totals = run_peer(options, "BARGAIN", y=pool.y, goal=GOAL, seed=seed, **given)
        kept.write_text(json.dumps(totals))
    return json.loads(kept.read_text())


def simulation_of(pool, batch, part=slice(None)):
    """What `labelog simulate` makes of the file, from the vectors that are kept."""
    phrases = phrases_to_encode(pool.classes)
    texts, names = ([encode(x, e, pool.cache) for e in ENCODERS] for x in (pool.texts, phrases))
    vectors = dict(zip(phrases, np.hstack(names), strict=True))
    hints = Hints(vectors=vectors, views=tuple(each.shape[1] for each in names))
    items = Examples(pool.texts, np.hstack(texts).astype("f4"))
    if "suggestion" in pool.rows[0]:
        items = with_suggestions(items, [Suggestions.of("llm", *pool.suggestions())])
    rows = np.arange(len(pool.y))[part]
    return Simulation(items[rows], pool.y[rows], pool.classes, len(rows), batch, hints=hints)
