"""A pool of any size made from a public set. It needs numpy alone, so the peers can build it too.

No public set here has a million rows. Each row blends two items of one class: the first half of
one's words and the second half of the other's, and a weighted mean of their vectors with noise.
"""

import numpy as np

NOISE = 0.3
CHUNK = 20_000


class LargePool:
    def __init__(self, texts, vectors, y, size, shares=None, seed=0):
        random = np.random.default_rng(seed)
        counts, by_class = np.bincount(y), np.argsort(y, kind="stable")
        self.y = random.choice(len(counts), size, p=counts / len(y) if shares is None else shares)
        starts = (np.cumsum(counts) - counts)[self.y]
        self._sources = by_class[starts + random.integers(counts[self.y], size=(2, size))]
        self._weights = random.uniform(0.6, 1, size).astype("f4")
        self._noise = random.normal(0, NOISE / vectors.shape[1] ** 0.5, (4999, vectors.shape[1]))
        self._words, self._vectors = [text.split() for text in texts], vectors.astype("f4")

    def texts(self):
        pairs = ((self._words[i], self._words[j]) for i, j in self._sources.T)
        return [" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 + 1 :]) for a, b in pairs]

    def vectors(self, dtype="f4"):
        result = np.empty((len(self.y), self._vectors.shape[1]), dtype)
        for rows in np.array_split(np.arange(len(self.y)), len(self.y) // CHUNK + 1):
            first, second = self._vectors[self._sources[:, rows]]
            weights = self._weights[rows, None]
            blend = weights * first + (1 - weights) * second
            blend += self._noise[rows % len(self._noise)]
            result[rows] = blend / np.linalg.norm(blend, axis=1, keepdims=True)
        return result
