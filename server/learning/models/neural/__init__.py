"""Small sentence networks. Torch is imported only when one is fitted or loaded."""

from dataclasses import dataclass

from labelog.server.learning.models.neural.estimator import SentenceNetwork

__all__ = ["GRU", "LSTM", "RNN", "Convolution", "SentenceNetwork", "WordAverage"]


@dataclass(eq=False, repr=False)
class WordAverage(SentenceNetwork):
    cell: str = "average"


@dataclass(eq=False, repr=False)
class Convolution(SentenceNetwork):
    cell: str = "convolution"


@dataclass(eq=False, repr=False)
class LSTM(SentenceNetwork):
    cell: str = "lstm"


@dataclass(eq=False, repr=False)
class GRU(SentenceNetwork):
    cell: str = "gru"


@dataclass(eq=False, repr=False)
class RNN(SentenceNetwork):
    cell: str = "rnn"
