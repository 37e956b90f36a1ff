import json
import sys

import numpy as np
import pytest

from labelog.errors import LabelogError
from labelog.server.learning import registry
from labelog.server.learning.registry import MissingPartError

PLUGIN = """
from sklearn.tree import DecisionTreeClassifier

class Tree(DecisionTreeClassifier):
    version = 3

class First:
    def select(self, model, data, n):
        return range(n)
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "my_parts.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_allowed", {})
    yield tmp_path
    sys.modules.pop("my_parts", None)


def test_a_name_from_a_file_imports_nothing_until_the_user_types_it(plugin):
    description = {"name": "my_parts:Tree", "version": 3, "parameters": {"max_depth": 2}}
    with pytest.raises(MissingPartError, match="--model"):
        registry.rebuild_model(description)
    with pytest.raises(MissingPartError, match="--selector"):
        registry.make_selector("my_parts:First")
    assert "my_parts" not in sys.modules
    registry.allow("my_parts:Tree,max_depth=5")
    model = registry.rebuild_model(description, seed=4)
    assert (model.max_depth, model.random_state) == (2, 4)
    with pytest.raises(MissingPartError, match="not version 2"):
        registry.rebuild_model(description | {"version": 2})
    with pytest.raises(MissingPartError):
        registry.make_selector("my_parts:First")


def test_an_installed_package_adds_parts_but_replaces_none(plugin):
    (folder := plugin / "my_parts-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: my-parts\nVersion: 1\n")
    (folder / "entry_points.txt").write_text(
        "[labelog.models]\ntree = my_parts:Tree\n"
        "[labelog.selectors]\nfirst = my_parts:First\nrandom = my_parts:First\n"
    )
    assert "tree" in registry.model_names()
    assert "my_parts" not in sys.modules
    assert registry.describe_model(registry.make_model("tree"))["name"] == "tree"
    assert registry.selector_name(registry.make_selector("first")) == "first"
    assert type(registry.make_selector("random")).__name__ == "RandomSelector"


def test_settings_follow_the_name_and_defaults_are_described_too():
    described = registry.describe_model(registry.make_model("forest,trees=7", seed=1))
    assert described == {"name": "forest", "version": 2, "parameters": {"trees": 7}}
    assert registry.describe_model(registry.make_model("svm"))["parameters"] == {"C": 1.0}


def test_a_rebuild_gives_the_recorded_version():
    recorded = {"name": "logistic", "version": 1, "parameters": {"C": 30.0}}
    X, y = ["red apple", "green pear"], [0, 1]
    old, new = registry.rebuild_model(recorded), registry.make_model("logistic")
    assert registry.describe_model(old) == recorded
    assert old.fit(X, y).predict(X).tolist() == y
    assert np.allclose(new.fit(X, y).predict_proba(X), 0.5)
    with pytest.raises(MissingPartError, match="not version 9"):
        registry.rebuild_model(recorded | {"version": 9})


def test_a_rebuild_holds_to_the_recorded_settings():
    first = registry.rebuild_model({"name": "default", "version": 1, "parameters": {}})
    recorded = json.loads(json.dumps(registry.describe_model(first)))
    assert (first.version, recorded["parameters"]) == (1, {})
    assert registry.rebuild_model(recorded).settings == first.settings
    recorded["settings"][next(iter(recorded["settings"]))] = "other"
    with pytest.raises(MissingPartError):
        registry.rebuild_model(recorded)


@pytest.mark.parametrize("name", ["relevance=inclde", "relevance,positive=inclde"])
def test_a_label_to_look_for_must_exist(name):
    assert registry.check_selector(name.replace("inclde", "keep"), ["keep"]).ranks_reserved
    with pytest.raises(LabelogError, match=r"no label 'inclde'.*include, exclude"):
        registry.check_selector(name, ["include", "exclude"])


def test_a_label_to_look_for_may_hold_any_character():
    registry.allow(name := "relevance=a:b, c=d")
    assert registry.selector_name(registry.make_selector(name)) == name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("logistik", "choose among default, logistic"),
        ("logistic,depth=3", "'depth'.*its settings are C"),
        ("lstm,dropout=5", "dropout cannot be 5|needs torch"),
        ("math:pi", "not a class or a function"),
        ("logistic,C=high", "above 0"),
        ("forest,trees=2.5", "whole number"),
        ("logistic,C", "NAME=VALUE"),
        ("no_such_module:Model", "Cannot import"),
        ("my_parts:Missing", "Cannot import"),
        ("my_parts:First", "not a model"),
    ],
)
def test_a_wrong_name_is_explained(plugin, name, cause):
    with pytest.raises(LabelogError, match=cause):
        registry.allow(name)
        registry.make_model(name)


@pytest.mark.parametrize("name", ["committee,size=0", "adaptive,selectors=margin", "margin,size=2"])
def test_a_selectors_wrong_setting_is_explained(name):
    with pytest.raises(LabelogError):
        registry.make_selector(name)


def test_a_network_without_torch_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(MissingPartError, match="neural"):
        registry.make_model("gru")
