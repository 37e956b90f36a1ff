import numpy as np
import pytest

from labelog.server.learning.examples import Examples
from labelog.server.learning.pooling import pooled


def test_a_group_joins_its_texts_and_keeps_each_view_at_unit_length():
    vectors = np.array([[1, 0, 0, 1], [0.6, 0.8, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]], np.float16)
    groups = pooled(Examples(["a", "b", "c", "d"], vectors), [7, 2, 7, 7], views=(2, 2))
    assert groups.texts == ["b", "a\nc\nd"]
    assert np.array_equal(groups.vectors[0], vectors[1])
    assert groups.vectors[1] == pytest.approx([0.707, 0.707, 0, 1], abs=1e-3)


@pytest.mark.parametrize(("rows", "width"), [(0, 0), (0, 3), (5, 0), (5, 3)])
def test_groups_of_one_row_stay_as_they_are(rows, width):
    vectors = np.random.default_rng(0).normal(size=(rows, width)).astype(np.float16)
    groups = pooled(Examples(["x"] * rows, vectors), np.arange(rows))
    assert groups.texts == ["x"] * rows
    assert np.array_equal(groups.vectors, vectors)
