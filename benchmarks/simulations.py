"""What the benchmarks of the loop share: a public set as a simulation, and a table to print."""

import numpy as np

from labelog.server.experiments.simulation import Simulation
from labelog.server.learning.examples import Examples


def simulation_of(public, budget, with_test=True, **settings):
    """Scored on the set's test file or, without it, on test cards drawn from the training file."""
    parts = [(public.train, public.train_y), (public.test, public.test_y)][: 1 + with_test]
    texts = [text for examples, _ in parts for text in examples]
    rows = np.arange(len(texts))
    truth = np.concatenate([y for _, y in parts])
    return Simulation(
        Examples(texts, np.concatenate([examples.vectors for examples, _ in parts])),
        truth if truth.ndim == 1 else np.zeros(len(rows), int),
        public.classes,
        budget,
        indicator=None if truth.ndim == 1 else truth,
        hints=public.hints(public.classes),
        test=rows >= len(public.train) if with_test else None,
        **settings,
    )


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
