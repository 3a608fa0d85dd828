"""MCP over stdin and stdout.

The SDK's own transport drops the replies that are pending when input ends, and gives no answer to
a line that is not JSON. WrongStack's clients rely on both. It also takes no batches, and holds a
client to the protocol of its first request, though Copilot changes it when we are slow to start.
"""

from __future__ import annotations

import asyncio
import math
import threading
from collections import defaultdict, deque
from contextlib import suppress
from enum import Enum, auto
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

from mailbox_vault.server import wire
from mailbox_vault.server.mcp import framing

_LONGEST_CALL_SECONDS = 90
_STDIN = 0
_HANDSHAKE = types.JSONRPCRequest(
    jsonrpc="2.0",
    id="mailbox-vault-handshake",
    method="initialize",
    params=framing.DEFAULT_HANDSHAKE,
)

_Session = MemoryObjectSendStream[SessionMessage | Exception]
"""The input of one of the SDK's sessions."""


class _Protocol(Enum):
    """How a client says which version of MCP it speaks. One session takes only one of these."""

    HANDSHAKE = auto()
    PER_REQUEST = auto()


def serve(server: Server[Any]) -> None:
    """Serve until stdin ends, and the calls that are then under way have been answered."""
    asyncio.run(_serve(server))


async def _serve(server: Server[Any]) -> None:
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    # A daemon, because nothing can interrupt its read when we are told to stop.
    threading.Thread(target=_read_stdin, args=(loop, lines), daemon=True).start()
    async with asyncio.TaskGroup() as tasks:
        dispatcher = _Dispatcher(server, tasks)
        pending: set[asyncio.Task[None]] = set()
        while line := await lines.get():
            task = tasks.create_task(dispatcher.answer(line))
            pending.add(task)
            task.add_done_callback(pending.discard)
        if pending:
            await asyncio.wait(pending, timeout=_LONGEST_CALL_SECONDS)
        for task in pending:
            task.cancel()
        dispatcher.close()


class _Dispatcher:
    """Passes messages to the SDK's sessions, and matches their replies with the requests."""

    def __init__(self, server: Server[Any], tasks: asyncio.TaskGroup) -> None:
        self._server = server
        self._tasks = tasks
        self._sessions: dict[_Protocol, _Session] = {}
        self._unanswered: defaultdict[str, deque[asyncio.Future[str]]] = defaultdict(deque)
        """By request id, oldest first: a client may use one id twice."""

    async def answer(self, line: bytes) -> None:
        """Print the reply to a line of input, if it has one."""
        try:
            reply = await self._reply_to(line)
        except framing.MalformedError as error:
            reply = wire.dumps(error.reply)
        if reply:
            print(reply, flush=True)

    def close(self) -> None:
        for session in self._sessions.values():
            session.close()

    async def _reply_to(self, line: bytes) -> str:
        if len(line) > framing.MAX_BYTES:
            raise framing.invalid_request(wire.too_large(framing.MAX_BYTES))
        if not line.strip():
            return ""
        given = framing.parse(line)
        if isinstance(given, list):
            return await framing.answer_batch(given, self._ask)
        return await self._ask(given)

    def _ask(self, message: types.JSONRPCMessage) -> asyncio.Future[str]:
        """Pass a message on. The future gives its reply, or no text if it gets none."""
        reply: asyncio.Future[str] = asyncio.Future()
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered[str(message.id)].append(reply)
            self._session_for(message).send_nowait(SessionMessage(message))
            return reply
        if isinstance(message, types.JSONRPCNotification) and message.method.endswith("/cancelled"):
            self._resolve((message.params or {}).get("requestId"), "")
        for session in self._sessions.values():
            session.send_nowait(SessionMessage(message))
        reply.set_result("")
        return reply

    def _session_for(self, request: types.JSONRPCRequest) -> _Session:
        protocol = _protocol_of(request)
        if protocol not in self._sessions:
            self._sessions[protocol] = self._start_session()
            if protocol is _Protocol.HANDSHAKE and request.method != "initialize":
                self._ask(_HANDSHAKE)  # in place of the one that the client has skipped
        return self._sessions[protocol]

    def _start_session(self) -> _Session:
        session, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
        outgoing, replies = anyio.create_memory_object_stream[SessionMessage]()
        options = self._server.create_initialization_options()
        self._tasks.create_task(self._server.run(incoming, outgoing, options))
        self._tasks.create_task(self._collect(replies))
        return session

    async def _collect(self, replies: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for reply in replies:
            self._resolve(getattr(reply.message, "id", None), framing.dumps(reply.message))

    def _resolve(self, request_id: object, reply: str) -> None:
        """Give the reply to the oldest unanswered request with this id."""
        key = str(request_id)
        waiting = self._unanswered[key]
        if waiting:
            oldest = waiting.popleft()
            if not oldest.cancelled():
                oldest.set_result(reply)
        if not waiting:
            del self._unanswered[key]


def _protocol_of(request: types.JSONRPCRequest) -> _Protocol:
    meta = (request.params or {}).get("_meta")
    names_version = isinstance(meta, dict) and types.PROTOCOL_VERSION_META_KEY in meta
    if names_version and request.method != "initialize":
        return _Protocol.PER_REQUEST
    return _Protocol.HANDSHAKE


def _read_stdin(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[bytes]) -> None:
    """Queue each line, or only the start of one that is too long, and `b""` at the end."""
    with suppress(OSError, RuntimeError):  # stdin, or the loop, is closed
        try:
            with open(_STDIN, "rb", closefd=False) as stdin:
                while line := stdin.readline(framing.MAX_BYTES + 1):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
                    while line and not line.endswith(b"\n"):
                        line = stdin.readline(framing.MAX_BYTES)
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, b"")
