"""A model file's answers to a request."""

from collections.abc import Sequence

from labelog.errors import LabelogError
from labelog.server.model_file.loaded import LoadedModel
from labelog.server.protocol.replies import Prediction

MOST_TEXTS = 10_000


def predictions(model: LoadedModel, texts: Sequence[str]) -> tuple[dict[str, Prediction], ...]:
    if model.kind == "image":  # It would take the texts for paths on the server.
        raise LabelogError("Images can't be sent to a server: use `labelog predict` on them.")
    if len(texts) > MOST_TEXTS:
        raise LabelogError(f"A request may have {MOST_TEXTS:,} texts: send them in parts.")
    return tuple(
        {name: Prediction(given.labels, given.confidence or 0.0) for name, given in each.items()}
        for each in model.answer(list(texts))
    )
