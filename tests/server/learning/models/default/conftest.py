from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.examples import Examples, Hints
from labelog.server.learning.models.default.model import DefaultModel
from labelog.server.learning.models.default.settings import VERSIONS

NAMES = ["refund", "delivery", "password", "invoice"]
TOPIC_WORDS = [
    ["refund", "money", "return", "repay"],
    ["delivery", "parcel", "courier", "late"],
    ["password", "login", "locked", "reset"],
    ["invoice", "receipt", "bill", "tax"],
]
FILLER = ["please", "today", "my", "the", "help", "again", "now", "thanks"]


def make_world(count=400, spread=1.0, shares=None, seed=0):
    """Four topics, each with its own words and its own cloud of vectors."""
    random = np.random.default_rng(seed)
    centers = np.random.default_rng(0).normal(size=(4, 24))
    y = random.choice(4, count, p=shares)
    vectors = (centers[y] + spread * random.normal(size=(count, 24))).astype(np.float16)
    texts = [" ".join([*random.choice(FILLER, 4), random.choice(TOPIC_WORDS[c])]) for c in y]
    hints = Hints(vectors=dict(zip(NAMES, centers, strict=True)))
    return SimpleNamespace(X=Examples(texts, vectors), y=y, names=NAMES, hints=hints)


def make_dataset(world, answered=(), **changes):
    mask, answered = np.full(len(world.y), -1), np.array(answered, dtype=int)
    mask[answered] = world.y[answered]
    settings = {"X": world.X, "y": mask, "classes": world.names, "hints": world.hints}
    if changes.pop("multi_label", False):
        mask[answered] = 0
        settings["indicator"] = sparse.csr_array(np.eye(4, dtype=np.int8)[world.y])
    return Dataset.from_mask(**settings | changes)


def fit(dataset, model=None):
    model, rows = model or DefaultModel(), dataset.get_train_indices()
    model.prepare(dataset)
    return model.fit(dataset.rows(rows), dataset.targets(rows))


@pytest.fixture
def change_settings(monkeypatch):
    def change(version=2, **values):
        monkeypatch.setitem(VERSIONS, version, replace(VERSIONS[version], **values))

    return change


@pytest.fixture(params=["function space", "sampled prior", "weight space"])
def either_fit(request, change_settings):
    limits = {"sampled prior": {"prior_rows": 30}, "weight space": {"exact_limit": 10}}
    change_settings(**limits.get(request.param, {}))


@pytest.fixture(scope="session")
def kit():
    return SimpleNamespace(world=make_world, dataset=make_dataset, fit=fit)
