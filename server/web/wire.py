"""Requests and replies as msgpack or JSON."""

from collections.abc import Callable
from functools import cache
from typing import Any

import msgpack
from pydantic import ConfigDict, TypeAdapter, ValidationError

from labelog.errors import LabelogError
from labelog.server.protocol.requests import Request

_LONGEST_ARRAY = 200_000

adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_anything = TypeAdapter[Any](Any, config=ConfigDict(ser_json_bytes="base64"))


def decode(kind: type[Request[Any]], body: bytes, is_msgpack: bool) -> Any:
    try:
        if is_msgpack and body:
            fields = msgpack.unpackb(body, max_array_len=_LONGEST_ARRAY, max_map_len=_LONGEST_ARRAY)
            request = adapter(kind).validate_python(fields)
        else:
            request = adapter(kind).validate_json(body or b"{}")
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"]))[:80] or "body"
        raise LabelogError(f"The request's {place} is wrong: {fault['msg']}.") from None
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise LabelogError(f"The body is not valid msgpack ({type(error).__name__}).") from None
    return request


def encode(reply: Any, as_msgpack: bool) -> bytes:
    packed: bytes = msgpack.packb(reply, default=vars) if as_msgpack else _anything.dump_json(reply)
    return packed
