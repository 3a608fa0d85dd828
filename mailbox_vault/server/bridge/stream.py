"""Changes to mail as server-sent events."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache

from starlette.types import Receive, Scope, Send

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.store.store import MailEvent
from mailbox_vault.server import wire
from mailbox_vault.server.callers import Caller
from mailbox_vault.server.event_feed import EventBatch, EventFeed

KEEPALIVE_SECONDS = 15
_MAX_UNSENT_BYTES = 8 << 20
# Some clients cannot join a frame that two reads have split, so no write is larger than one read.
_MAX_CHUNK_BYTES = 8 << 10
_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-store"),
    (b"connection", b"keep-alive"),
    (b"x-accel-buffering", b"no"),
]


class EventStream:
    """One client's response. It ends when the client leaves or falls too far behind.

    A credential is checked with `reauthenticate` before each write. If that raises, it ends too.
    """

    def __init__(
        self, feed: EventFeed, caller: Caller, reauthenticate: Callable[[], Awaitable[object]]
    ) -> None:
        self._feed = feed
        self._caller = caller
        self._reauthenticate = reauthenticate
        self._gets_all_events = caller.can("mail.events.all")
        self._unsent: deque[bytes] = deque()
        self._unsent_bytes = 0
        self._ended = False
        self._wake_up = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._feed.listening(self._queue_events):
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            watching = asyncio.create_task(self._end_on_disconnect(receive))
            try:
                chunk: bytes | None = b": connected\n\n"
                while chunk:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    chunk = await self._next_chunk()
            finally:
                watching.cancel()
        await send({"type": "http.response.body"})

    def _queue_events(self, batch: EventBatch) -> None:
        if self._ended:
            return
        if self._gets_all_events:
            chunks = _shared_chunks(batch)
        else:
            chunks = _chunks(
                event
                for event in batch.events
                if self._caller.is_party(event.sender, event.to, event.audience)
            )
        if chunks:
            self._unsent += chunks
            self._unsent_bytes += sum(map(len, chunks))
            self._wake_up.set()
        if self._unsent_bytes > _MAX_UNSENT_BYTES:
            self._end()

    async def _next_chunk(self) -> bytes | None:
        """Wait for whole frames to send, or for the time of a keepalive. None ends the stream."""
        if not self._unsent and not self._ended:
            self._wake_up.clear()
            timer = asyncio.get_running_loop().call_later(KEEPALIVE_SECONDS, self._wake_up.set)
            await self._wake_up.wait()
            timer.cancel()
        if self._unsent:
            chunk = self._unsent.popleft()
            self._unsent_bytes -= len(chunk)
        else:
            chunk = b": keepalive\n\n"
        if self._caller.reader:
            try:
                await self._reauthenticate()
            except MailboxError:
                self._end()
        if self._ended:
            return None
        return chunk

    async def _end_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self._end()

    def _end(self) -> None:
        self._ended = True
        self._unsent.clear()
        self._wake_up.set()


@lru_cache(4)
def _shared_chunks(batch: EventBatch) -> list[bytes]:
    """The chunks of a whole batch, made once for all the clients that get every event."""
    return _chunks(batch.events)


def _chunks(events: Iterable[MailEvent]) -> list[bytes]:
    """A frame for each event, joined into as few writes as hold whole frames."""
    chunks: list[bytes] = []
    for event in events:
        frame = f"data: {wire.dumps(event.to_json())}\n\n".encode()
        if chunks and len(chunks[-1]) + len(frame) <= _MAX_CHUNK_BYTES:
            chunks[-1] += frame
        else:
            chunks.append(frame)
    return chunks
