"""A take-away model behind HTTP, with no project."""

import hmac
from threading import RLock
from typing import Any

from labelog.server.model_file import LoadedModel
from labelog.server.model_file.predictions import predictions
from labelog.server.protocol import requests
from labelog.server.protocol.replies import Role


class ModelService:
    routes = (requests.Predict, requests.Release)  # A client says hello and goodbye with the last.

    def __init__(self, model: LoadedModel, token: str) -> None:
        self._model, self._token, self.lock = model, token, RLock()

    def identify(self, token: str) -> tuple[str, Role] | None:
        known = hmac.compare_digest(token.encode(), self._token.encode())
        return ("", "annotator") if known else None

    def handle(self, actor: str, role: Role, session: str, key: str | None, request: Any) -> Any:
        if isinstance(request, requests.Predict):
            return predictions(self._model, request.texts)
        return None
