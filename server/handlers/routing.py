"""Which function answers which request."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

Handler = TypeVar("Handler", bound=Callable[[Any, Any], Any])
HANDLERS: dict[type, tuple[Callable[[Any, Any], Any], bool]] = {}


def quick(handler: Handler) -> Handler:
    """It runs under the writer's lock, so every other request waits for it."""
    HANDLERS[get_type_hints(handler)["request"]] = (handler, True)
    return handler


def slow(handler: Handler) -> Handler:
    """It runs beside other requests, and takes the lock itself where it touches the live state."""
    HANDLERS[get_type_hints(handler)["request"]] = (handler, False)
    return handler
