"""JSON-RPC as WrongStack's clients send it, which is looser than the SDK takes."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import types
from pydantic import ValidationError

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import well_formed
from mailbox_vault.server import wire
from mailbox_vault.server.requests import MAX_ITEMS

MAX_BYTES = 4 << 20
"""The limit for one line of stdin, or for one body."""
DEFAULT_HANDSHAKE: dict[str, Any] = {
    "protocolVersion": "2024-11-05",
    "capabilities": {},
    "clientInfo": {"name": "unknown", "version": "0"},
}
"""The parameters of `initialize`, for a client that leaves out some or all of them."""
_MAX_DEPTH = 64


class MalformedError(Exception):
    """Input that is no message. `reply` is the answer to it."""

    def __init__(self, code: int, problem: str, request_id: object = None) -> None:
        if type(request_id) not in (str, int):
            request_id = None
        error = {"code": code, "message": problem}
        self.reply = {"jsonrpc": "2.0", "id": request_id, "error": error}


def invalid_request(why: object, request_id: object = None) -> MalformedError:
    return MalformedError(types.INVALID_REQUEST, f"Invalid request: {why}", request_id)


def parse(data: bytes) -> types.JSONRPCMessage | list[object]:
    """Parse one message, or a batch whose items are yet to be checked."""
    try:
        given = wire.loads(data)
    except InvalidError as error:
        raise MalformedError(types.PARSE_ERROR, f"Parse error: {error}") from error
    if not isinstance(given, list) or not given:
        return _to_message(given)
    if len(given) > MAX_ITEMS:
        raise invalid_request(f"a batch holds at most {MAX_ITEMS} messages.")
    return given


def dumps(message: types.JSONRPCMessage) -> str:
    return message.model_dump_json(by_alias=True, exclude_unset=True)


async def answer_batch(
    batch: list[object], ask: Callable[[types.JSONRPCMessage], Awaitable[str]]
) -> str:
    """Give the replies as one array. Like `ask`, it gives no text if there is nothing to reply."""

    async def answer(item: object) -> str:
        try:
            return await ask(_to_message(item))
        except MalformedError as error:
            return wire.dumps(error.reply)

    answers = await asyncio.gather(*map(answer, batch))
    replies = [reply for reply in answers if reply]
    if not replies:
        return ""
    return f"[{','.join(replies)}]"


def _to_message(given: object) -> types.JSONRPCMessage:
    request_id = given.get("id") if isinstance(given, dict) else None
    try:
        message = types.jsonrpc_message_adapter.validate_python(_well_formed(given), by_name=False)
    except InvalidError as error:
        raise invalid_request(error, request_id) from error
    except ValidationError as error:
        raise invalid_request("send one JSON-RPC 2.0 object.", request_id) from error
    # The SDK takes a request with an id of another type for a notification.
    if isinstance(message, types.JSONRPCNotification) and request_id is not None:
        raise invalid_request("an id is text or an integer.")
    if isinstance(message, types.JSONRPCRequest) and message.method == "initialize":
        params = DEFAULT_HANDSHAKE | (message.params or {})
        if isinstance(params["clientInfo"], dict):
            params["clientInfo"] = DEFAULT_HANDSHAKE["clientInfo"] | params["clientInfo"]
        message.params = params
    return message


def _well_formed(value: Any, depth: int = 0) -> Any:
    """The value without lone surrogates. JavaScript leaves them in cut text; the SDK refuses it."""
    if depth > _MAX_DEPTH:
        raise InvalidError("it is nested too deeply.")
    if isinstance(value, dict):
        return {well_formed(name): _well_formed(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_well_formed(item, depth + 1) for item in value]
    if isinstance(value, str):
        return well_formed(value)
    return value
