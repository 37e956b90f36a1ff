"""Logistic regression, naive Bayes, the SVM and the forest as plain arrays.

They are evaluated with numpy, which checks every index: scikit-learn's own trees trust theirs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB

from labelog.errors import LabelogError
from labelog.server.learning.examples import Floats, Indices
from labelog.server.learning.models.classic import SVM_SHARPNESS, SoftmaxSVC
from labelog.server.learning.models.features import ItemFeatures
from labelog.server.learning.predictor import Predictor
from labelog.server.learning.text.tokens import WORDS

Head = Mapping[str, Any]


def classic_arrays(predictor: Predictor) -> dict[str, Any]:
    """A head for each label of a multi-label question, or else one for all classes."""
    pipeline, columns = predictor.fitted, predictor.columns
    if predictor.estimator.version == 1:
        raise LabelogError("Version 1 knows words that only one item has: drop version=1.")
    if not predictor.multi_label:
        prior, classes = predictor.prior, len(predictor.classes_)
        heads = [_head(pipeline[-1], columns, classes) if pipeline else _constant(prior)]
    else:
        heads = [_constant(np.array([1 - share, share])) for share in predictor.prior]
        for place, column in enumerate(columns):
            heads[column] = _head(pipeline[-1].estimators_[place], np.arange(2), 2)
    features = pipeline[0] if pipeline else ItemFeatures().fit([""])
    words = features.words_
    return {
        "use": features.use,
        "words": None if words is None else words.get_feature_names_out().tolist(),
        "idf": None if words is None else words.idf_,
        "edges": features.edges_,
        "multi_label": predictor.multi_label,
        "heads": heads,
    }


class ClassicModel:
    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self.heads, self.multi_label = arrays["heads"], arrays["multi_label"]
        self.features = ItemFeatures(arrays["use"])
        self.features.words_, self.features.edges_ = None, arrays["edges"]
        if arrays["words"] is not None:
            words = TfidfVectorizer(analyzer=WORDS, vocabulary=arrays["words"], sublinear_tf=True)
            words.idf_ = arrays["idf"]
            self.features.words_ = words
        for head in self.heads:
            if "children" in head:
                _check_forest(head)

    def predict_proba(self, X: Any) -> Floats:
        # A sparse product sums each row by itself, so a row's batch cannot change its result.
        matrix = sparse.csr_array(self.features.transform(X))
        given = [(_forest if "children" in head else _linear)(head, matrix) for head in self.heads]
        return np.column_stack([yes[:, 1] for yes in given]) if self.multi_label else given[0]


def _constant(shares: Floats) -> Head:
    return {"bias": np.log(shares)}


def _head(fitted: Any, columns: Indices, classes: int) -> Head:
    if isinstance(fitted, RandomForestClassifier):
        return _forest_head(fitted, columns, classes)
    if isinstance(fitted, MultinomialNB):
        slopes, intercepts = fitted.feature_log_prob_, fitted.class_log_prior_
    else:
        slopes, intercepts = fitted.coef_, fitted.intercept_
    is_svm = isinstance(fitted, SoftmaxSVC)
    scale = SVM_SHARPNESS if is_svm else 1
    if len(slopes) == 1:  # Two classes share one margin.
        slopes, intercepts = np.vstack([-slopes, slopes]), np.hstack([-intercepts, intercepts])
        scale = scale if is_svm else 0.5
    weights, bias = np.zeros((slopes.shape[1], classes), np.float32), np.full(classes, -np.inf)
    weights[:, columns], bias[columns] = scale * slopes.T, scale * intercepts
    return {"weights": weights, "bias": bias}


def _linear(head: Head, X: Any) -> Floats:
    scores = X @ head["weights"] if "weights" in head else np.zeros((X.shape[0], 1))
    return np.asarray(softmax(scores + head["bias"], axis=1))


def _forest_head(forest: Any, columns: Indices, classes: int) -> Head:
    """All trees' nodes in one table. A leaf's children are itself."""
    trees = [tree.tree_ for tree in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])
    children, votes = [], []
    for tree, root in zip(trees, roots, strict=False):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        leaf = pairs[:, :1] < 0
        children.append(root + np.where(leaf, np.arange(tree.node_count)[:, None], pairs))
        votes.append(sparse.coo_array(tree.value[:, 0] * leaf / len(trees)))
    vote = sparse.vstack(votes, format="coo")
    return {
        "roots": roots[:-1],
        "children": np.vstack(children).astype(np.int32),
        "feature": np.hstack([tree.feature.clip(min=0) for tree in trees]).astype(np.int32),
        "threshold": np.hstack([tree.threshold for tree in trees]),
        "votes": [vote.data, vote.row, columns[vote.col].astype(np.int32)],
        "classes": np.zeros(classes, dtype=bool),
    }


def _check_forest(head: Head) -> None:
    children = head["children"]
    if not ((children >= np.arange(len(children))[:, None]) & (children < len(children))).all():
        raise ValueError("a tree leads in a circle or nowhere")


def _forest(head: Head, X: Any) -> Floats:
    count, trees = X.shape[0], len(head["roots"])
    rows, nodes = np.repeat(np.arange(count), trees), np.tile(head["roots"], count)
    moving = np.arange(len(nodes))
    while len(moving):
        at = nodes[moving]
        right = X[rows[moving], head["feature"][at]] > head["threshold"][at]
        nodes[moving] = head["children"][at, right.astype(np.int64)]
        moving = moving[nodes[moving] != at]
    shares, leaves, columns = head["votes"]
    size = len(head["children"])
    reached = sparse.csr_array((np.ones(len(nodes)), (rows, nodes)), shape=(count, size))
    votes = sparse.csr_array((shares, (leaves, columns)), shape=(size, len(head["classes"])))
    return np.asarray((reached @ votes).toarray())
