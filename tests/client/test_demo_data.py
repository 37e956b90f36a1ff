import pytest

from labelog.client.demo import write_demo
from labelog.server.formats.reading import read_source


@pytest.mark.parametrize(
    ("name", "kind", "items", "labels"),
    [("messages", "text", 299, 8), ("digits", "image", 1797, 10)],
)
def test_a_demo_is_distinct_items_without_their_answers(tmp_path, name, kind, items, labels):
    path, options, label_set = write_demo(name, tmp_path)
    layout, records = read_source(path, options)
    assert len({record.text for record in records}) == items
    assert (layout.kind, layout.questions, layout.columns) == (kind, (), ())
    assert len(label_set) == labels
