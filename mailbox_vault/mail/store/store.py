"""The one store behind the commands, the API and the servers. Threads can share it.

This module is the store's interface. Nothing above `mail` imports the others in this folder.

The secret guard, the limits and the rules of receipts hold here. Who may see or change a message is
for each caller to decide. A `message_id` is a UUID, a `mail_*` id or a unique prefix of either, and
raises `NotFoundError` if it names nothing; `find` and `ack` take whole ids only.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import Lock
from mailbox_vault.mail import drafts
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.drafts import Draft, accept_address, check_choice
from mailbox_vault.mail.message import FINAL, STATUSES, Message
from mailbox_vault.mail.store import (
    attachments,
    events,
    folder,
    inbox,
    presence,
    queries,
    receipts,
    renaming,
    retention,
    rows,
)
from mailbox_vault.mail.store.credentials import (
    CAPABILITIES,
    KINDS,
    Credential,
    Credentials,
    grants,
)
from mailbox_vault.mail.store.database import Database
from mailbox_vault.mail.store.events import WIRE_TYPES, MailEvent
from mailbox_vault.mail.store.queries import Query
from mailbox_vault.mail.store.receipts import Ack
from mailbox_vault.mail.store.registrations import Presence
from mailbox_vault.mail.store.schema import VERSION

if TYPE_CHECKING:
    from sqlite3 import Connection

__all__ = [
    "CAPABILITIES",
    "KINDS",
    "WIRE_TYPES",
    "Ack",
    "Credential",
    "Draft",
    "MailEvent",
    "Query",
    "Recipient",
    "Store",
    "grants",
]


class Store:
    version = VERSION

    def __init__(self, location: Location) -> None:
        self.location = location
        self.path = folder.vault_database(location)
        self.database = Database(location)
        self.presence = Presence(self.database)
        self.credentials = Credentials(self.database)
        self.retention = retention.Retention(self.database)

    def send(
        self,
        draft: Draft,
        *,
        parent_status: str | None = None,
        completing: Recipient | None = None,
        acks: Sequence[Ack] = (),
    ) -> Message:
        """Store a message. It is on disk when this returns.

        In the same transaction, a reply can give its parent `parent_status` (unless the parent's
        is final), or complete the parent for the reader `completing`, and apply `acks` to other
        messages that it answers.
        """
        [message] = self.send_all(
            [draft], parent_status=parent_status, completing=completing, acks=acks
        )
        return message

    def send_all(
        self,
        given: Sequence[Draft],
        *,
        parent_status: str | None = None,
        completing: Recipient | None = None,
        acks: Sequence[Ack] = (),
    ) -> list[Message]:
        """`send` the drafts in one transaction: all of them, or none."""
        accepted = [drafts.accept(draft) for draft in given]
        if parent_status is not None:
            check_choice(parent_status, STATUSES, "status")
        copies: list[list[attachments.Copy]] = []
        try:
            for draft in accepted:
                files = attachments.copy_in(self.location, draft.attachments, redact=draft.redact)
                copies.append(files)
            with self.database.write() as db:
                seqs = [
                    _insert(db, draft, files, parent_status, completing)
                    for draft, files in zip(accepted, copies, strict=True)
                ]
                _apply_all(db, acks)
                messages = self._load_all(db, seqs)
        except Exception:
            for files in copies:
                attachments.discard(self.location, files)
            raise
        return messages

    def get(self, message_id: str) -> Message:
        """One message, even a deleted, purged or expired one."""
        with self.database.read() as db:
            return self._load(db, rows.resolve(db, message_id))

    def find(self, whole_id: str) -> Message | None:
        """The message with exactly this id, if there is one."""
        with self.database.read() as db:
            seq = rows.find(db, whole_id)
            return self._load(db, seq) if seq else None

    def query(self, query: Query, limit: int | None = 50, offset: int = 0) -> list[Message]:
        """The mail that passes the filters, newest first."""
        with self.database.read() as db:
            return self._load_all(db, queries.select(db, query, limit, offset))

    def search(self, words: str, query: Query, limit: int) -> list[Message]:
        """The mail that holds every word, the last stored first."""
        from mailbox_vault.mail.store.search import search

        seqs = search(self.database, words, query, limit)
        with self.database.read() as db:
            return self._load_all(db, seqs)

    def search_threads(self, words: str, query: Query, limit: int, offset: int) -> list[Message]:
        """One match from each thread. A word may also be an id, a sender or a recipient."""
        from mailbox_vault.mail.store.thread_search import search_threads

        seqs = search_threads(self.database, words, query, offset + limit)[offset:]
        with self.database.read() as db:
            return self._load_all(db, seqs)

    def count(self, query: Query) -> int:
        with self.database.read() as db:
            return queries.count(db, query)

    def unread(self, reader: Recipient, limit: int, *, newest: bool = False) -> list[Message]:
        """Mail neither read nor completed by the reader, apart from their own shared mail."""
        with self.database.read() as db:
            return self._load_all(db, inbox.unread(db, reader, limit, newest=newest))

    def pending(self, reader: Recipient, limit: int) -> list[Message]:
        """Unread mail, and direct mail that was read and still waits; oldest first."""
        with self.database.read() as db:
            return self._load_all(db, inbox.pending(db, reader, limit)[0])

    def owed(self, reader: Recipient, limit: int) -> tuple[list[Message], int]:
        """The oldest of the direct mail that was read and still waits, and how much there is."""
        with self.database.read() as db:
            seqs = inbox.owed(db, reader)
            return self._load_all(db, seqs[:limit]), len(seqs)

    def waiting(
        self, to: list[str] | None, viewer: Recipient, limit: int, offset: int = 0
    ) -> list[Message]:
        """What waits at these addresses (None: at any), with the most pressing first."""
        with self.database.read() as db:
            return self._load_all(db, inbox.waiting(db, to, viewer, limit, offset))

    def count_waiting(self, to: list[str] | None) -> tuple[int, Message | None]:
        """How much mail waits at these addresses (None: at any), and the oldest of it."""
        with self.database.read() as db:
            count, oldest = inbox.count_waiting(db, to)
            if not oldest:
                return count, None
            return count, self._load(db, oldest)

    def unread_count(self, reader: Recipient) -> int:
        with self.database.read() as db:
            return inbox.count_unread(db, reader)

    def unacknowledged_count(self, reader: Recipient) -> int:
        with self.database.read() as db:
            return inbox.count_unacknowledged(db, reader)

    def ack(self, acks: Sequence[Ack], *, redact: bool = False) -> list[Message]:
        """Change receipts in one transaction. Unknown ids are skipped."""
        acks = [receipts.accept(ack, redact=redact) for ack in acks]
        if not acks or not self.database.exists():
            return []
        with self.database.write() as db:
            return self._load_all(db, _apply_all(db, acks))

    def reading_lock(self, reader: Recipient) -> Lock:
        """A lock to hold from fetching mail to marking it, so that no message is given twice."""
        return self.location.lock(f"check-{short_hash(reader.key)}")

    def set_status(self, message_id: str, status: str, actor: str) -> tuple[str, Message]:
        """Change a message's status. Gives the status that it had, and the changed message."""
        previous = []

        def change(db: Connection, seq: int, actor: str) -> None:
            previous.append(receipts.set_status(db, seq, status, actor))

        [message] = self._change_each([message_id], actor, change)
        return previous[0], message

    def delete(self, message_ids: Sequence[str], actor: str) -> list[Message]:
        """Hide messages from everyone. They count as read by `actor`."""
        return self._change_each(message_ids, actor, retention.delete)

    def restore(self, message_ids: Sequence[str], actor: str) -> list[Message]:
        """Bring back deleted, purged or expired messages."""
        return self._change_each(message_ids, actor, retention.restore)

    def thread(self, message_id: str, *, from_root: bool = False) -> list[tuple[Message, int]]:
        """A message and the replies below it that are not hidden, breadth first, with depths."""
        with self.database.read() as db:
            seq = rows.resolve(db, message_id)
            top = queries.thread_root(db, seq) if from_root else seq
            depths = queries.descendants(db, top)
            asked_for = rows.header(db, seq)["id"]
            messages = self._load_all(db, depths)
        return [
            (message, depth)
            for message, depth in zip(messages, depths.values(), strict=True)
            if message.id == asked_for or not message.hidden
        ]

    def history(self, message_id: str) -> list[MailEvent]:
        """The message's audit trail."""
        with self.database.read() as db:
            return events.of_message(db, rows.resolve(db, message_id))

    def last_event(self) -> int:
        """The number of the latest event, from which `events` can go on."""
        with self.database.read() as db:
            return events.last_number(db)

    def events(self, after: int, limit: int = 1000) -> list[MailEvent]:
        """Changes by any process since the event numbered `after`. Cheap enough to poll."""
        if not self.database.exists():
            return []
        with self.database.read() as db:
            return events.after(db, after, limit)

    def rename(self, old: str, new: str) -> None:
        """Readdress the agent's mail, and have its receipts and its place in shared mail follow."""
        if self.database.exists():
            with self.database.write() as db:
                renaming.rename(db, old, accept_address(new, "the new name"))

    def names(self) -> list[str]:
        """Everyone who has sent, been sent or read mail, or been seen at work."""
        with self.database.read() as db:
            return [name for (name,) in db.execute("SELECT name FROM names ORDER BY key")]

    def _change_each(
        self, ids: Sequence[str], actor: str, change: Callable[[Connection, int, str], None]
    ) -> list[Message]:
        """Call `change` with each message's number and the actor, in one transaction."""
        actor = accept_address(actor, "the caller")
        with self.database.read() as db:  # first, so that an unknown id creates no database
            seqs = [rows.resolve(db, message_id) for message_id in ids]
        if not seqs:
            return []
        with self.database.write() as db:
            for seq in seqs:
                change(db, seq, actor)
            return self._load_all(db, seqs)

    def _load(self, db: Connection, seq: int) -> Message:
        return self._load_all(db, [seq])[0]

    def _load_all(self, db: Connection, seqs: Iterable[int]) -> list[Message]:
        mail_folder = os.path.dirname(folder.find_database(self.location) or self.path)
        return [rows.load(db, seq, mail_folder) for seq in seqs]


def _apply_all(db: Connection, acks: Sequence[Ack]) -> list[int]:
    """Change receipts, and give the numbers of their messages. Unknown ids are skipped."""
    seqs = []
    readers = {}
    for ack in acks:
        seq = rows.find(db, ack.message_id)
        if seq:
            receipts.apply(db, seq, ack)
            seqs.append(seq)
            readers[ack.reader.key] = ack.reader
    for reader in readers.values():
        inbox.advance_read_cursors(db, reader)
    return seqs


def _insert(
    db: Connection,
    draft: Draft,
    copies: Sequence[attachments.Copy],
    parent_status: str | None,
    completing: Recipient | None,
) -> int:
    """Store a draft, and do to its parent what `Store.send` describes."""
    seq = rows.insert(db, draft, copies)
    receipts.set_status(db, seq, draft.status, draft.sender)
    parent = rows.find(db, draft.reply_to) if draft.reply_to else None
    presence.note_if_run_ended(db, seq, draft.to, parent)
    if parent and draft.reply_to:
        if parent_status and rows.header(db, parent)["status"] not in FINAL:
            receipts.set_status(db, parent, parent_status, draft.sender)
        if completing:
            receipts.apply(db, parent, Ack(draft.reply_to, completing, completed=True))
            inbox.advance_read_cursors(db, completing)
        receipts.withdraw_reminders(db, parent, draft.sender)  # this may be one that came too late
    return seq
