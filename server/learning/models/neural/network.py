"""One network with a choice of cell: word vectors, the cell, a tanh layer, a score per class."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from labelog.server.learning.examples import Indices
from labelog.server.learning.models.neural.vocabulary import PADDING

RECURRENT: dict[str, type[nn.LSTM | nn.GRU | nn.RNN]] = {
    "lstm": nn.LSTM,
    "gru": nn.GRU,
    "rnn": nn.RNN,
}


class Network(nn.Module):
    def __init__(self, cell: str, vectors: Tensor, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors)
        size = vectors.shape[1]
        self.cell: nn.Module | None = None
        if cell == "convolution":
            self.cell = nn.Linear(2 * size, width)  # Over each word and the one before it.
        elif cell != "average":
            self.cell = RECURRENT[cell](size, width, batch_first=True)
        self.hidden = nn.Linear(size if self.cell is None else width, hidden)
        self.output = nn.Linear(hidden, classes)

    def weights(self) -> list[Tensor]:
        """What L1 and L2 shrink: neither the biases nor the word vectors."""
        return [value for name, value in self.named_parameters() if "weight" in name]

    def initialize(self, generator: torch.Generator) -> None:
        """Draws from `generator`, since other threads may draw from torch's global one."""
        for name, value in self.named_parameters():
            if "weight" in name:
                nn.init.xavier_uniform_(value, generator=generator)
            elif "bias" in name:
                nn.init.zeros_(value)

    def forward(
        self, words: Tensor, dropout: float = 0, generator: torch.Generator | None = None
    ) -> Tensor:
        real = (words != PADDING).unsqueeze(2)
        states = _drop(nn.functional.embedding(words, self.vectors), dropout, generator)
        if self.cell is None:
            sentence = (states * real).sum(dim=1) / real.sum(dim=1)
        else:
            if isinstance(self.cell, nn.Linear):
                before = nn.functional.pad(states, (0, 0, 1, -1))
                states = self.cell(torch.cat([before, states], dim=2)).relu()
            else:
                states = self.cell(states)[0]
            # Every cell looks only backward, so the padding on the right changes no real state.
            sentence = states.masked_fill(~real, -1).max(dim=1).values
        scores: Tensor = self.output(self.hidden(_drop(sentence, dropout, generator)).tanh())
        return scores

    @torch.no_grad()
    def scores(self, rows: Sequence[Indices]) -> Tensor:
        order = np.argsort([len(row) for row in rows], kind="stable")
        scores = torch.empty(len(rows), self.output.out_features, dtype=self.vectors.dtype)
        for start in range(0, len(rows), 128):
            batch = order[start : start + 128]
            scores[batch] = self(pad(rows, batch))
        return scores


def pad(rows: Sequence[Indices], batch: Indices) -> Tensor:
    words = np.full((len(batch), max(len(rows[at]) for at in batch)), PADDING)
    for line, at in zip(words, batch, strict=True):
        line[: len(rows[at])] = rows[at]
    return torch.from_numpy(words)


def _drop(values: Tensor, share: float, generator: torch.Generator | None) -> Tensor:
    """Drops the same coordinates of all of a sentence's words, which is far fewer draws."""
    if not share:
        return values
    shape = (len(values), *[1] * (values.dim() - 2), values.shape[-1])
    return values * ((torch.rand(shape, generator=generator) >= share) / (1 - share))
