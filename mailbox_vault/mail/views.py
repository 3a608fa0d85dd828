"""A message in the words of the protocols that the servers speak."""

from __future__ import annotations

from typing import Any

from mailbox_vault.mail.addresses import spoken
from mailbox_vault.mail.message import REQUESTS, Message, Receipt, wire_time, without_unset

_COMPLETION = ("completed", "completedAt", "completedBy", "outcome")


def as_seen_by(message: Message, reader: str) -> dict[str, Any]:
    """The bridge's fields, with this reader's completion and outcome in place of the overall."""
    mine = (message.receipt(reader) or Receipt(reader)).to_json()
    mine["completed"] = "completedAt" in mine
    return without_unset(message.to_json() | {name: mine.get(name) for name in _COMPLETION})


def without_others_receipts(message: Message, reader: str) -> dict[str, Any]:
    """The bridge's fields for a credential that lacks `mail.admin.receipts`."""
    mine = message.receipt(reader) or Receipt(reader)
    fields = message.to_json()
    for name in ("readBy", "recipientState", "status", *_COMPLETION):
        fields.pop(name, None)
    fields |= {
        "readByMe": mine.read_at is not None,
        "completedByMe": mine.completed_at is not None,
        "myOutcome": mine.outcome,
        "actionRequiredForMe": message.type in (*REQUESTS, "steer") and not mine.completed_at,
    }
    return without_unset(fields)


def front_matter(message: Message) -> dict[str, Any]:
    """What the `mail_*` tools call a mail's metadata."""
    return without_unset(
        {
            "id": message.mail_id,
            "from": message.sender,
            "to": spoken(message.to),
            "topic": message.topic,
            "status": message.status,
            "created": wire_time(message.time),
            "ref": message.details.get("ref", message.subject),
            "reply_to": message.details.get("parent_mail_id", message.reply_to),
            "labels": list(message.labels),
            "refs": dict(message.refs) or None,
        }
    )
