import json

import msgpack
import numpy as np
import pytest

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder
from labelog.server.learning.encoders.table import absent_columns


def contents(rows):
    return [Content(json.dumps(row)) for row in rows]


def encoder_for(rows):
    spec = choose_encoder("table", None, contents(rows))
    return load_encoder(msgpack.unpackb(msgpack.packb(spec)))


def test_numbers_are_scaled_categories_spread_and_gaps_marked():
    rows = [
        {"size": 100, "color": "red", "name": "a"},
        {"size": 300, "color": "Red", "name": "b"},
        {"size": None, "color": "blue", "name": "c"},
    ]
    new = [{"color": "red", "size": 300}, {"size": "lots", "color": "pink"}, {"size": -1e300}]
    vectors = encoder_for(rows).encode(contents(new))
    assert vectors.tolist() == [[1, 1, 1, 0, 1], [1, 0, 0, 1, 0], [1, -5, 5, 0, 0]]


def test_many_columns_in_one_unit_share_a_scale():
    grid = np.random.default_rng(0).uniform(size=(50, 30)) * [0.01, *[1] * 29]
    rows = [dict(enumerate(row)) for row in grid.tolist()]
    spreads = encoder_for(rows).encode(contents(rows)).std(axis=0)
    assert spreads[1] < 0.02 and np.median(spreads[2:]) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("text", ["a sentence", "[1]", '{"other": 1}'])
def test_what_is_no_row_of_this_table_is_refused(text):
    with pytest.raises(LabelogError):
        encoder_for([{"size": 1}, {"size": 2}]).encode([Content(text)])


def test_a_cell_means_the_same_whether_its_file_read_it_as_a_number_or_a_word():
    encoder = encoder_for([{"size": n, "code": ["1.50", "A", "007"][n % 3]} for n in range(6)])
    rows = [{"size": 4, "code": "1.50"}, {"size": "4.0", "code": 1.5}, {"size": 4, "code": 7}]
    as_learned, swapped, unknown = encoder.encode(contents(rows)).tolist()
    assert as_learned == swapped
    assert unknown[-3:] == [0, 0, 0]


def test_headers_match_in_any_letter_case_and_numbers_in_any_spelling():
    encoder = encoder_for([{"Size": size, "Color": "red", "color": "blue"} for size in (1.5, 4)])
    rows = [
        {"Size": 1.5, "Color": "red", "color": "blue"},
        {"SIZE": "1.50", "COLOR": "red", "color": "blue"},
    ]
    as_learned, retyped = encoder.encode(contents(rows)).tolist()
    assert retyped == as_learned
    assert absent_columns(encoder.spec, {"size": 2, "color": "red"}) == ["Color"]


def test_many_categories_share_slots_but_a_spec_that_names_none_keeps_its_width():
    cells = np.random.default_rng(0).integers(10, size=(200, 150))
    rows = [{f"c{place}": f"v{cell}" for place, cell in enumerate(row)} for row in cells]
    encoder = encoder_for(rows)
    older = load_encoder({key: value for key, value in encoder.spec.items() if key != "slots"})
    shared, one_hot = (each.encode(contents(rows))[:, 1:] for each in (encoder, older))
    assert (one_hot == np.eye(10)[cells].reshape(200, 1500)).all()
    assert shared.shape == (200, 1024) and (shared.sum(axis=1) == 150).all()
    assert np.corrcoef((shared @ shared.T).ravel(), (one_hot @ one_hot.T).ravel())[0, 1] > 0.8
