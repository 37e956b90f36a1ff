import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from labelog.errors import LabelogError
from labelog.server.api.recorder import record
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.oracles import SimulatedOracle
from labelog.server.learning.selectors.ranking import (
    CertaintySelector,
    MinDiffSelector,
    RandomSelector,
)

X, Y = load_digits(return_X_y=True)
X = X / 16


def run(learner, rounds):
    for _ in range(rounds):
        rows = learner.select(10)
        learner.tag_elements(rows, learner.ask(rows))
        learner.fit()
    return learner


def digits_learner(selector, model=None, kind=np.asarray, **options):
    dataset = Dataset(kind(X[:320]), Y[:320], kind(X[320:]), test_size=300)
    oracle = SimulatedOracle(Y[320:])
    return ActiveLearner(model or LogisticRegression(), dataset, selector, oracle, **options)


def test_margin_learns_faster_than_random_and_certainty_slower():
    selectors = [MinDiffSelector(), RandomSelector(), CertaintySelector()]
    margin, random, certainty = (run(digits_learner(s), 10).get_scores() for s in selectors)
    assert len(margin) == 10
    assert np.mean(margin) > np.mean(random) > np.mean(certainty)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array, np.ndarray.tolist])
def test_other_containers_work_like_arrays(kind):
    dense, other = (
        run(digits_learner(MinDiffSelector(), MultinomialNB(), each), 3)
        for each in (np.asarray, kind)
    )
    assert dense.dataset.y.tolist() == other.dataset.y.tolist()


def test_a_model_with_margins_only_will_do():
    assert run(digits_learner(MinDiffSelector(), LinearSVC()), 5).get_scores()[-1] > 0.7


def test_a_pipeline_on_raw_text_grows_its_vocabulary():
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    dataset = Dataset(["good film", "bad film"], ["yes", "no"], ["superb cast"], test_size=0)
    learner = ActiveLearner(model, dataset, MinDiffSelector(), SimulatedOracle(["yes"])).fit()
    assert "superb" not in model[0].vocabulary_
    assert run(learner, 1).predict(["superb"]) == model.predict(["superb"]).tolist() == ["yes"]


def test_a_trained_model_selects_as_it_is_and_brings_its_labels():
    model = LogisticRegression().fit(X[:500], [f"digit {y}" for y in Y[:500]])
    weights = model.coef_.copy()
    learner = ActiveLearner(model, Dataset(X_unlabeled=X[500:]), CertaintySelector()).fit()
    assert learner.select(1).tolist() == [model.predict_proba(X[500:]).max(axis=1).argmax()]
    assert learner.predict(X[:3]) == ["digit 0", "digit 1", "digit 2"]
    assert np.array_equal(model.coef_, weights)


def test_columns_follow_the_datasets_classes_from_no_labels_on():
    dataset = Dataset(X_unlabeled=np.eye(6), classes=["z", "unseen", "a"])
    learner = ActiveLearner(LogisticRegression(), dataset, MinDiffSelector())
    assert learner.fit().predict_proba(np.eye(6)) == pytest.approx(np.full((6, 3), 1 / 3))
    learner.tag_elements([0], ["a"])
    assert set(learner.fit().predict(np.eye(6))) == {"a"}
    learner.tag_elements([1], ["z"])
    assert learner.fit().predict(np.eye(6)[:2]) == ["a", "z"]
    learner.tag_elements([2], ["late"])
    assert learner.predict_proba(np.eye(6))[:, [1, 3]].max() == 0
    assert learner.fit().predict(np.eye(6)[:3]) == ["a", "z", "late"]
    assert np.isnan(learner.get_scores()).all()


def test_answers_taken_back_leave_no_trace_in_the_model():
    dataset = Dataset(np.eye(2), ["a", "b"], test_size=0)
    learner = ActiveLearner(LogisticRegression(), dataset, MinDiffSelector()).fit()
    learner.tag_elements([1], [-1])
    assert learner.fit().predict(np.eye(2)) == ["a", "a"]


def test_four_rows_left_and_a_batch_of_ten_gives_four_then_later_arrivals():
    dataset = Dataset(X[:30], Y[:30], X[30:34])
    learner = ActiveLearner(MultinomialNB(), dataset, MinDiffSelector())
    rows = learner.select(10)
    assert sorted(rows) == [30, 31, 32, 33]
    learner.tag_elements(rows, [None] * 4)
    assert len(learner.select(10)) == 0
    assert sorted(learner.add(X[34:36])) == sorted(learner.select(10)) == [34, 35]


@pytest.mark.parametrize("selector", [MinDiffSelector(), RandomSelector()])
def test_the_picks_come_with_their_probabilities_and_reasons(selector):
    learner = digits_learner(selector)
    rows = learner.select(5)
    assert learner.probabilities == pytest.approx(learner.predict_proba(X[rows]))
    assert learner.reasons == dict.fromkeys(rows.tolist(), selector.reason)


def test_work_per_round_does_not_grow_with_the_pool():
    class Pool:
        loaded = 0

        def __len__(self):
            return 1_000_000

        def __getitem__(self, rows):
            self.loaded += len(rows)
            return X[rows % len(X)]

    pool, y = Pool(), np.full(1_000_000, -1)
    y[:50] = Y[:50]
    dataset = Dataset.from_mask(pool, y, classes=range(10))
    ActiveLearner(MultinomialNB(), dataset, MinDiffSelector(), candidates=500).fit().select(10)
    assert pool.loaded == 50 + 500


@pytest.mark.parametrize("positions", [[0, 0], [-1], [10**6]])
def test_a_selector_that_gives_bad_positions_is_named(positions):
    class Broken:
        def select(self, model, data, n):
            return positions

    with pytest.raises(LabelogError, match="Broken"):
        digits_learner(Broken()).select(2)


def test_asking_needs_an_oracle():
    learner = ActiveLearner(MultinomialNB(), Dataset(X_unlabeled=X), RandomSelector())
    with pytest.raises(LabelogError, match="no oracle"):
        learner.ask([0])


def test_a_recorder_restores_the_mask_and_hears_of_every_change():
    class Recorder(list):
        def attach(self, learner):
            learner.dataset.y[320] = Y[320]
            self.append(len(learner.dataset))

        def tagged(self, learner, rows):
            self.append(learner.dataset.y[rows].tolist())

        def fitted(self, learner):
            self.append(learner.history[-1].labels)

        def selector_changed(self, learner):
            self.append(type(learner.selector))

    learner = digits_learner(MinDiffSelector(), project=(heard := Recorder()))
    learner.tag_elements([400, 401], [3, None])
    learner.fit().change_selector(RandomSelector())
    learner.add(X[:3])
    assert heard == [1797, [3, -2], 22, RandomSelector, 1800]


def test_changes_made_on_the_dataset_itself_are_recorded(tmp_path):
    def start(count):
        dataset = Dataset(X_unlabeled=X[:count])
        project = record(tmp_path / "p.labelog")
        return ActiveLearner(MultinomialNB(), dataset, RandomSelector(), project=project)

    dataset = start(3).dataset
    dataset.tag_elements([0, *dataset.add(X[3:4])], ["a", "b"])
    assert start(4).dataset.y.tolist() == [0, -1, -1, 1]


def test_a_classifier_that_cross_validates_takes_the_servers_items():
    items = Examples([""] * 200, X[:200].astype(np.float16))
    model = GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=2)
    learner = ActiveLearner(model, Dataset(items, Y[:200]), RandomSelector())
    assert learner.fit().get_scores()[0] > 0.9
