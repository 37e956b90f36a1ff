"""The OpenAPI description, made from the same classes that check the requests."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from labelog.server.protocol import JSON, MSGPACK, REQUEST_HEADER, SESSION_HEADER, requests
from labelog.server.protocol.replies import Overview
from labelog.server.web.wire import adapter

_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
_HEADERS = {
    SESSION_HEADER: "Any name for this client, so that one person's clients get different cards.",
    REQUEST_HEADER: "A request that is sent again with the same key is applied once.",
}


def describe_api(routes: Sequence[type[requests.Request[Any]]]) -> dict[str, Any]:
    kinds = {Overview, *routes, *(route.reply for route in routes)}
    found, definitions = TypeAdapter.json_schemas(
        [(kind, "validation", adapter(kind)) for kind in sorted(kinds, key=str)],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {kind: schema for (kind, _), schema in found.items()}
    paths: dict[str, Any] = {}
    for route in routes:
        is_file = route.reply is bytes
        reply = {"application/octet-stream": {}} if is_file else _either(schemas[route.reply])
        paths[route.path] = {
            "post": _operation(route.__name__, route.__doc__ or "", route.role, reply)
            | {"requestBody": {"content": _either(schemas[route])}}
        }
    if requests.GetOverview in routes:
        about = "The overview, now and at each change: msgpack values in a row, or JSON lines."
        paths["/updates"] = {
            "get": _operation("Updates", about, "annotator", _either(schemas[Overview]))
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "labelog", "version": version("labelog")},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _either(schema: Any) -> dict[str, Any]:
    return {JSON: {"schema": schema}, MSGPACK: {"schema": schema}}


def _operation(name: str, about: str, role: str, reply: dict[str, Any]) -> dict[str, Any]:
    return {
        "operationId": name,
        "summary": about,
        "tags": [role],
        "parameters": [
            {"name": header, "in": "header", "description": text, "schema": {"type": "string"}}
            for header, text in _HEADERS.items()
        ],
        "responses": {
            "200": {"description": "Done.", "content": reply},
            "4XX": {"description": "Refused, and nothing changed.", "content": _either(_ERROR)},
        },
    }
