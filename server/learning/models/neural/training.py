"""The training loop of the networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn, optim

from labelog.errors import LabelogError
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.neural.network import Network, pad

if TYPE_CHECKING:
    from labelog.server.learning.models.neural.estimator import SentenceNetwork

OPTIMIZERS: dict[str, Any] = {
    "adam": partial(optim.Adam, lr=0.003, fused=True),
    "nesterov": partial(optim.SGD, lr=0.2, momentum=0.9, nesterov=True, fused=True),
    "adagrad": partial(optim.Adagrad, lr=0.05, fused=True),
    "rmsprop": partial(optim.RMSprop, lr=0.002),
}
# An epoch goes over a small set several times, or its few steps would teach nothing.
MIN_BATCHES = 8
# Batches are cut from this many at a time, sorted by length, to spare the work on padding.
SORTED_BATCHES = 8


class Part(NamedTuple):
    """Word indices, with class indices or, for a multi-label question, rows of 0 and 1."""

    rows: Sequence[Indices]
    targets: Any


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums keep one order on any machine, and networks this small gain nothing from threads."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train(
    options: "SentenceNetwork", vectors: Floats, classes: int, part: Part, validation: Part | None
) -> tuple[Network, dict[str, list[float]]]:
    """The network at its best epoch, and each epoch's losses."""
    rng = np.random.default_rng(options.random_state)
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    network = Network(options.cell, torch.tensor(vectors), options.width, options.hidden, classes)
    network.initialize(generator)
    losses: dict[str, list[float]] = {"train": [], "validation": []}
    if not len(part.rows):
        nn.init.zeros_(network.output.weight)
        return network, losses

    network.vectors.requires_grad = options.tune_vectors
    rate = {} if options.learning_rate is None else {"lr": options.learning_rate}
    optimizer = OPTIMIZERS[options.optimizer](network.parameters(), **rate)
    loss_of = _loss(part.targets, classes, options.class_weight)
    targets = torch.tensor(part.targets)

    def step(batch: Indices) -> float:
        optimizer.zero_grad()
        loss = loss_of(network(pad(part.rows, batch), options.dropout, generator), targets[batch])
        (loss + _penalty(network, options.l1, options.l2)).backward()
        nn.utils.clip_grad_norm_(network.weights(), 5)
        optimizer.step()
        return float(loss.detach())

    best = None
    for epoch in range(options.epochs):
        steps = [step(batch) for batch in _batches(part.rows, options.batch_size, rng)]
        if not np.isfinite(steps[-1]):
            raise LabelogError("The network's loss overflowed: lower its learning_rate.")
        losses["train"].append(float(np.mean(steps)))
        if validation is None:
            continue
        loss = loss_of(network.scores(validation.rows), torch.tensor(validation.targets))
        losses["validation"].append(float(loss))
        waited = epoch - int(np.argmin(losses["validation"]))
        if options.patience is not None and waited == 0:
            best = {name: value.clone() for name, value in network.state_dict().items()}
        elif waited == options.patience:
            break
    if best is not None:
        network.load_state_dict(best)
    return network, losses


def _loss(targets: Any, classes: int, class_weight: str | None) -> nn.Module:
    """Cross-entropy, with each class weighted by a power of its inverse frequency."""
    power = {None: 0, "sqrt": 0.5, "balanced": 1}[class_weight]
    if targets.ndim == 2:
        yes = targets.sum(axis=0)
        weights = ((len(targets) - yes).clip(min=1) / yes.clip(min=1)) ** power
        return nn.BCEWithLogitsLoss(pos_weight=torch.tensor(weights, dtype=torch.float32))
    weights = np.bincount(targets, minlength=classes).clip(min=1) ** -float(power)
    return nn.CrossEntropyLoss(torch.tensor(weights, dtype=torch.float32))


def _penalty(network: Network, l1: float, l2: float) -> Tensor | float:
    if not (l1 or l2):
        return 0.0
    return sum(l1 * value.abs().sum() + l2 * value.square().sum() for value in network.weights())


def _batches(rows: Sequence[Indices], size: int, rng: np.random.Generator) -> list[Indices]:
    lengths = np.array([len(row) for row in rows])
    batches: list[Indices] = []
    while len(batches) < MIN_BATCHES:
        order = rng.permutation(len(rows))
        for start in range(0, len(rows), size * SORTED_BATCHES):
            chunk = order[start : start + size * SORTED_BATCHES]
            chunk = chunk[np.argsort(lengths[chunk], kind="stable")]
            batches += np.array_split(chunk, -(-len(chunk) // size))
    return [batches[at] for at in rng.permutation(len(batches))]
