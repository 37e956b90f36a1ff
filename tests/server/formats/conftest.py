import pytest

from labelog.errors import LabelogError
from labelog.server.formats.reading import read_source
from labelog.server.protocol.records import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Reads a path, or content saved under a name, to its end; gives the layout and records."""

    def read(content, name="items.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        layout, records = read_source(path, ReadOptions(**options))
        return layout, list(records)

    return read


@pytest.fixture
def pairs(read):
    """Each record's text, followed by the labels of its votes."""

    def pairs(*arguments, **options):
        _, records = read(*arguments, **options)
        return [(record.text, *(vote.labels for vote in record.votes)) for record in records]

    return pairs


@pytest.fixture
def refusal(read):
    def refusal(*arguments, **options):
        with pytest.raises(LabelogError) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return refusal
