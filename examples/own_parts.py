"""A model and a selector of your own. From this folder:

labelog simulate FILE --budget 200 --model own_parts:make_model --selector own_parts:ShortFirst
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from labelog import Selector


def make_model(C=10.0):
    """Character n-grams, which forgive typos."""
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4))
    return make_pipeline(letters, LogisticRegression(C=C, max_iter=1000))


class ShortFirst(Selector):
    """The most doubt for the least reading."""

    reason = "doubtful, and quick to read"

    def select(self, model, data, n):
        doubt = 1 - model.predict_proba(data).max(axis=1, initial=0)
        effort = np.sqrt([20 + len(text) for text in data])
        return np.argsort(-doubt / effort, kind="stable")[:n]
