"""MCP over streamable HTTP, at any path. It keeps no sessions, so one plain POST is enough."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types import JSONRPCMessage
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mailbox_vault.core.errors import TooLargeError
from mailbox_vault.server import listening, wire
from mailbox_vault.server.mcp import framing


def serve(
    server: Server[Any],
    host: str,
    port: int,
    token: str | None,
    on_ready: Callable[[str], None],
    on_stop: Callable[[], None],
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` is given the URL."""
    listener = listening.listen(host, port)
    url = listening.url_of(host, listener.getsockname()[1]) + "/"

    async def run() -> None:
        sessions = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=2 * framing.MAX_BYTES
        )
        app = _Endpoint(sessions, token, is_loopback=listening.is_loopback(host))
        async with sessions.run():
            http_server = listening.Server(app, lambda: on_ready(url), lambda _signal: on_stop())
            await http_server.serve([listener])

    asyncio.run(run())


class _Endpoint:
    """An ASGI app in front of the SDK, which checks and answers requests as WrongStack's does."""

    def __init__(
        self, sessions: StreamableHTTPSessionManager, token: str | None, *, is_loopback: bool
    ) -> None:
        self._sessions = sessions
        self._token = token
        self._is_loopback = is_loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            answer = self._answer_from_headers(request) or await self._answer_from_body(request)
        except TooLargeError as error:
            answer = _refusal(413, str(error))
        except framing.MalformedError as error:
            answer = wire.json_response(error.reply, 400)
        except ClientDisconnect:
            return
        with suppress(ClientDisconnect):
            await answer(scope, receive, send)

    def _answer_from_headers(self, request: Request) -> Response | None:
        """A refusal or the answer to a health check, or None if the body is to be read."""
        host = request.headers.get("host", "")
        origin = request.headers.get("origin")
        if self._is_loopback and not _is_loopback_url(f"//{host}"):
            return _refusal(403, "forbidden Host. Connect to localhost or 127.0.0.1.")
        if origin is not None and not _is_allowed_origin(origin, host):
            return _refusal(403, "forbidden Origin: pages of other sites cannot use this server.")
        # A client that asks for a stream of its own learns from the 405 that there is none.
        if request.method == "GET" and "text/event-stream" not in request.headers.get("accept", ""):
            return wire.json_response({"status": "ok", "server": "wrongstack-mcp"})
        if self._token and not wire.has_bearer_token(request, self._token):
            return _refusal(401, "unauthorized. Send the header Authorization: Bearer TOKEN.")
        if request.method != "POST":
            refusal = _refusal(405, "method not allowed. Use POST.")
            refusal.headers["Allow"] = "POST"
            return refusal
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != "application/json":
            return _refusal(415, "the Content-Type must be application/json.")
        return None

    async def _answer_from_body(self, request: Request) -> ASGIApp:
        """The SDK answers one message itself. For a batch, its replies are gathered here."""
        given = framing.parse(await wire.read_body(request, framing.MAX_BYTES))
        if not isinstance(given, list):
            return partial(self._pass_to_sdk, given)
        replies = await framing.answer_batch(given, partial(self._ask_sdk, request))
        return Response(replies, 200 if replies else 202, media_type="application/json")

    async def _ask_sdk(self, request: Request, message: JSONRPCMessage) -> str:
        """Give the body of the SDK's answer to one message of a batch."""
        body = bytearray()

        async def collect(event: Message) -> None:
            body.extend(event.get("body", b""))

        await self._pass_to_sdk(message, request.scope, request.receive, collect)
        return body.decode()

    async def _pass_to_sdk(
        self, message: JSONRPCMessage, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Repeat the request to the SDK, with this message as its body and the headers it wants."""
        body = framing.dumps(message).encode()
        replaced = {
            b"accept": b"application/json, text/event-stream",
            b"content-type": b"application/json",
            b"content-length": b"%d" % len(body),
        }
        kept = [(name, value) for name, value in scope["headers"] if name not in replaced]
        unread = [{"type": "http.request", "body": body}]

        async def receive_body_first() -> Message:
            if unread:
                return unread.pop()
            return await receive()

        scope = {**scope, "headers": [*kept, *replaced.items()]}
        await self._sessions.handle_request(scope, receive_body_first, send)


def _is_allowed_origin(origin: str, host: str) -> bool:
    return origin.partition("://")[2] == host or _is_loopback_url(origin)


def _is_loopback_url(url: str) -> bool:
    try:
        return listening.is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _refusal(status: int, why: str) -> Response:
    return wire.json_response({"error": why}, status)
