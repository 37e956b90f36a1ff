import numpy as np
from sklearn.dummy import DummyClassifier

from labelog import ActiveLearner, Dataset, RandomSelector


class Prepared(DummyClassifier):
    def prepare(self, dataset):
        self.rows_seen = len(dataset)


class Last:
    def prepare(self, dataset):
        self.reason = f"the last of {len(dataset)}"

    def select(self, model, data, n):
        return np.argsort(-data[:, 0])[:n]


def learner_of(model, selector, rows):
    X = np.arange(rows)[:, None]
    return ActiveLearner(model, Dataset(X[:2], ["a", "b"], X[2:], test_size=0), selector).fit()


def test_prepare_changes_neither_a_models_labels_nor_the_candidates():
    plain, prepared = (learner_of(x(), Last(), 20_000) for x in (DummyClassifier, Prepared))
    assert prepared.model.rows_seen == 20_000
    assert prepared.model.classes_.tolist() == ["a", "b"]
    assert prepared.select(50).tolist() == plain.select(50).tolist()


def test_a_plain_selector_is_prepared_and_gives_its_reason():
    learner = learner_of(DummyClassifier(), RandomSelector(), 9)
    learner.selector = Last()
    assert learner.select(1).tolist() == [8]
    assert learner.reasons == {8: "the last of 9"}
