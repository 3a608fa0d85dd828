"""MCP over stdin and stdout.

The SDK's own transport drops the replies that are pending when input ends, and gives no answer to
a line that is not JSON. WrongStack's clients rely on both.
"""

from __future__ import annotations

import asyncio
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

from mailbox_vault.server import wire
from mailbox_vault.server.mcp import framing

_OUR_ID = "mailbox-vault-handshake"
_LONGEST_CALL_SECONDS = 90


async def serve(server: Server[Any]) -> None:
    requests, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, replies = anyio.create_memory_object_stream[SessionMessage]()
    pipe = _Pipe()
    reading = asyncio.create_task(pipe.read(requests))
    try:
        options = server.create_initialization_options()
        await asyncio.gather(server.run(incoming, outgoing, options), pipe.write(replies))
    finally:
        reading.cancel()


class _Pipe:
    def __init__(self) -> None:
        self._unanswered: Counter[str] = Counter()
        self._answered = asyncio.Event()
        self._opened = False

    async def read(self, requests: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        lines: asyncio.Queue[bytes] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        # A daemon, because nothing can interrupt its read when we are told to stop.
        threading.Thread(target=_pump, args=(loop, lines), daemon=True).start()
        async with requests:
            while line := await lines.get():
                for message in self._messages(line):
                    await requests.send(SessionMessage(message))
            with anyio.move_on_after(_LONGEST_CALL_SECONDS):
                while self._unanswered:
                    self._answered.clear()
                    await self._answered.wait()

    async def write(self, replies: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for reply in replies:
            id = getattr(reply.message, "id", None)
            if id != _OUR_ID:
                _print(framing.dumps(reply.message))
            self._settle(id)

    def _messages(self, line: bytes) -> Iterator[types.JSONRPCMessage]:
        try:
            if len(line) > framing.MOST_BYTES:
                problem = f"Invalid request: {wire.too_large(framing.MOST_BYTES)}"
                raise framing.MalformedError(types.INVALID_REQUEST, problem)
            if not line.strip():
                return
            message = framing.parse(line)
        except framing.MalformedError as error:
            _print(wire.dumps(error.reply))
            return
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered[str(message.id)] += 1
            if not self._opened and _skips_handshake(message):
                yield types.JSONRPCRequest(
                    jsonrpc="2.0", id=_OUR_ID, method="initialize", params=framing.HANDSHAKE
                )
            self._opened = True
        elif isinstance(message, types.JSONRPCNotification) and message.method.endswith(
            "/cancelled"
        ):
            self._settle((message.params or {}).get("requestId"))
        yield message

    def _settle(self, id: object) -> None:
        self._unanswered -= Counter([str(id)])
        self._answered.set()


def _skips_handshake(first: types.JSONRPCRequest) -> bool:
    """Current clients need none: each of their requests names its protocol."""
    meta = (first.params or {}).get("_meta")
    is_current = isinstance(meta, dict) and types.PROTOCOL_VERSION_META_KEY in meta
    return first.method != "initialize" and not is_current


def _pump(loop: asyncio.AbstractEventLoop, lines: asyncio.Queue[bytes]) -> None:
    """Hand over each line, or only the start of one that is too long, and `b""` at the end."""
    try:
        try:
            with open(0, "rb", closefd=False) as stdin:
                while line := stdin.readline(framing.MOST_BYTES + 1):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
                    while line and not line.endswith(b"\n"):
                        line = stdin.readline(framing.MOST_BYTES)
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, b"")
    except (OSError, RuntimeError):  # stdin, or the loop, is closed
        pass


def _print(line: str) -> None:
    sys.stdout.write(line + "\n")
    sys.stdout.flush()
