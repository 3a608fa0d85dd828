"""Simultaneous sends, committed together: waiting for the disk is most of what one costs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Executor, Future

from mailbox_vault.mail import drafts, folder, rows
from mailbox_vault.mail.drafts import Draft
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store import Store


class Outbox:
    """For open mail without attachments. `thread` is one thread, which does all the work."""

    def __init__(self, store: Store, thread: Executor) -> None:
        self._store, self._thread = store, thread
        self._waiting: deque[tuple[Draft, Future[Message]]] = deque()
        self._commit_is_queued = False

    def send(self, draft: Draft) -> Future[Message]:
        """What `Store.send` would give or raise. The message is on disk by then."""
        assert draft.status == "open" and not draft.attachments
        stored: Future[Message] = Future()
        self._waiting.append((draft, stored))
        if not self._commit_is_queued:  # or the thread's other work would wait behind them all
            self._commit_is_queued = True
            self._thread.submit(self._commit)
        return stored

    def _commit(self) -> None:
        self._commit_is_queued = False  # first, so that no draft is left waiting
        if not (batch := self._accepted()):
            return
        try:
            with self._store.database.write() as db:
                seqs = [rows.insert(db, draft, ()) for draft, _ in batch]
                messages = rows.load(db, seqs, folder.home(self._store.location))
        except Exception as error:
            for _, stored in batch:
                stored.set_exception(error)
        else:
            for (_, stored), message in zip(batch, messages, strict=True):
                stored.set_result(message)

    def _accepted(self) -> list[tuple[Draft, Future[Message]]]:
        """The drafts that wait. One that is refused fails alone."""
        batch = []
        for _ in range(len(self._waiting)):
            draft, stored = self._waiting.popleft()
            if stored.set_running_or_notify_cancel():
                try:
                    batch.append((drafts.accept(draft), stored))
                except Exception as error:
                    stored.set_exception(error)
        return batch
