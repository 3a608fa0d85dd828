"""Simultaneous sends, committed together: waiting for the disk is most of what one costs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Executor, Future
from typing import NamedTuple

from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.mail.drafts import Draft
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store.store import Store


class _PendingSend(NamedTuple):
    draft: Draft
    outcome: Future[Message]


class BatchSender:
    """Stores all the drafts that are waiting in one transaction. `thread` must be one thread."""

    def __init__(self, store: Store, thread: Executor) -> None:
        self._store = store
        self._thread = thread
        self._waiting: deque[_PendingSend] = deque()
        self._commit_is_queued = False

    def send(self, draft: Draft) -> Future[Message]:
        """Queue a draft. Once it is on disk, the future gives or raises what `Store.send` would."""
        outcome: Future[Message] = Future()
        self._waiting.append(_PendingSend(draft, outcome))
        # With a commit queued for each draft, the thread's other work would wait behind them all.
        if not self._commit_is_queued:
            self._commit_is_queued = True
            self._thread.submit(self._commit)
        return outcome

    def _commit(self) -> None:
        self._commit_is_queued = False  # first, so that no draft is left waiting
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        batch = [pending for pending in taken if pending.outcome.set_running_or_notify_cancel()]
        if batch:
            self._send_together(batch)

    def _send_together(self, batch: list[_PendingSend]) -> None:
        try:
            messages = self._store.send_all([pending.draft for pending in batch])
        except Exception as error:
            if isinstance(error, InvalidError | NotFoundError) and len(batch) > 1:
                # Halve the batch until the draft that was refused fails alone.
                half = len(batch) // 2
                self._send_together(batch[:half])
                self._send_together(batch[half:])
            else:
                for pending in batch:
                    pending.outcome.set_exception(error)
        else:
            for pending, message in zip(batch, messages, strict=True):
                pending.outcome.set_result(message)
