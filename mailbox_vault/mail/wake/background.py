"""Waking recipients for a server, whose answers must not wait for a terminal."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store.store import Store
from mailbox_vault.mail.wake import nudge

_PAUSE_SECONDS = 0.5


class Waker:
    """Wakes recipients in a thread.

    The thread runs only while there is work, and the process waits for it before it exits.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: list[Message] | None = None
        """None while no thread runs."""
        self._queue_lock = threading.Lock()

    def wake(self, message: Message) -> None:
        with self._queue_lock:
            if self._queue is None:
                self._queue = []
                threading.Thread(target=self._work, name="wake", daemon=False).start()
            self._queue.append(message)

    def _work(self) -> None:
        while batch := self._take_batch():
            with suppress(MailboxError, OSError):
                nudge.publish_to_other_projects(self._store, batch)
            # One nudge covers all that a recipient has been sent.
            latest = {(message.to, message.audience): message for message in batch}
            for message in latest.values():
                with suppress(MailboxError, OSError):
                    nudge.wake(self._store, message)
            time.sleep(_PAUSE_SECONDS)

    def _take_batch(self) -> list[Message] | None:
        """Empty the queue. If it held nothing, note that the thread is about to end."""
        with self._queue_lock:
            batch = self._queue
            self._queue = [] if batch else None
            return batch
