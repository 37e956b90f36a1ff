"""What every model and every selector in the registry must do."""

import msgpack
import numpy as np
import pytest
from scipy import sparse

from labelog.server.learning import registry
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner

CLASSES = ["first", "second", "third", "never seen"]
SIZE = 90
TRUTH = np.arange(SIZE) % 3
RANDOM = np.random.default_rng(0)
WORDS = [["sun", "rain", "wind"], ["goal", "team", "match"], ["loan", "bank", "cash"]]
TEXTS = [" ".join([*RANDOM.choice(WORDS[y], 4), f"word{i % 7}"]) for i, y in enumerate(TRUTH)]
VECTORS = (np.eye(8)[TRUTH] + RANDOM.normal(0, 0.15, (SIZE, 8))).astype(np.float16)
ITEMS = {
    "texts with vectors": Examples(TEXTS, VECTORS),
    "texts": Examples(TEXTS, VECTORS[:, :0]),
    "half encoded": Examples(TEXTS, VECTORS * (np.arange(SIZE) % 2 > 0)[:, None]),
    "table": Examples([""] * SIZE, VECTORS),
    "strings": TEXTS,
    "dense": VECTORS.astype(float),
    "sparse": sparse.csr_array(VECTORS.astype(float)),
    "all alike": Examples(["..."] * SIZE, np.ones_like(VECTORS)),
}
NETWORKS = [name for name, (place, _) in registry.MODELS.items() if "neural" in place]
SMALL_NETWORK = {"width": 8, "vector_width": 8, "epochs": 12, "learning_rate": 0.05}


def dataset_of(labeled, items="texts with vectors", multi_label=False, classes=CLASSES):
    y = np.full(SIZE, -1)
    y[labeled] = 0 if multi_label else TRUTH[labeled]
    marks = sparse.csr_array(np.eye(4)[TRUTH] * (y >= 0)[:, None]) if multi_label else None
    return Dataset.from_mask(ITEMS[items], y, classes=classes, indicator=marks)


def probabilities(model, dataset, rows=range(SIZE)):
    return ActiveLearner(model, dataset, None).fit().predict_proba(dataset.rows(rows))


@pytest.mark.parametrize("name", registry.MODELS)
class TestEveryModel:
    @pytest.fixture
    def model(self, name):
        if name in NETWORKS:
            pytest.importorskip("torch")
            return registry.make_model(name, seed=1, **SMALL_NETWORK)
        return registry.make_model(name, seed=1, **({"trees": 15} if name == "forest" else {}))

    @pytest.mark.parametrize("multi_label", [False, True])
    def test_gives_a_column_per_class_with_few_labels_or_none(self, model, multi_label):
        for labeled in ([], [0], [0, 3], [0, 3, 1]):
            given = probabilities(model, dataset_of(labeled, multi_label=multi_label))
            assert given.shape == (SIZE, 4)
            assert ((given >= 0) & (given <= 1)).all()
            assert multi_label or given.sum(axis=1) == pytest.approx(1, abs=1e-4)

    @pytest.mark.parametrize("width", [0, 1])
    def test_works_while_the_labels_are_still_being_named(self, model, width):
        dataset = dataset_of([0] * width, classes=CLASSES[:width])
        assert probabilities(model, dataset).shape == (SIZE, width)

    def test_learns_from_every_kind_of_item(self, model, name):
        for items in ["texts", "strings"] if name in NETWORKS else ITEMS:
            given = probabilities(model, dataset_of(np.arange(60), items))
            assert np.isfinite(given).all()
            assert items == "all alike" or np.mean(given.argmax(axis=1) == TRUTH) > 0.8, items

    def test_is_rebuilt_from_its_description_whatever_it_was_fitted_on_before(self, model):
        probabilities(model, dataset_of(np.arange(40, 70)))
        description = msgpack.unpackb(msgpack.packb(registry.describe_model(model)))
        rebuilt = registry.rebuild_model(description, seed=1)
        first, second = (probabilities(each, dataset_of(range(20))) for each in (model, rebuilt))
        assert first == pytest.approx(second, abs=1e-4)

    def test_a_prediction_does_not_depend_on_its_batch(self, model):
        learner = ActiveLearner(model, dataset := dataset_of(range(20)), None).fit()
        alone, together = (learner.predict_proba(dataset.rows(r)) for r in ([50], range(50, 90)))
        assert alone[0] == pytest.approx(together[0], abs=1e-4)


@pytest.mark.parametrize("name", registry.SELECTORS)
class TestEverySelector:
    def learner(self, name, dataset, model="bayes", seed=0):
        parts = registry.make_model(model), dataset, registry.make_selector(name, seed=seed)
        return ActiveLearner(*parts, seed=seed, candidates=40).fit()

    @pytest.mark.parametrize("model", ["default", "bayes"])
    @pytest.mark.parametrize("multi_label", [False, True])
    def test_asks_every_row_once_from_no_labels_to_the_end(self, name, model, multi_label):
        learner, asked = self.learner(name, dataset_of([], multi_label=multi_label), model), []
        while len(rows := learner.select(20)):
            assert len(rows) == min(20, SIZE - len(asked))
            assert all(learner.reasons[row] for row in rows)
            learner.tag_elements(rows, [None, *TRUTH[rows[1:]]])
            learner.fit()
            asked += rows.tolist()
        assert sorted(asked) == list(range(SIZE))

    def test_takes_every_kind_of_item(self, name):
        for items in ITEMS:
            assert len(self.learner(name, dataset_of(range(9), items)).select(5)) == 5, items

    @pytest.mark.parametrize("model", ["default", "bayes"])
    def test_works_while_the_labels_are_still_being_named(self, name, model):
        for width in (0, 1):
            dataset = dataset_of([0] * width, classes=CLASSES[:width])
            assert len(self.learner(name, dataset, model).select(5)) == 5

    def test_repeats_with_its_seed_and_does_not_break_ties_by_position(self, name):
        first, again, other = (
            self.learner(name, dataset_of([], "all alike"), seed=seed).select(10).tolist()
            for seed in (1, 1, 2)
        )
        assert first == again != other

    def test_leaves_test_rows_alone_unless_it_says_otherwise(self, name):
        dataset = dataset_of(range(9))
        dataset.test[12:] = True
        learner = self.learner(name, dataset)
        expected = 10 if getattr(learner.selector, "ranks_reserved", False) else 3
        assert len(learner.select(10)) == expected
