"""A message and its receipts."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from mailbox_vault.core.frozen import frozen
from mailbox_vault.mail import addresses

if TYPE_CHECKING:
    from pathlib import Path

TYPES = ("note", "ask", "assign", "steer", "btw", "broadcast", "status", "result", "review")
REQUESTS = ("ask", "assign", "review")
PRIORITIES = ("low", "normal", "high")
AUDIENCES = ("all", "leaders")
STATUSES = ("open", "holding", "done", "superseded")
UNFINISHED = ("open", "holding")
FINAL = ("done", "superseded")

LAST_MS = 253_402_300_799_999  # the end of the year 9999
_MAX_TOPIC_LENGTH = 81
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def from_ms(milliseconds: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=milliseconds)


def to_ms(time: datetime) -> int:
    """Milliseconds since 1970. A time without a zone is local."""
    if not time.tzinfo:
        time = time.astimezone()
    return (time - _EPOCH) // timedelta(milliseconds=1)


def wire_time(time: datetime | None) -> str | None:
    """A time as the protocols write it: `2026-03-04T05:06:07.089Z`."""
    if not time:
        return None
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def short_id(message_id: str) -> str:
    """The start of an id, which is what people are shown and type."""
    return message_id[:8]


def without_unset(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@frozen()
class Receipt:
    """What one reader has done with a message."""

    reader: str
    read_at: datetime | None = None
    completed_at: datetime | None = None
    completed_by: str | None = None
    outcome: str | None = None

    def to_json(self) -> dict[str, Any]:
        return without_unset(
            {
                "actorId": self.reader,
                "readAt": wire_time(self.read_at),
                "completedAt": wire_time(self.completed_at),
                "completedBy": self.completed_by,
                "outcome": self.outcome,
            }
        )


@frozen()
class Attachment:
    """The vault's own copy of a file."""

    name: str
    size: int
    path: Path

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "size": self.size, "path": str(self.path)}


@frozen()
class Message:
    """One message as it stood when it was fetched. `to` is `*` for everyone."""

    id: str
    mail_id: str
    sender: str
    to: str
    type: str
    subject: str
    body: str
    time: datetime
    priority: str
    audience: str
    status: str
    labels: tuple[str, ...]
    refs: Mapping[str, Any]
    attachments: tuple[Attachment, ...]
    receipts: tuple[Receipt, ...]
    reply_to: str | None
    expires_at: datetime | None
    completed_at: datetime | None
    completed_by: str | None
    deleted_at: datetime | None
    deleted_by: str | None
    sender_session: str | None
    details: Mapping[str, Any]
    """What only some protocols carry: `topic`, `ref`, `taskContext`, and the parent's `mail_id`."""
    waiting: bool = False
    """Whether somebody still has to read, answer or acknowledge it."""
    run_ended: bool = False
    """Whether it was meant for a run of its recipient that ended without completing it."""

    @property
    def hidden(self) -> bool:
        """Whether it is deleted, purged or expired."""
        return bool(self.deleted_at or (self.expires_at and self.expires_at <= datetime.now(UTC)))

    @property
    def is_closed(self) -> bool:
        """Whether its status was set to a final one, as opposed to its readers completing it."""
        by_receipts = any(receipt.completed_at == self.completed_at for receipt in self.receipts)
        return self.status == "superseded" or (self.status == "done" and not by_receipts)

    @property
    def topic(self) -> str:
        """The `mail_*` topic: the one given, else the subject's letters and digits."""
        words = "-".join(re.findall(r"[A-Za-z0-9]+", self.subject))
        return self.details.get("topic") or words[:_MAX_TOPIC_LENGTH].rstrip("-") or "message"

    @property
    def outcome(self) -> str | None:
        """The addressee's outcome, else that of the reader who completed the message."""
        for name in (self.to, self.completed_by):
            receipt = name and self.receipt(name)
            if receipt and receipt.outcome is not None:
                return receipt.outcome
        return None

    def receipt(self, reader: str) -> Receipt | None:
        wanted = addresses.key(reader)
        for receipt in self.receipts:
            if addresses.key(receipt.reader) == wanted:
                return receipt
        return None

    def to_json(self) -> dict[str, Any]:
        """The HTTP bridge's fields, then ours. Those that are not set are left out."""
        return without_unset(
            {
                "id": self.id,
                "from": self.sender,
                "to": self.to,
                "type": self.type,
                "subject": self.subject,
                "body": self.body,
                "priority": self.priority,
                "timestamp": wire_time(self.time),
                "readBy": {r.reader: wire_time(r.read_at) for r in self.receipts if r.read_at},
                "completed": self.completed_at is not None,
                "completedBy": self.completed_by,
                "completedAt": wire_time(self.completed_at),
                "outcome": self.outcome,
                "audience": self.audience if self.audience != "all" else None,
                "replyTo": self.reply_to,
                "expiresAt": wire_time(self.expires_at),
                "senderSessionId": self.sender_session,
                "deletedAt": wire_time(self.deleted_at),
                "deletedBy": self.deleted_by,
                "taskContext": self.details.get("taskContext"),
                "recipientState": {r.reader: r.to_json() for r in self.receipts} or None,
                "mailId": self.mail_id,
                "status": self.status,
                "runEnded": self.run_ended or None,
                "labels": list(self.labels) or None,
                "refs": dict(self.refs) or None,
                "attachments": [file.to_json() for file in self.attachments] or None,
            }
        )
