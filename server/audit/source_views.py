"""How the sources of suggestions do on the test answers."""

from dataclasses import asdict

from labelog.server.learning.dataset import Dataset
from labelog.server.learning.suggestions.source_scores import score_sources
from labelog.server.protocol.replies import Confusion, SourceScore
from labelog.server.views.overview import score_view


def source_views(dataset: Dataset) -> tuple[SourceScore, ...]:
    return tuple(
        SourceScore(source, score_view(0, 0, asdict(score)), tuple(Confusion(*x) for x in mistakes))
        for source, score, mistakes in score_sources(dataset)
    )
