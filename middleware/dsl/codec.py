"""JSON in and out, such that the engine reads what we write as it would have read the caller's bytes."""

import math
import re
from typing import Any

import msgspec

from middleware.dsl.reasons import MAX_JSON_DEPTH, Skip

Json = dict[str, Any]


class EmptyBody(dict[str, Any]):
    """A body of `{}`, which `_count` tells apart from no body."""


def _decimal(text: str) -> float | msgspec.Raw:
    """A float if that prints as the same digits, else the digits themselves."""
    value = float(text)
    return value if "e" not in text and repr(value) == text else msgspec.Raw(text)


_decode = msgspec.json.Decoder(dict[str, Any], float_hook=_decimal).decode
_encode = msgspec.json.Encoder().encode
_ESCAPE = re.compile(rb"\\(?:u003[aA]|.)")


def dump(body: Any) -> bytes:
    return _encode(body)


def parse(raw: bytes) -> Json:
    """Decodes a request body, or skips one that the engine might read differently."""
    if not raw:
        return {}
    try:
        body = _decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Skip("malformed") from None
    except RecursionError:
        raise Skip("too_deep") from None
    if raw.count(b"{") + raw.count(b"[") > MAX_JSON_DEPTH and _too_deep(body):
        raise Skip("too_deep")
    # Each key has a colon, so a repeated key, which the decoder drops, leaves the copy short of one.
    if _colons(raw) != dump(body).count(b":"):
        raise Skip("malformed")
    return body or EmptyBody()


def _colons(raw: bytes) -> int:
    escaped = sum(len(escape) > 2 for escape in _ESCAPE.findall(raw)) if b"\\u003" in raw else 0
    return raw.count(b":") + escaped


def _too_deep(body: Json) -> bool:
    level: list[Any] = [body]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def number(value: Any) -> float | None:
    """The finite number that a value stands for. The engine takes numbers in strings too."""
    try:
        result = float(bytes(value) if isinstance(value, msgspec.Raw) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def listed(value: Any) -> list[Any]:
    """The items of a key that takes one value or an array of them."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]
