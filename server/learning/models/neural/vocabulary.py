"""Texts to word indices, and a vector for each word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from labelog.errors import LabelogError
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.text.tokens import WORDS_AND_MARKS

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2
MAX_WORDS = 20_000
WINDOW = 2


class Vocabulary:
    def __init__(self, words: Sequence[str], max_length: int) -> None:
        self.words = list(words)
        self.max_length = max_length
        self.index = {word: at for at, word in enumerate(words, FIRST_WORD)}

    @classmethod
    def of(cls, distinct_texts: Iterable[str], max_length: int) -> "Vocabulary":
        """A word of only one text stays unknown, so the list gives no single text away."""
        counts = Counter(word for text in distinct_texts for word in set(_split(text, max_length)))
        common = sorted((-n, word) for word, n in counts.items() if n > 1)[:MAX_WORDS]
        return cls(sorted(word for _, word in common), max_length)

    def __len__(self) -> int:
        return FIRST_WORD + len(self.words)

    def encode(self, texts: Iterable[str]) -> list[Indices]:
        """An empty text counts as one unknown word."""
        return [
            np.array([self.index.get(w, UNKNOWN) for w in _split(text, self.max_length) or [""]])
            for text in texts
        ]


def train_vectors(vocabulary: Vocabulary, texts: Iterable[str], width: int) -> Floats:
    """Factors the positive pointwise mutual information of nearby words.

    Skip-gram approximates the same factoring; this takes about a second and is repeatable.
    """
    gap = np.full(WINDOW, PADDING)
    words = np.concatenate(
        [gap, *(part for row in vocabulary.encode(texts) for part in (row, gap))]
    )
    left = np.concatenate([words[:-step] for step in range(1, WINDOW + 1)])
    right = np.concatenate([words[step:] for step in range(1, WINDOW + 1)])
    real = (left != PADDING) & (right != PADDING)
    size = len(vocabulary)
    near = sparse.csr_array((np.ones(real.sum()), (left[real], right[real])), shape=(size, size))
    near = (near + near.T).tocoo()
    vectors = np.zeros((size, width), dtype=np.float32)
    if near.nnz:
        totals = near.sum(axis=1)
        smoothed = totals**0.75 / (totals**0.75).sum()
        near.data = np.log(near.data / (totals[near.row] * smoothed[near.col])).clip(min=0)
        axes, scales, _ = randomized_svd(
            near.tocsr().astype(np.float32), min(width, size), n_iter=2, random_state=0
        )
        vectors[:, : len(scales)] = normalize(axes * np.sqrt(scales))
    return vectors


def read_vectors(vocabulary: Vocabulary, path: str) -> Floats:
    """The vocabulary's rows of a fastText `.vec` file, at unit length; zeros where it has none.

    Such a file lists frequent words first, so the first spelling of a word in any case is taken.
    """
    wanted = dict(vocabulary.index)
    try:
        with Path(path).open(encoding="utf-8", errors="replace", newline="\n") as file:
            _, width = map(int, file.readline(100).split())
            if not 0 < width <= 4096:
                raise ValueError(f"it claims vectors of width {width}")
            vectors = np.zeros((len(vocabulary), width), dtype=np.float32)
            for line in file:
                word, _, numbers = line.partition(" ")
                if row := wanted.pop(word.lower(), None):
                    vectors[row] = np.array(numbers.split(), dtype=np.float32).reshape(width)
                if not wanted:
                    break
        return np.asarray(normalize(vectors))
    except OSError as error:
        raise LabelogError(f"Cannot read {path} ({error.strerror}): check the path.") from error
    except ValueError as error:
        raise LabelogError(
            f"{path} is not a fastText .vec file: it needs a first line `WORDS WIDTH`, then on "
            "each line a word and that many numbers."
        ) from error


def _split(text: str, max_length: int) -> list[str]:
    return WORDS_AND_MARKS(text)[:max_length]
