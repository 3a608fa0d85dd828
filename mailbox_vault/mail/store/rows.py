"""Storing a message in its tables, finding it by its id, and loading it again."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from mailbox_vault.core.errors import InvalidError, NotFoundError
from mailbox_vault.core.text import clip, one_line
from mailbox_vault.mail import addresses
from mailbox_vault.mail.drafts import Draft
from mailbox_vault.mail.message import (
    LAST_MS,
    Attachment,
    Message,
    Receipt,
    from_ms,
    short_id,
    without_unset,
)
from mailbox_vault.mail.store import attachments, events, inbox
from mailbox_vault.mail.store.database import now
from mailbox_vault.mail.store.folder import ATTACHMENTS
from mailbox_vault.mail.store.presence import is_for_ended_run, learn_name

if TYPE_CHECKING:
    from sqlite3 import Connection, Row

STATUS = (
    "CASE WHEN flag = 'superseded' THEN flag WHEN m.completed_at THEN 'done' "
    "ELSE coalesce(flag, 'open') END"
)
"""SQL for the status of a row of `messages m`."""
_SHORTEST_PREFIX = 4
_MAX_CANDIDATES_SHOWN = 4


def find(db: Connection, message_id: str) -> int | None:
    """The message that has exactly this id, of any kind."""
    for column in ("id", "mail_id", "foreign_id"):
        query = f"SELECT seq FROM messages WHERE {column} = ?"
        row = db.execute(query, (one_line(message_id),)).fetchone()
        if row:
            return int(row["seq"])
    return None


def resolve(db: Connection, message_id: str) -> int:
    """The message that an id or a unique prefix of one names."""
    wanted = one_line(message_id).strip("[]")
    seq = find(db, wanted)
    if seq:
        return seq
    found = _find_by_prefix(db, wanted)
    if len(found) > 1:
        candidates = list(found.values())[:_MAX_CANDIDATES_SHOWN]
        shown = ", ".join(uuid[:13] for uuid in candidates)  # its first two groups
        raise InvalidError(f"'{wanted}' fits several messages, such as {shown}. Give more of it.")
    if not found:
        raise NotFoundError(
            f"no message has the id '{clip(wanted, 60)}'. Give at least {_SHORTEST_PREFIX} "
            "characters of an id that `mailbox mail list` shows."
        )
    return next(iter(found))


def _find_by_prefix(db: Connection, prefix: str) -> dict[int, str]:
    """A few of the messages with an id that starts so: each one's UUID by its number."""
    found: dict[int, str] = {}
    if len(prefix) < _SHORTEST_PREFIX:
        return found
    for column, start in (("id", prefix.lower()), ("mail_id", prefix), ("foreign_id", prefix)):
        query = f"SELECT seq, id FROM messages WHERE {column} >= ? AND {column} < ? LIMIT ?"
        found.update(db.execute(query, (start, start + "\U0010ffff", _MAX_CANDIDATES_SHOWN)))
    return found


def insert(
    db: Connection,
    draft: Draft,
    copies: Sequence[attachments.Copy],
    *,
    message_id: str | None = None,
    mail_id: str | None = None,
    foreign_id: str | None = None,
    sent_at: int | None = None,
) -> int:
    """Store an accepted draft, and give its number. Imported mail brings its own ids and time."""
    sent_at = sent_at or now()
    message_id = message_id or _new_id(db)
    while not mail_id or find(db, mail_id):
        mail_id = f"{from_ms(sent_at):%Y%m%d-%H%M}-{os.urandom(3).hex()}"
    reply_to = draft.reply_to
    parent = reply_to and find(db, reply_to)
    if parent:
        reply_to = header(db, parent)["id"]
    columns = {
        "id": message_id,
        "mail_id": mail_id,
        "foreign_id": foreign_id,
        "sender": draft.sender,
        "sender_key": addresses.key(draft.sender),
        "sender_session": draft.sender_session,
        "recipient": draft.to,
        "recipient_key": addresses.key(draft.to),
        "type": draft.type,
        "priority": draft.priority,
        "leaders_only": draft.audience == "leaders",
        "subject": draft.subject,
        "labels": json.dumps(draft.labels),
        "reply_to": reply_to,
        "sent_at": sent_at,
        "expires_at": draft.ttl_ms and min(sent_at + draft.ttl_ms, LAST_MS),
    }
    seq = db.execute(
        f"INSERT INTO messages ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", columns
    ).lastrowid
    assert seq
    details = {
        "topic": draft.topic,
        "ref": draft.ref,
        "taskContext": draft.task_context,
        "refs": draft.refs or None,
        "attachments": copies or None,
    }
    db.execute(
        "INSERT INTO contents VALUES (?, ?, ?)",
        (seq, json.dumps(without_unset(details)), draft.body),
    )
    learn_name(db, draft.sender)
    learn_name(db, draft.to)
    events.record(db, seq, draft.sender, "sent")
    return seq


def header(db: Connection, seq: int) -> Row:
    """A message's row with its `status` and whether it is `waiting`, without the body."""
    columns = f"*, {STATUS} AS status, {inbox.IS_WAITING} AS waiting"
    query = f"SELECT {columns} FROM messages m WHERE seq = ?"
    row: Row = db.execute(query, (now(), seq)).fetchone()
    return row


def audience(row: Row) -> str:
    return "leaders" if row["leaders_only"] else "all"


def load(db: Connection, seq: int, folder: str) -> Message:
    """The whole message. `folder` is the one that holds the database and its attachments."""
    row = header(db, seq)
    stored, body = db.execute("SELECT details, body FROM contents WHERE seq = ?", (seq,)).fetchone()
    details = json.loads(stored)
    refs = details.pop("refs", {})
    copies = details.pop("attachments", ())
    parent = row["reply_to"] and find(db, row["reply_to"])
    if parent:
        details["parent_mail_id"] = header(db, parent)["mail_id"]
    receipts = db.execute(
        "SELECT reader, read_at, completed_at, completed_by, outcome FROM receipts WHERE seq = ? "
        "ORDER BY coalesce(read_at, completed_at), reader_key",
        (seq,),
    )
    return Message(
        id=row["id"],
        mail_id=row["mail_id"],
        sender=row["sender"],
        to=row["recipient"],
        type=row["type"],
        subject=row["subject"],
        body=body,
        time=from_ms(row["sent_at"]),
        priority=row["priority"],
        audience=audience(row),
        status=row["status"],
        labels=tuple(json.loads(row["labels"])),
        refs=refs,
        attachments=tuple(_attachment(folder, copy) for copy in copies),
        receipts=tuple(
            Receipt(reader, _time(read), _time(completed), by, outcome)
            for reader, read, completed, by, outcome in receipts
        ),
        reply_to=row["reply_to"],
        expires_at=_time(row["expires_at"]),
        completed_at=_time(row["completed_at"]),
        completed_by=row["completed_by"],
        deleted_at=_time(row["hidden_at"]),
        deleted_by=row["hidden_by"],
        sender_session=row["sender_session"],
        details=details,
        waiting=bool(row["waiting"]),
        run_ended=is_for_ended_run(db, seq),
    )


def _attachment(folder: str, copy: attachments.Copy) -> Attachment:
    from pathlib import Path  # slow to import, and most mail has no attachments

    return Attachment(copy["name"], copy["size"], Path(folder, ATTACHMENTS, copy["file"]))


def _time(milliseconds: int | None) -> datetime | None:
    return None if milliseconds is None else from_ms(milliseconds)


def new_uuid() -> str:
    """A random UUID of version 4. Importing `uuid` takes longer than storing a message."""
    digits = os.urandom(16).hex()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"


def _new_id(db: Connection) -> str:
    """A UUID whose short form, which is all that we print, is no number and names no other mail."""
    clash = "SELECT 1 FROM messages WHERE id > ? AND id < ?"
    while True:
        uuid = new_uuid()
        short = short_id(uuid)
        # A dash follows the short form, and a dot is the next character after a dash.
        if not short.isdigit() and not db.execute(clash, (short, short + ".")).fetchone():
            return uuid
