"""JSON as it arrives and leaves, and the parts of HTTP that the bridge and MCP share."""

from __future__ import annotations

import hmac
import json
from typing import Any, NoReturn

from starlette.requests import Request
from starlette.responses import Response

from mailbox_vault.core.errors import InvalidError, TooLargeError

_MAX_DEPTH = 100
_TOO_DEEP = f"invalid JSON: it is nested too deeply. The limit is {_MAX_DEPTH} levels."
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def dumps(value: object) -> str:
    """Give compact JSON on one line, which is safe to encode whatever the text holds."""
    text = _ENCODER.encode(value)
    if text.isascii():
        return text
    for line_break in "\x85\u2028\u2029":  # where some clients split an event stream
        text = text.replace(line_break, f"\\u{ord(line_break):04x}")
    return text.encode("utf-8", "backslashreplace").decode()


def loads(data: bytes) -> Any:
    """Parse JSON, and refuse `NaN`, `Infinity` and very deep nesting."""
    try:
        value = json.loads(data, parse_constant=_refuse_constant)
    except RecursionError as error:
        raise InvalidError(_TOO_DEEP) from error
    except ValueError as error:
        raise InvalidError(f"invalid JSON: {error}.") from error
    _check_depth(value)
    return value


def _refuse_constant(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


def _check_depth(value: object) -> None:
    """Refuse nesting past our own limit. The parser's depends on the version of Python."""
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        next_level: list[object] = []
        for item in level:
            if isinstance(item, dict):
                next_level.extend(item.values())
            elif isinstance(item, list):
                next_level.extend(item)
        if not next_level:
            return
        level = next_level
    raise InvalidError(_TOO_DEEP)


def too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"request body too large: the limit is {limit:,} bytes.")


async def read_body(request: Request, limit: int) -> bytes:
    """The body, refused as soon as it is declared or seen to be over the limit."""
    if int(request.headers.get("content-length", "0")) > limit:
        raise too_large(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large(limit)
    return bytes(body)


def json_response(value: object, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store"}
    if status == 401:
        headers["WWW-Authenticate"] = 'Bearer realm="mailbox-vault"'
    return Response(dumps(value), status, headers, "application/json; charset=utf-8")


def authorization(request: Request) -> tuple[str, str]:
    """The scheme of the `Authorization` header, in lower case, and what follows it."""
    scheme, _, value = request.headers.get("authorization", "").strip().partition(" ")
    return scheme.lower(), value.strip()


def has_bearer_token(request: Request, token: str) -> bool:
    scheme, value = authorization(request)
    expected = token.encode("utf-8", "surrogateescape")
    return scheme == "bearer" and hmac.compare_digest(value.encode("latin-1"), expected)
