"""A take-away model behind HTTP, with no project."""

import hmac
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from labelog.errors import LabelogError
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Prediction, Role

if TYPE_CHECKING:
    from labelog.server.model_file import LoadedModel

MOST_TEXTS = 10_000


class ModelService:
    routes = (requests.Predict, requests.Release)  # A client says hello and goodbye with the last.

    def __init__(self, model: "LoadedModel", token: str) -> None:
        self._model, self._token = model, token

    def identify(self, token: str) -> tuple[str, Role] | None:
        known = hmac.compare_digest(token.encode(), self._token.encode())
        return ("", "annotator") if known else None

    def handle(self, actor: str, role: Role, session: str, key: str | None, request: Any) -> Any:
        if isinstance(request, requests.Predict):
            return predictions(self._model, request.texts)
        return None


def predictions(model: "LoadedModel", texts: Sequence[str]) -> tuple[dict[str, Prediction], ...]:
    if model.kind == "image":  # It would take the texts for paths on the server.
        raise LabelogError("Images can't be sent to a server: use `labelog predict` on them.")
    if len(texts) > MOST_TEXTS:
        raise LabelogError(f"A request may have {MOST_TEXTS:,} texts: send them in parts.")
    return tuple(
        {name: Prediction(given.labels, given.confidence or 0.0) for name, given in each.items()}
        for each in model.answer(list(texts))
    )
