"""Receipts, one for each message and reader, and the status that follows from them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.intake import accept_text
from mailbox_vault.mail import addresses, reminders
from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.drafts import accept_address, check_choice
from mailbox_vault.mail.message import FINAL, STATUSES, UNFINISHED
from mailbox_vault.mail.store import events, inbox, rows, schema
from mailbox_vault.mail.store.database import now
from mailbox_vault.mail.store.presence import OFFLINE, ONLINE_MS, learn_name

if TYPE_CHECKING:
    from sqlite3 import Connection, Row


@frozen()
class Ack:
    """A change to one receipt. `read=False` together with `completed=False` reopens."""

    message_id: str
    reader: Recipient
    read: bool = True
    completed: bool | None = None
    outcome: str | None = None


def accept(ack: Ack, *, redact: bool = False) -> Ack:
    """The change as it will be stored, or an error that says what is wrong with it."""
    accept_address(ack.reader.name, "the reader")
    outcome = ack.outcome and accept_text(ack.outcome, "the outcome", redact=redact)
    return Ack(ack.message_id, ack.reader, ack.read, ack.completed, outcome)


def apply(db: Connection, seq: int, ack: Ack, actor: str | None = None) -> None:
    """Change a receipt, with an event if that changes anything. `actor` acts for the reader."""
    reader = ack.reader
    actor = actor or reader.name
    row = db.execute(
        "SELECT reader, read_at, completed_at, completed_by, outcome FROM receipts "
        "WHERE seq = ? AND reader_key = ?",
        (seq, reader.key),
    ).fetchone()
    blank = (reader.name, None, None, None, None)
    name, read_at, completed_at, completed_by, outcome = row or blank
    action = None  # of several changes, the event names the last
    if ack.outcome not in (None, outcome):
        outcome = ack.outcome
        action = "outcome"
    if ack.read and not read_at:
        read_at = now()
        action = "read"
    if ack.completed and not completed_at:
        completed_at = now()
        completed_by = actor
        action = "completed"
    elif ack.completed is False and not ack.read and completed_at:
        completed_at = completed_by = None
        action = "reopened"
        inbox.rewind_read_cursors(db, seq)
    if not action:
        return
    old_status = rows.header(db, seq)["status"]
    db.execute(
        "REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)",
        (seq, reader.key, name, read_at, completed_at, completed_by, outcome),
    )
    learn_name(db, name)
    update_stage(db, seq)
    events.record(db, seq, actor, action, old_status, rows.header(db, seq)["status"])
    withdraw_reminders(db, seq, actor)


def set_status(db: Connection, seq: int, status: str, actor: str) -> str:
    """Move a message to a status, and give the one it had. `done` and `superseded` are final."""
    check_choice(status, STATUSES, "status")
    message = rows.header(db, seq)
    old: str = message["status"]
    if status == old:
        return old
    if old in FINAL:
        raise InvalidError(
            f"message {message['id'][:8]} is {old}, which is final. Send a new message instead."
        )
    if status == "done" and not addresses.is_group(message["recipient"]):
        addressee = Recipient(message["recipient"])
        is_addressee = addresses.key(actor) in addressee.own
        apply(db, seq, Ack(message["id"], addressee, read=is_addressee, completed=True), actor)
        return old
    flag = None if status == "open" else status
    completed_at = completed_by = None
    if status == "done":
        completed_at = now()
        completed_by = actor
    db.execute(
        "UPDATE messages SET flag = ?, completed_at = ?, completed_by = ? WHERE seq = ?",
        (flag, completed_at, completed_by, seq),
    )
    update_stage(db, seq)
    events.record(db, seq, actor, "status", old, status)
    withdraw_reminders(db, seq, actor)
    return old


def withdraw_reminders(db: Connection, seq: int, actor: str) -> None:
    """Withdraw the reminders of a message from those for whom it no longer waits."""
    message = rows.header(db, seq)
    found = db.execute(
        "SELECT seq, recipient, body FROM messages m JOIN contents USING (seq) "
        f"WHERE reply_to = ? AND labels = ? AND {rows.STATUS} IN {UNFINISHED}",
        (message["id"], json.dumps([reminders.LABEL])),
    ).fetchall()
    for reminder, to, body in found:
        is_ours = body.endswith(reminders.ending(message["id"]))
        if is_ours and (not message["waiting"] or _has_completed(db, seq, to)):
            set_status(db, reminder, "superseded", actor)


def _has_completed(db: Connection, seq: int, agent: str) -> bool:
    """Whether the agent has completed the message, itself or through one of its instances."""
    readers = db.execute("SELECT reader_key FROM receipts WHERE seq = ? AND completed_at", (seq,))
    own = Recipient(agent).own
    return any(reader in own or addresses.is_instance(reader, agent) for (reader,) in readers)


def update_stage(db: Connection, seq: int) -> None:
    """Work out a message's stage and completion again, from its receipts and flags.

    These columns spare queries from reading receipts.
    """
    message = rows.header(db, seq)
    receipts = db.execute("SELECT * FROM receipts WHERE seq = ?", (seq,)).fetchall()
    addressee_keys = Recipient(message["recipient"]).own
    of_addressee = [receipt for receipt in receipts if receipt["reader_key"] in addressee_keys]
    completed = [receipt for receipt in of_addressee if receipt["completed_at"]]
    # What `tester@s1` completes is complete for `tester`, though not for `tester@s2`.
    is_completed_by_instance = any(
        receipt["completed_at"] and addresses.is_instance(receipt["reader"], message["recipient"])
        for receipt in receipts
    )

    if message["hidden"] or message["flag"] in FINAL:
        stage = schema.WITHDRAWN
    elif completed or is_completed_by_instance:
        stage = schema.COMPLETED
    elif any(receipt["read_at"] for receipt in of_addressee):
        stage = schema.READ
    else:
        stage = schema.UNREAD

    completion: Row | None
    if message["flag"] == "done":
        completion = message
    elif completed:
        completion = completed[0]
    else:
        excused = addressee_keys if is_completed_by_instance else ()
        completion = _completion_by_all(db, message, receipts, excused)
    completed_at = completed_by = None
    if completion:
        completed_at = completion["completed_at"]
        completed_by = completion["completed_by"]

    db.execute(
        "UPDATE messages SET stage = ?, completed_at = ?, completed_by = ? WHERE seq = ?",
        (stage, completed_at, completed_by, seq),
    )


def online_readers(db: Connection, message: Row) -> set[str]:
    """The keys of the agents that the message is for and that are online."""
    agents = db.execute(
        "SELECT * FROM agents WHERE seen_at > ? AND status != ? AND key != ?",
        (now() - ONLINE_MS, OFFLINE, message["sender_key"]),
    )
    audience = rows.audience(message)
    return {
        agent["key"]
        for agent in agents
        if Recipient(agent["id"], session=agent["session"]).receives(message["recipient"], audience)
        or addresses.key(agent["role"] or "") == message["recipient_key"]
    }


def _completion_by_all(
    db: Connection, message: Row, receipts: list[Row], excused: tuple[str, ...]
) -> Row | None:
    """The last receipt to complete shared mail, if every reader concerned has completed it.

    Concerned are those it is for who are online or have a receipt, apart from the `excused` keys.
    """
    if not any(receipt["completed_at"] for receipt in receipts):
        return None
    to = message["recipient"]
    online = online_readers(db, message).difference(excused)
    receipts = [receipt for receipt in receipts if receipt["reader_key"] not in excused]
    concerned = {
        receipt["reader_key"]: receipt
        for receipt in receipts
        if receipt["reader_key"] in online
        or Recipient(receipt["reader"]).receives(to)
        or to.startswith(addresses.SESSION)
        or (receipt["completed_at"] and message["recipient_key"] == "leader")
    }
    if not concerned or online - concerned.keys():
        return None
    if not all(receipt["completed_at"] for receipt in concerned.values()):
        return None
    return max(concerned.values(), key=lambda receipt: receipt["completed_at"])
