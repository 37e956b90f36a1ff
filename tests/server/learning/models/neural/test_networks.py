import numpy as np
import pytest
from sklearn.base import clone

from labelog.errors import LabelogError
from labelog.server.learning import registry
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.neural import SentenceNetwork, estimator
from labelog.server.learning.models.neural.vocabulary import Vocabulary, read_vectors, train_vectors

torch = pytest.importorskip("torch")

NAMES = ["word-average", "convolution", "lstm", "gru", "rnn"]
SMALL = {"vector_width": 12, "width": 8, "epochs": 8, "learning_rate": 0.02}
TOPICS = {"food": "soup rice bread", "music": "song drum choir", "sport": "goal race ball"}


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(TOPICS), count)
    filler = ["the", "a", "that", "good", "old", "my"]
    words = [[*rng.choice(filler, rng.integers(6)), rng.choice(TOPICS[k].split())] for k in labels]
    return [" ".join(rng.permutation(text)) for text in words], labels


@pytest.mark.parametrize("name", NAMES)
def test_every_cell_learns_replays_and_ignores_its_batch(name):
    X, y = sentences(100)
    new, truth = sentences(40, seed=1)
    model = registry.make_model(name, seed=3, **SMALL).fit(X, y)
    assert model.score(new, truth) > 0.9

    torch.rand(5)  # Whatever else draws random numbers must not matter.
    rebuilt = registry.rebuild_model(registry.describe_model(model), seed=3).fit(X, y)
    stored = SentenceNetwork.from_arrays(model.to_arrays())
    texts = [*new, "", "unheard-of words", "soup " * 999]
    together = model.predict_proba(texts)
    assert np.array_equal(rebuilt.predict_proba(texts), together)
    assert np.array_equal(stored.predict_proba(texts), together)
    alone = np.vstack([model.predict_proba([text]) for text in texts])
    assert alone == pytest.approx(together, abs=1e-12)


@pytest.mark.parametrize("optimizer", ["adam", "nesterov", "adagrad", "rmsprop"])
def test_every_optimizer_learns_at_its_own_rate(optimizer):
    model = SentenceNetwork(optimizer=optimizer).fit(*sentences(100))
    assert model.score(*sentences(40, seed=1)) > 0.9


def test_only_the_average_is_blind_to_word_order():
    X, y = ["dog bites man", "man bites dog"], [0, 1]
    for name in NAMES:
        accuracy = registry.make_model(name, **SMALL).fit(X, y).score(X, y)
        assert accuracy == (0.5 if name == "word-average" else 1)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_penalty_shrinks_the_weights(penalty):
    models = (SentenceNetwork(**SMALL, **{penalty: x}).fit(*sentences(60)) for x in (0, 0.02))
    free, shrunk = (np.abs(m.to_arrays()["weights"]["hidden.weight"]).sum() for m in models)
    assert shrunk < free / 2


def test_class_weights_favor_the_rare_class():
    X, y = ["same"] * 50, [0] * 45 + [1] * 5
    plain, root, balanced = (
        SentenceNetwork(**SMALL, class_weight=weight).fit(X, y).predict_proba(X)[0, 1]
        for weight in (None, "sqrt", "balanced")
    )
    assert (plain, root, balanced) == pytest.approx((0.1, 0.25, 0.5), abs=0.05)


def test_early_stopping_keeps_the_best_epoch():
    X, y = sentences(60)
    misleading = (X, np.roll(y, 1))
    stopped = SentenceNetwork(**SMALL, patience=2).fit(X, y, validation=misleading)
    best = int(np.argmin(stopped.losses_["validation"])) + 1
    assert len(stopped.losses_["train"]) == best + 2 < SMALL["epochs"]
    short = clone(stopped).set_params(epochs=best, patience=None).fit(X, y)
    assert np.array_equal(short.predict_proba(X), stopped.predict_proba(X))


def test_it_holds_out_rows_only_when_there_are_enough():
    assert not SentenceNetwork(epochs=1).fit(*sentences(100)).losses_["validation"]
    assert SentenceNetwork(epochs=1).fit(*sentences(500)).losses_["validation"]


def test_in_the_loop_it_reads_the_pool_and_needs_no_labels():
    X, y = sentences(60)
    dataset = Dataset(X_unlabeled=X, classes=[*TOPICS, "unseen"])
    learner = ActiveLearner(SentenceNetwork(**SMALL), dataset, None).fit()
    assert learner.predict_proba(X[:1]) == pytest.approx(np.full((1, 4), 0.25))
    assert "choir" in learner.model.vocabulary_.words
    learner.tag_elements(np.arange(50), y[:50])
    assert learner.fit().predict(X[50:]) == y[50:].tolist()


def test_multi_label():
    X = ["soup song", "soup", "song", "nothing", "a soup song", "a soup", "a song", "a nothing"]
    y = np.array([[1, 1], [1, 0], [0, 1], [0, 0]] * 2)
    assert np.array_equal(SentenceNetwork(**SMALL).fit(X, y).predict(X), y)


def test_vectors_from_the_pool_put_words_with_the_same_neighbors_together():
    texts = [f"eat some {food} now" for food in ("rice", "soup")]
    texts += [f"play that {tune} loudly" for tune in ("song", "waltz")]
    vocabulary = Vocabulary.of([*texts, *(text + " !" for text in texts), "rice secret"], 99)
    assert "secret" not in vocabulary.words
    vectors = train_vectors(vocabulary, texts, 8)
    rice, soup, song = (vectors[vocabulary.index[word]] for word in ("rice", "soup", "song"))
    assert rice @ soup > 0.9 > 0.3 > rice @ song


def test_vectors_from_a_fasttext_file_carry_over_to_words_without_labels(tmp_path):
    file = tmp_path / "words.vec"
    file.write_text("5 2\nSoup 3 0 \nsoup 0 1 \nrice 1 0.1 \nsong 0 1 \ndrum 0.1 1 \n")
    pool = ["rice", "drum", "rice soup", "drum song"]
    dataset = Dataset(["soup", "song"], ["food", "music"], pool, test_size=0)
    model = SentenceNetwork(**SMALL, vectors=str(file), tune_vectors=False)
    assert ActiveLearner(model, dataset, None).fit().predict(pool[:2]) == ["food", "music"]
    assert model.to_arrays()["weights"]["vectors"][model.vocabulary_.index["soup"]][0] == 1


@pytest.mark.parametrize("content", [b"", b"\xba\x16O/\x0c", b"1 2\na 1\n", b"1 1\na nan\n", None])
def test_a_bad_vector_file_is_named(tmp_path, content):
    file = tmp_path / "words.vec"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(LabelogError, match=r"words\.vec"):
        read_vectors(Vocabulary(["a"], 9), str(file))


@pytest.mark.parametrize(
    "option", [{"cell": "x"}, {"optimizer": "x"}, {"dropout": 1}, {"epochs": 0}, {"l2": "much"}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(LabelogError, match=next(iter(option))):
        SentenceNetwork(**option).fit(["a"], [0])


def test_without_torch_it_names_the_extra(monkeypatch):
    monkeypatch.setattr(estimator, "find_spec", lambda name: None)
    with pytest.raises(LabelogError, match=r"\.\[neural\]"):
        SentenceNetwork().fit(["a"], [0])
