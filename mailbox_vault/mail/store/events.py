"""Every change to a message, in order: the audit trail, and the log that other processes tail."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Any

from mailbox_vault.core.frozen import frozen
from mailbox_vault.mail.message import from_ms, wire_time, without_unset
from mailbox_vault.mail.store.database import NO_LIMIT, now, placeholders

if TYPE_CHECKING:
    from sqlite3 import Connection

WIRE_TYPES = {
    "sent": "message.sent",
    "read": "message.acked",
    "completed": "message.acked",
    "reopened": "message.acked",
    "outcome": "message.acked",
    "deleted": "message.deleted",
    "restored": "message.restored",
}
"""The actions that SSE and `mailbox_watch` report. `status` and `purged` are only audited."""


@frozen()
class MailEvent:
    """One change to a message, with what is needed to decide who may hear of it."""

    number: int
    time: datetime
    actor: str
    action: str
    old: str | None
    new: str | None
    """The status before and after, if this changed it."""
    message_id: str
    sender: str
    to: str
    audience: str

    def to_json(self) -> dict[str, Any]:
        """The frame that SSE and `mailbox_watch` send."""
        return without_unset(
            {
                "type": WIRE_TYPES.get(self.action),
                "messageId": self.message_id,
                "from": self.sender,
                "to": self.to,
                "timestamp": wire_time(self.time),
                "audience": self.audience if self.audience != "all" else None,
            }
        )

    def to_audit(self) -> dict[str, Any]:
        """The entry in a message's history."""
        fields = {"at": wire_time(self.time), "actor": self.actor, "action": self.action}
        return without_unset(fields | {"old": self.old, "new": self.new})


def record(
    db: Connection,
    seq: int,
    actor: str,
    action: str,
    old: str | None = None,
    new: str | None = None,
) -> None:
    """Log a change. The statuses `old` and `new` are kept only if they differ."""
    if old == new:
        old = new = None
    db.execute(
        "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", (now(), seq, actor, action, old, new)
    )


def last_number(db: Connection) -> int:
    return int(db.execute("SELECT max(number) FROM events").fetchone()[0] or 0)


def after(db: Connection, number: int, limit: int) -> list[MailEvent]:
    """The events after that number which servers report, oldest first."""
    actions = list(WIRE_TYPES)
    where = f"number > ? AND action IN ({placeholders(actions)})"
    return _select(db, where, (number, *actions), limit)


def of_message(db: Connection, seq: int) -> list[MailEvent]:
    return _select(db, "e.seq = ?", (seq,), NO_LIMIT)


def _select(db: Connection, where: str, values: tuple[object, ...], limit: int) -> list[MailEvent]:
    rows = db.execute(
        "SELECT number, at, actor, action, old, new, id, sender, recipient, "
        "CASE WHEN leaders_only THEN 'leaders' ELSE 'all' END FROM events e "
        f"CROSS JOIN messages m ON m.seq = e.seq WHERE {where} ORDER BY number LIMIT ?",
        (*values, limit),
    )
    return [MailEvent(number, from_ms(at), *rest) for number, at, *rest in rows]
