import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.selectors.default import DefaultSelector
from labelog.server.learning.suggestions.distillation import distilled
from labelog.server.learning.suggestions.source_scores import score_sources
from labelog.server.learning.suggestions.suggested_rows import Suggestions, with_suggestions
from labelog.server.learning.suggestions.weighing import DISAGREEMENT

COUNT, CLASSES = 500, 4
ROWS = np.arange(COUNT)
_random = np.random.default_rng(0)
TRUE = _random.integers(CLASSES, size=COUNT)
_vectors = 0.4 * _random.normal(size=(CLASSES, 40))[TRUE] + _random.normal(size=(COUNT, 40))
ITEMS = Examples([""] * COUNT, _vectors.astype(np.float16))


def guesses(accuracy, seed=1):
    random = np.random.default_rng(seed)
    wrong = (TRUE + random.integers(1, CLASSES, COUNT)) % CLASSES
    return np.where(random.random(COUNT) < accuracy, TRUE, wrong)


def source(accuracy, name="llm", seed=1):
    return Suggestions.of(name, guesses(accuracy, seed))


def learn(answers, *sources, model=None, **more):
    y = np.where(answers > ROWS, 0 if "indicator" in more else TRUE, -1)
    dataset = Dataset.from_mask(with_suggestions(ITEMS, sources), y, classes=range(CLASSES), **more)
    return ActiveLearner(model or DefaultModel(), dataset, DefaultSelector()).fit()


def predicted(learner, rows=ROWS[200:]):
    return learner.predict_proba(learner.dataset.rows(rows))


def accuracy(learner, rows=ROWS[200:]):
    return np.mean(predicted(learner, rows).argmax(axis=1) == TRUE[rows])


@pytest.mark.parametrize("model", [DefaultModel, LogisticRegression])
def test_together_is_better_than_either_and_calibrated(model):
    together = learn(60, source(0.8), model=model())
    assert accuracy(together) > max(0.8, accuracy(learn(60, model=model()))) + 0.02
    assert predicted(together).max(axis=1).mean() == pytest.approx(accuracy(together), abs=0.06)


def test_random_suggestions_change_nothing():
    assert np.array_equal(predicted(learn(40, source(0.25))), predicted(learn(40)))


def test_the_answers_tell_a_good_source_from_a_misleading_one():
    misleading = Suggestions.of("shifted", (guesses(0.9, seed=2) + 1) % CLASSES)
    assert accuracy(learn(60, misleading, source(0.9))) > 0.9


def test_a_label_that_a_source_always_gets_wrong_is_corrected():
    said = np.where((TRUE == 0) | (TRUE == 1), 1, TRUE)
    assert accuracy(learn(100, Suggestions.of("llm", said))) > 0.88


def test_confidence_counts():
    said = guesses(0.7)
    confidence = np.where(said == TRUE, 0.999, 0.99)
    with_it, without = (learn(80, Suggestions.of("llm", said, x)) for x in (confidence, None))
    assert accuracy(with_it) > accuracy(without) + 0.02


def test_suggestions_spread_to_other_items_and_into_a_model_that_needs_none():
    teacher, rest = learn(5, source(0.85).without(ROWS >= 300)), ROWS[300:]
    alone, student = accuracy(learn(5), rest), distilled(teacher)
    assert accuracy(teacher, rest) > alone + 0.05
    assert np.mean(student.model.predict(ITEMS[rest]) == TRUE[rest]) > alone + 0.05
    assert len(student.dataset.get_train_indices()) == len(teacher.dataset.get_train_indices())


def test_it_asks_where_they_disagree():
    said, learner = guesses(0.85), learn(80, source(0.85))
    picked = learner.select(20)
    assert np.mean(said[picked] != TRUE[picked]) > 0.3
    assert list(learner.reasons.values()).count(DISAGREEMENT) > 10


def test_several_labels_an_item():
    true = np.eye(CLASSES, dtype=np.int8)[TRUE] | (_vectors[:, :CLASSES] > 1.2)
    said = true ^ (np.random.default_rng(3).random(true.shape) < 0.05)
    errors = [
        np.mean(
            (predicted(learn(60, *sources, indicator=sparse.csr_array(true))) > 0.5) != true[200:]
        )
        for sources in ([], [Suggestions.of("llm", said)])
    ]
    assert errors[1] < 0.06 < errors[0] / 2


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 30), st.sampled_from([0, 1, 40])), min_size=2, max_size=3))
def test_a_refit_equals_a_fit_from_scratch(steps):
    learner = learn(0)
    for answers, covered in steps:
        fresh = learn(answers, source(0.8).without(covered <= ROWS), pool=ROWS[:60])
        learner.dataset = fresh.dataset
        assert predicted(learner.fit()) == pytest.approx(predicted(fresh), abs=1e-4)
        assert predicted(fresh).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_source_is_scored_on_the_test_items_that_it_covers():
    said = Suggestions.of("llm", np.where(TRUE == 0, 1, TRUE)).without(ROWS >= 150)
    y, test = np.where(ROWS < 200, TRUE, -1), ROWS >= 100
    dataset = Dataset.from_mask(with_suggestions(ITEMS, [said]), y, classes=list("abcd"), test=test)
    ((name, score, confusions),) = score_sources(dataset)
    wrong = np.count_nonzero(TRUE[100:150] == 0)
    assert (name, score.count, confusions) == ("llm", 50, [("a", "b", wrong)])
    assert score.accuracy_interval[0] < score.accuracy == 1 - wrong / 50
