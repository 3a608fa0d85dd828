"""Sends from many threads, committed together: waiting for the disk is most of what one costs."""

from __future__ import annotations

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from mailbox_vault.mail import drafts, folder, rows
from mailbox_vault.mail.drafts import Draft
from mailbox_vault.mail.message import Message
from mailbox_vault.mail.store import Store


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[tuple[Draft, Future[Message]]] = deque()
        self._writer = ThreadPoolExecutor(1)

    def send(self, draft: Draft) -> Message:
        """As `Store.send`: the message is on disk when this returns."""
        if draft.attachments or draft.status != "open":
            return self._store.send(draft)
        stored: Future[Message] = Future()
        self._waiting.append((drafts.accept(draft), stored))
        self._writer.submit(self._commit)
        return stored.result()

    def _commit(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not batch:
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
