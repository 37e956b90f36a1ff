"""From items to scores. The live model predicts through this, and a model file holds just this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, softmax

from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.default.basis import Basis, Features, View
from labelog.server.learning.models.default.terms import Vocabulary, opening_terms, terms


class Linear(NamedTuple):
    """A column for each class, from dense features and from some of the terms."""

    weights: Floats
    terms: Indices
    term_weights: Floats
    offsets: Floats

    def __call__(self, dense: Floats, words: Any) -> Floats:
        values: Floats = dense @ self.weights
        values += words[:, self.terms] @ self.term_weights
        values += self.offsets
        return values

    def part(self, terms: Any, classes: slice) -> "Linear":
        weights, of_terms = self.weights[:, classes].copy(), self.term_weights[terms, classes]
        return Linear(weights, self.terms[terms], of_terms, self.offsets[classes])

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], width: int, basis: Basis, classes: int) -> Self:
        used = np.asarray(arrays["terms"], np.int64).reshape(-1)
        if not ((used >= 0) & (used < sum(basis.word_widths))).all():
            raise ValueError("the default model weighs terms that it does not have")
        weights, term_weights, offsets = (
            np.asarray(arrays[name], np.float32).reshape(*rows, classes)
            for name, *rows in (("weights", width), ("term_weights", len(used)), ("offsets",))
        )
        return cls(weights, used, term_weights, offsets)


class Head(NamedTuple):
    """A term of the prior mean: a linear classifier's probabilities, less their even share."""

    logits: Linear
    multi_label: bool = False
    weight: float = 1.0

    def __call__(self, vectors: Floats, words: Any) -> Floats:
        logits = self.logits(vectors, words)
        if self.multi_label or not logits.size:
            return np.asarray(self.weight * expit(logits))
        return np.asarray(self.weight * (softmax(logits, axis=1) - 1 / logits.shape[1]))


def prior_mean(heads: list[Head], features: Features) -> Floats | float:
    return sum((head(features.plain, features.words) for head in heads), 0.0)


@dataclass(frozen=True)
class Readout:
    basis: Basis
    regression: Linear
    heads: list[Head]

    def scores(self, features: Features) -> Floats:
        return self.regression(features.dense, features.words) + prior_mean(self.heads, features)

    def to_arrays(self) -> dict[str, Any]:
        return {
            "views": [view.to_arrays() for view in self.basis.views],
            "vocabularies": [[each.hashes, each.idf] for each in self.basis.vocabularies],
            "regression": self.regression._asdict(),
            "heads": [head.logits._asdict() | {"weight": head.weight} for head in self.heads],
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], gamma: float, multi_label: bool) -> Self:
        classes = len(arrays["classes"])
        views = tuple(View.from_arrays(each, gamma) for each in arrays["views"])
        vocabularies = tuple(
            Vocabulary.from_arrays(hashes, idf, analyzer)
            for (hashes, idf), analyzer in zip(
                arrays["vocabularies"], (terms, opening_terms), strict=False
            )
        )
        if not views or not vocabularies:
            raise ValueError("the default model has no features")
        basis, plain = Basis(views, vocabularies), sum(view.centers.shape[1] for view in views)
        heads = [
            Head(
                Linear.from_arrays(each, plain, basis, classes), multi_label, float(each["weight"])
            )
            for each in arrays["heads"]
        ]
        dense = sum(basis.dense_widths)
        return cls(basis, Linear.from_arrays(arrays["regression"], dense, basis, classes), heads)


def upgraded_arrays(arrays: Mapping[str, Any], gamma: float) -> dict[str, Any]:
    """A file of release 0.1.0 in today's layout. Its weights are on the unwhitened features."""
    factor, weights = View.from_arrays(arrays, gamma).factor(), np.asarray(arrays["weights"])
    regression = Linear(
        factor.T @ weights[: len(factor)],
        np.arange(len(arrays["term_hashes"])),
        weights[len(factor) :],
        np.zeros(len(arrays["classes"])),
    )
    return dict(
        arrays,
        version=1,
        views=[arrays],
        vocabularies=[[arrays["term_hashes"], arrays["term_rarity"]]],
        regression=regression._asdict(),
        heads=[],
        accepted_words=[],
    )
