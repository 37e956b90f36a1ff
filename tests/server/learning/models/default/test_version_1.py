"""The expected probabilities are those that release 0.1.0 gives."""

import numpy as np
import pytest

from labelog.server.learning.examples import Examples
from labelog.server.learning.models.default.model import DefaultModel


@pytest.mark.parametrize(
    ("answers", "multi_label", "expected"),
    [
        (60, False, [0.4965, 0.0018, 0.0005, 0.0018]),
        (60, True, [0.3625, 0.031, 0.0543, 0.0428]),
        (2600, False, [0.0167, 0.0005, 0.0006, 0.0003]),
        (2600, True, [0.0084, 0.0013, 0.0016, 0.001]),
    ],
)
def test_it_fits_as_it_did(kit, answers, multi_label, expected):
    dataset = kit.dataset(kit.world(answers + 200, 2.5), range(answers), multi_label=multi_label)
    found = kit.fit(dataset, DefaultModel(version=1)).predict_proba(kit.world(4, 2.5, seed=1).X)
    assert found[:, 0] == pytest.approx(expected, abs=2e-4)


def test_its_files_predict_as_they_did():
    arrays = {
        "mean": np.zeros(2),
        "scale": np.ones(2),
        "centers": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 0]], np.float16),
        "term_hashes": np.array([115441729]),  # "good"
        "term_rarity": np.ones(1),
        "weights": np.array([[1, -1], [-1, 1], [0, 0.2], [0.3, -0.3]]),
        "calibration": np.array([0, 2.0]),
        "offsets": np.zeros(2),
        "classes": np.arange(2),
    }
    items = Examples(["good", "", "good"], np.array([[1.0, 1], [1, 1], [-1, 2]]))
    found = DefaultModel.from_arrays(arrays).predict_proba(items)
    assert found[:, 0] == pytest.approx([0.921605, 0.473978, 0.040069], abs=1e-5)
