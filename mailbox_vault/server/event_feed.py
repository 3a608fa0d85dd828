"""Changes to mail as they happen, whichever process made them. One poll serves every listener."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from dataclasses import dataclass

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.store.store import MailEvent, Store

_POLL_SECONDS = 0.02
_RETRY_SECONDS = 1
_EVENTS_PER_POLL = 1000


@dataclass(frozen=True, eq=False)
class EventBatch:
    """New events. Listeners at the same position get one object, and can share their work on it."""

    events: list[MailEvent]


Listener = Callable[[EventBatch], None]


class EventFeed:
    """Polls the store for as long as anyone listens, in `thread` or the loop's default executor."""

    def __init__(self, store: Store, thread: Executor | None = None) -> None:
        self._store = store
        self._thread = thread
        self._positions: dict[Listener, int] = {}
        """The number of the last event that each listener was given."""
        self._polling: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def listening(self, listener: Listener) -> AsyncIterator[None]:
        """Inside the block, the listener is given every new event, once and in order."""
        loop = asyncio.get_running_loop()
        self._positions[listener] = await loop.run_in_executor(self._thread, self._store.last_event)
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            yield
        finally:
            del self._positions[listener]

    async def _poll(self) -> None:
        loop = asyncio.get_running_loop()
        while self._positions:
            # A copy, because listeners come and go while the store is read.
            positions = dict(self._positions)
            try:
                events, reached = await loop.run_in_executor(
                    self._thread, self._events_after, min(positions.values())
                )
            except MailboxError as error:
                logging.getLogger(__name__).error("mailbox: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self._deliver(events, reached, positions)
            await asyncio.sleep(0 if _is_full(events) else _POLL_SECONDS)

    def _events_after(self, number: int) -> tuple[list[MailEvent], int]:
        """New events, and the number to go on from, which is lower if the database was replaced."""
        last = self._store.last_event()
        if last <= number:
            return [], last
        events = self._store.events(number, _EVENTS_PER_POLL)
        if not events:
            return [], last
        if _is_full(events):
            return events, events[-1].number
        return events, max(last, events[-1].number)

    def _deliver(
        self, events: list[MailEvent], reached: int, positions: dict[Listener, int]
    ) -> None:
        """Give each listener that is still here the events that follow its position."""
        batches = {
            position: EventBatch([event for event in events if event.number > position])
            for position in set(positions.values())
        }
        for listener in positions.keys() & self._positions.keys():
            position = positions[listener]
            if _is_full(events):  # a listener that came later may be further on already
                self._positions[listener] = max(position, reached)
            else:
                self._positions[listener] = reached
            if batches[position].events:
                listener(batches[position])


def _is_full(events: list[MailEvent]) -> bool:
    """Whether a poll gave as many events as it can, so that more may be waiting."""
    return len(events) == _EVENTS_PER_POLL
