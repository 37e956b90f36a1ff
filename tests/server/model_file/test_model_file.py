import hashlib
import json
import pickle
from datetime import date
from importlib.util import find_spec

import msgpack
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.dummy import DummyClassifier

from labelog.errors import LabelogError
from labelog.server.formats.images import from_file
from labelog.server.learning.dataset import Dataset
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder
from labelog.server.learning.examples import Examples
from labelog.server.learning.loop import ActiveLearner
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.registry import make_model
from labelog.server.learning.text.masking import choose_masking
from labelog.server.model_file import container, load_model, save_model, saved_form
from labelog.server.model_file.scopes import group_leaders, whole_batches

CLASSIC = ["logistic", "bayes", "svm", "forest"]
MODELS = ["default", *CLASSIC, *(["lstm"] if find_spec("torch") else [])]
WORDS = {"food/soup": "broth leek", "food/cake": "icing sponge", "sport": "goal race"}


def texts(count, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(WORDS), count).tolist()
    filler = ["the", "a", "that", "good", "old", "my", "very", "some"]
    return [
        " ".join([*rng.choice(filler, 3), rng.choice(WORDS[k].split())]) for k in labels
    ], labels


def fit(name, X, y, pool=(), **more):
    small = {"forest": {"trees": 10}, "lstm": {"epochs": 8, "vector_width": 16}}.get(name, {})
    dataset = Dataset(X, y, pool, test_size=0, **more)
    return ActiveLearner(make_model(name, **small), dataset, None).fit()


def stored(learner):
    """Version 1 of the default is stored as a copy that was fitted to its scores."""
    model = learner.model
    is_copied = isinstance(model, DefaultModel) and model.version == 1
    return model.from_arrays(model.to_arrays()) if is_copied else learner


def reloaded(folder, fitted, *arguments, **options):
    save_model(folder / "m.model", fitted, *arguments, **options)
    return load_model(folder / "m.model")


@pytest.mark.parametrize("name", MODELS)
def test_a_file_answers_every_kind_of_question_like_its_learners(tmp_path, name):
    X, y = texts(60)
    fitted = {
        "tree": fit(name, X, y, classes=["unseen", *WORDS]),
        "binary": fit(name, X, [label[:4] for label in y]),
        "tags": fit(name, X, [label.split("/")[:-1] + label.split("/")[1:] for label in y]),
    }
    model = reloaded(tmp_path, fitted)
    new = [*texts(20, seed=1)[0], "", "never seen"]
    together = model.predict_proba(new)
    for question, learner in fitted.items():
        assert model.labels(question) == learner.dataset.classes
        assert together[question] == pytest.approx(stored(learner).predict_proba(new), abs=1e-4)
        examples = Examples(new, np.zeros((len(new), 0)))
        assert np.array_equal(together[question], saved_form(learner).predict_proba(examples))
        assert saved_form(learner).predict_proba(examples[:0]).shape == together[question][:0].shape
        assert model.predict(new[:20], question) == learner.predict(new[:20])
        alone = np.vstack([model.predict_proba([text], question) for text in new])
        assert np.array_equal(alone, together[question])
    assert model.predict(["my old good leek", "my old good goal"]) == [
        {"tree": "food/soup", "binary": "food", "tags": ["food", "soup"]},
        {"tree": "sport", "binary": "spor", "tags": []},
    ]
    assert model.predict([]) == []
    assert model.predict_proba([], "tree").shape == (0, 4)


@pytest.mark.parametrize("name", CLASSIC)
@pytest.mark.parametrize("multi_label", [False, True])
def test_a_classic_model_is_saved_as_it_is_with_rare_words_and_skewed_classes(name, multi_label):
    rng = np.random.default_rng(0)
    words = [" ".join(f"w{n}" for n in rng.zipf(1.3, 6)) for _ in range(400)]
    X = Examples(words, rng.normal(size=(400, 5)).astype(np.float16))
    y = rng.choice(["b", "c", "d"], 60, p=[0.9, 0.05, 0.05]).tolist()
    y = [[label, "e"] for label in y] if multi_label else y
    learner = fit(name, X[:60], y, X[60:300], classes=list("abcde"))
    live = learner.predict_proba(X[300:])
    assert saved_form(learner).predict_proba(X[300:]) == pytest.approx(live, abs=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_one_answer_is_enough(tmp_path, name):
    model = reloaded(tmp_path, {"label": fit(name, ["a b"], ["yes"], classes=["no", "yes"])})
    assert model.predict(["a b"]) == ["yes"]


@pytest.mark.parametrize("name", MODELS)
def test_words_of_a_single_item_leave_no_trace(tmp_path, name):
    X, y = texts(40)
    twice = ["swordfish xylophone"] * 2
    learner = fit(name, [*X, *twice], [*y, "sport", "sport"], ["quixotic marmalade"])
    model = reloaded(tmp_path, {"label": learner})
    data = (tmp_path / "m.model").read_bytes()
    assert not any(text.encode() in data for text in [*X, "swordfish", "quixotic"])
    # Not under a hash either: the file can't tell them from words that it never saw.
    known, unknown = model.predict_proba(["swordfish xylophone", "aardvarks trombones"])
    assert np.array_equal(known, unknown)


@pytest.mark.parametrize("name", ["default", *CLASSIC])
def test_table_rows(tmp_path, name):
    rng = np.random.default_rng(0)
    rows = [{"size": rng.normal(3 * (n % 2)), "shade": "ab"[n % 2]} for n in range(40)]
    contents = [Content(json.dumps(row)) for row in rows]
    spec = choose_encoder("table", None, contents)
    X = Examples([""] * 40, load_encoder(spec).encode(contents).astype(np.float16))
    learner = fit(name, X, ["small", "large"] * 20)
    model = reloaded(tmp_path, {"label": learner}, spec, kind="table")
    assert model.predict_proba(rows) == pytest.approx(stored(learner).predict_proba(X), abs=1e-4)
    assert model.predict(rows) == learner.predict(X)
    assert model.predict([{"size": np.int64(3), "shade": "b"}]) == ["large"]
    as_read = [{"size": str(row["size"]), "shade": row["shade"], "on": date.min} for row in rows]
    assert np.array_equal(model.predict_proba(as_read), model.predict_proba(rows))


@given(
    st.lists(st.tuples(st.none() | st.integers(0, 3), st.none() | st.integers(0, 2))),
    st.integers(1, 5),
)
def test_batches_hold_every_item_once_and_split_no_group(ids, size):
    leaders = group_leaders(len(ids), [x for x, _ in ids], [x for _, x in ids])
    batches = whole_batches(leaders["dialogue"], size)
    assert sorted(row for rows in batches for row in rows) == list(range(len(ids)))
    assert all(set(each[rows]) <= set(rows) for rows in batches for each in leaders.values())


def test_the_rows_of_a_dialogue_or_turn_are_read_together(tmp_path):
    learner = fit("logistic", *texts(60))
    scopes = {scope: scope for scope in ("item", "turn", "dialogue")}
    model = reloaded(tmp_path, dict.fromkeys(scopes, learner), per=scopes)
    rows = ["my goal", "leek", "the race", "broth", "old"]
    found = model.predict_proba(rows, dialogues="ababa", turns=[1, 1, 2, None, 1])
    wholes = ["my goal the race old", "leek broth"]
    turns = ["my goal old", *rows[1:4], "my goal old"]
    for scope, read in {"item": rows, "turn": turns, "dialogue": (wholes * 3)[:5]}.items():
        assert found[scope] == pytest.approx(learner.predict_proba(read), abs=1e-5)
    assert "per dialogue" in str(model)
    with pytest.raises(LabelogError, match="id for each"):
        model.predict(rows, dialogues="ab")


def test_images(tmp_path):
    rng = np.random.default_rng(0)
    paths = [tmp_path / f"{n}.png" for n in range(12)]
    for n, path in enumerate(paths):
        stripes = np.indices((8, 8))[n % 2] // 2 % 2 * 200 + rng.integers(50, size=(8, 8))
        Image.fromarray(stripes.astype(np.uint8)).save(path)
    contents = [Content(path.name, from_file(path)) for path in paths[:10]]
    spec = choose_encoder("image", None, contents)
    X = Examples([""] * 10, load_encoder(spec).encode(contents))
    model = reloaded(tmp_path, {"label": fit("default", X, ["h", "v"] * 5)}, spec, kind="image")
    assert model.predict(paths[10:]) == ["h", "v"]
    with pytest.raises(LabelogError, match="not an image"):
        model.predict([tmp_path / "m.model"])


def test_size_stops_growing_with_the_pool(tmp_path):
    rng, sizes = np.random.default_rng(0), []
    for count in (13_000, 60_000):
        pool = Examples(
            [f"item{n} word{n % 50}" for n in range(count)],
            rng.normal(size=(count, 4)).astype(np.float16),
        )
        learner = fit("default", pool[:20], ["a", "b"] * 10, pool[20:])
        save_model(tmp_path / "m.model", {"label": learner}, {"kind": "text", "name": "any/any"})
        sizes.append((tmp_path / "m.model").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_masking_offsets_and_the_card_travel_with_the_model(tmp_path):
    X = ["on DATE", "by DATE", "on NUMBER", "by NUMBER"]
    fitted = {"label": fit("logistic", X, ["day", "day", "sum", "sum"])}
    model = reloaded(tmp_path, fitted, None, {"head": "ab12"}, masking=choose_masking("patterns"))
    assert model.predict(["friday", "42"]) == ["day", "sum"]
    assert model.card["questions"]["label"]["counts"] == [2, 2]
    assert all(fact in str(model) for fact in ("ab12", "logistic model on 4", "no item's text"))
    shifted = reloaded(tmp_path, fitted, offsets={"label": np.array([-1.0, 1.0])})
    (answer,) = shifted.answer(["DATE"])
    assert answer["label"].labels == ("sum",)
    assert answer["label"].confidence < 0.5


def test_the_card_gives_each_questions_scores_or_says_why_not(tmp_path):
    learner = fit("bayes", *texts(10))
    scores = {"a": {"test_items": 40, "macro_f1": 0.5}, "b": {"test_items": 3}}
    card = str(reloaded(tmp_path, {"a": learner, "b": learner}, None, {"scores": scores}))
    assert "On 40 test items: macro-F1 0.500\nb: " in card
    assert "too few test items (3)" in card


def test_what_cannot_be_stored_is_refused(tmp_path):
    X, y = texts(10)
    own = ActiveLearner(DummyClassifier(), Dataset(X, y), None).fit()
    assert saved_form(own) is own
    with pytest.raises(LabelogError, match="holds no code"):
        save_model(tmp_path / "m.model", {"label": own})
    with pytest.raises(LabelogError, match="no answers yet"):
        save_model(tmp_path / "m.model", {"label": fit("logistic", [], [], X, classes=["a"])})
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "m.model"
    save_model(path, {name: fit(name, *texts(20)) for name in MODELS if name != "svm"})
    return path.read_bytes()


def test_mistaken_calls_are_explained(sound, tmp_path):
    (tmp_path / "m").write_bytes(sound)
    model = load_model(tmp_path / "m")
    for call, cause in [
        (lambda: model.predict("one text"), "a list of items"),
        (lambda: model.predict([None]), "takes strings"),
        (lambda: model.predict(["a"], "topic"), "has no 'topic'"),
        (model.labels, "Name one of the questions"),
    ]:
        with pytest.raises(LabelogError, match=cause):
            call()


def sealed(document):
    body = len(document).to_bytes(8, "little") + document
    return container.FORMAT + hashlib.sha256(body).digest() + body


def array(*pointer):
    return sealed(msgpack.packb(msgpack.ExtType(0, msgpack.packb(pointer))))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a labelog model"),
        (lambda data: pickle.dumps({"a": 1}), "not a labelog model"),
        (lambda data: b"SQLite format 3\0", "is a project"),
        (lambda data: data.replace(b"model 1", b"model 2", 1), "newer labelog"),
        (lambda data: data[:-9], "damaged or cut short"),
        (lambda data: data.replace(b"sport", b"spoRt"), "damaged or cut short"),
        (lambda data: sealed(b"\x91" * 5000), "not a sound model"),
        (lambda data: sealed(b"\xdd\xff\xff\xff\xff"), "not a sound model"),
        (lambda data: array("|O", [1], 0), "not one of numbers"),
        (lambda data: array("<f8", [10**6, 10**6], 0), "not a sound model"),
    ],
)
def test_a_bad_file_is_refused(sound, tmp_path, spoil, cause):
    (tmp_path / "m").write_bytes(spoil(sound))
    with pytest.raises(LabelogError, match=cause):
        load_model(tmp_path / "m")


def test_an_oversized_file_is_refused_unread(sound, tmp_path):
    with (tmp_path / "m").open("wb") as file:
        file.write(sound)
        file.truncate(container.MAX_BYTES + 1)
    with pytest.raises(LabelogError, match="over 1 GB"):
        load_model(tmp_path / "m")


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node[:1]):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


WRONG = [None, -1, 10**12, "os:system", [], {}, np.zeros(0), np.full((3, 2), 10**9), np.nan]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
@pytest.mark.filterwarnings("ignore")
def test_any_wrong_part_either_works_or_is_refused(sound, tmp_path, data):
    document = container.unpack(sound)
    found = list(places(document))
    node, key = found[data.draw(st.integers(0, len(found) - 1))]
    node[key] = data.draw(st.sampled_from(WRONG))
    (tmp_path / "m").write_bytes(container.pack(document))
    try:
        assert len(load_model(tmp_path / "m").answer(["my leek", ""])) == 2
    except LabelogError as error:
        assert "\n" not in str(error)


def test_a_tree_with_a_loop_is_refused(sound, tmp_path):
    document = container.unpack(sound)
    (forest,) = document["models"]["forest"]["heads"]
    forest["children"] = (
        np.zeros_like(forest["children"]) + (np.arange(len(forest["children"])) == 0)[:, None]
    )
    (tmp_path / "m").write_bytes(container.pack(document))
    with pytest.raises(LabelogError, match="circle"):
        load_model(tmp_path / "m")
