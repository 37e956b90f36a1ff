"""Learning curves of the real scikit-activeml and small-text, on the vectors that labelog uses.

pip install scikit-activeml small-text
"""

import json
import sys
import warnings

import numpy as np
from public_sets import encode
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from labelog.server.learning.text.phrases import readable_name

LAST_BUDGET = 2000


def batch_size(labels):
    """Everyone buys 10 labels at a time over the budgets that count, and 50 beyond."""
    return 10 if labels < 800 else 50


def peer_scores(public, set_up, budgets, seed):
    """Macro-F1 at each budget. The peers are slow, so each run is kept."""
    path = public.cache / f"{public.name} {set_up} {seed} {budgets}.json"
    if not path.exists():
        print(f"running {path.stem}", file=sys.stderr)
        with warnings.catch_warnings(action="ignore"):
            path.write_text(json.dumps(_run(public, set_up, budgets, seed)))
    return json.loads(path.read_text())


def _run(public, set_up, budgets, seed):
    peer = SET_UPS[set_up](public, seed)
    bought, scores = np.zeros(0, int), []
    for budget in budgets:
        if budget == LAST_BUDGET and "TypiClust" in set_up:
            return [*scores, 0]  # It is meant for small budgets, and takes minutes on this one.
        while len(bought) < budget:
            # A selector that uses no model loses nothing by choosing a whole budget at once.
            count = batch_size(len(bought)) if peer.uses_model else budget - len(bought)
            bought = np.append(bought, peer.select(bought, count))
        scores.append(f1_score(public.test_y, peer.predict(bought), average="macro"))
    return scores


def _logistic_regression(wide=False):
    # Both solvers have the same optimum; the second gets there much sooner on word features.
    return LogisticRegression(C=30, max_iter=300, solver="newton-cg" if wide else "lbfgs")


class ActiveML:
    def __init__(self, public, seed, selector, names=False):
        from skactiveml import pool
        from skactiveml.classifier import SklearnClassifier

        self.X, self.y = public.train.vectors.astype("f4"), public.train_y
        self.test = public.test.vectors.astype("f4")
        self.given = np.zeros(0, int)
        classes = np.arange(len(public.classes))
        if names:
            phrases = [readable_name(name) for name in public.classes]
            self.given = len(self.y) + classes
            self.X = np.vstack([self.X, encode(phrases, public.encoder, public.cache)])
            self.y = np.append(self.y, classes)
        self.model = SklearnClassifier(_logistic_regression(), classes=classes, random_state=seed)
        self.uses_model = selector == "UncertaintySampling"
        options = {"method": "margin_sampling"} if self.uses_model else {}
        self.selector = getattr(pool, selector)(random_state=seed, **options)

    def select(self, bought, count):
        options = {"clf": self.model} if self.uses_model else {}
        return self.selector.query(self.X, self._mask(bought), batch_size=count, **options)

    def predict(self, bought):
        return self.model.fit(self.X, self._mask(bought)).predict(self.test)

    def _mask(self, bought):
        known = np.append(self.given, bought)
        mask = np.full(len(self.y), np.nan)
        mask[known] = self.y[known]
        return mask


class SmallText:
    uses_model = True

    def __init__(self, public, seed, words=False):
        self.y, self.random, self.words = public.train_y, np.random.default_rng(seed), words
        self.X, self.test = public.train.vectors.astype("f4"), public.test.vectors.astype("f4")
        if words:
            tfidf = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
            self.X, self.test = tfidf.fit_transform(public.train), tfidf.transform(public.test)

    def select(self, bought, count):
        from small_text import BreakingTies

        rest = np.setdiff1d(np.arange(len(self.y)), bought)
        if len(set(self.y[bought])) < 2:
            return self.random.choice(rest, count, replace=False)
        model, pool = self._fit(bought, self.X)
        return BreakingTies().query(model, pool, rest, bought, self.y[bought], n=count)

    def predict(self, bought):
        model, test = self._fit(bought, self.test)
        return model.model.predict(test.x)

    def _fit(self, bought, other):
        from small_text import SklearnClassifier, SklearnDataset

        X, labels = self.X[bought], np.arange(self.y.max() + 1)
        if self.words:  # Words of no labeled text get no weight; leaving them out saves hours.
            used = VarianceThreshold().fit(X).get_support()
            X, other = X[:, used], other[:, used]
        model = SklearnClassifier(_logistic_regression(self.words), len(set(self.y[bought])))
        model.fit(SklearnDataset(X, self.y[bought], target_labels=labels))
        return model, SklearnDataset(other, np.zeros(other.shape[0], int), target_labels=labels)


NAMED = "scikit-activeml margin, given the names"
SET_UPS = {
    "scikit-activeml margin": lambda *run: ActiveML(*run, "UncertaintySampling"),
    "scikit-activeml TypiClust": lambda *run: ActiveML(*run, "TypiClust"),
    "scikit-activeml random": lambda *run: ActiveML(*run, "RandomSampling"),
    "small-text margin": SmallText,
    "small-text margin on TF-IDF": lambda *run: SmallText(*run, words=True),
    NAMED: lambda *run: ActiveML(*run, "UncertaintySampling", names=True),
}
