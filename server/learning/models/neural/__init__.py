"""Small sentence networks. Torch is imported only when one is fitted or loaded."""

from functools import partial

from labelog.server.learning.models.neural.estimator import SentenceNetwork as SentenceNetwork

word_average, convolution, lstm, gru, rnn = (
    partial(SentenceNetwork, cell=cell) for cell in ("average", "convolution", "lstm", "gru", "rnn")
)
