from contextlib import closing

import numpy as np
import pytest

from labelog.errors import LabelogError
from labelog.server.fitting.project_encoder import load_project_encoder
from labelog.server.learning.encoders import choose_encoder, unpinned, view_widths
from labelog.store import events
from labelog.store.reader import Reader
from labelog.store.vectors import to_bytes
from labelog.store.writer import Writer

TEXTS = ["red", "green", "blue", "red green"]


def features(project):
    with closing(Reader(project)) as reader:
        return reader.state().features


def test_a_project_starts_on_its_first_encoder_and_is_pinned_to_all_once_they_are_there(
    hub, folder, make_project, serve, wait_for
):
    hub.open.clear()
    project = make_project(TEXTS, "--encoder", f"{folder}+some/model")
    serve(project)
    wait_for(lambda: features(project).encoded.all())
    chosen = choose_encoder("text", f"{folder}+some/model", [])
    assert view_widths(features(project).spec) == (4,)
    assert unpinned(features(project).spec) == chosen
    hub.open.set()
    wait_for(lambda: "views" in features(project).spec)
    assert features(project).encoded.all()
    assert features(project).phrases
    assert features(project).spec["views"][1]["revision"] == hub.main
    assert unpinned(features(project).spec) == chosen


def test_an_unpinned_project_takes_only_the_encoder_that_made_its_vectors(
    folder, bag_of_words, make_project
):
    project = make_project(TEXTS)
    with closing(Writer(project)) as writer:
        writer.append("owner", events.EncoderChanged({"kind": "text", "name": str(folder)}))
        vectors = {row: to_bytes(np.eye(4)[row + 1]) for row in range(3)}
        writer.add_vectors("owner", writer.live.features.seq, vectors, {})
    with closing(Reader(project)) as reader:
        assert load_project_encoder(reader, reader.state()).spec["width"] == 4
        bag_of_words(order=(0, 1, 3, 2))
        with pytest.raises(LabelogError, match="has changed"):
            load_project_encoder(reader, reader.state())
