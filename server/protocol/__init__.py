"""What clients and the server say to each other. Plain data, cheap to import."""

MSGPACK = "application/msgpack"
JSON = "application/json"
SESSION_HEADER = "Labelog-Session"
"""Tells apart one person's terminals, so that each gets its own cards."""
REQUEST_HEADER = "Idempotency-Key"
"""A request that is sent again with the same key is applied once, across restarts too."""


def is_url(target: object) -> bool:
    return str(target).startswith(("http://", "https://"))
