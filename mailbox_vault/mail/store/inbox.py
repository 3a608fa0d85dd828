"""What waits for a reader, found without reading their history. Hooks import this: keep it light.

Direct mail carries its addressee's `stage`. Shared mail has a receipt for each reader, and a cursor
says how far each reader has dealt with all of it. Messages are given as their numbers (`seq`).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mailbox_vault.mail.addresses import Recipient
from mailbox_vault.mail.store.database import MAX_LIMIT, now, placeholders
from mailbox_vault.mail.store.schema import (
    COMPLETED,
    INSTANCE_RECEIPTS,
    IS_ANSWER,
    IS_REQUEST,
    READ,
    UNREAD,
    WITHDRAWN,
)

if TYPE_CHECKING:
    from sqlite3 import Connection

Condition = tuple[str, tuple[object, ...]]
"""SQL for a WHERE clause, and the values of its placeholders."""

IS_WAITING = f"""(stage < {COMPLETED} AND m.completed_at IS NULL
    AND (expires_at IS NULL OR expires_at > ?)
    AND ({IS_REQUEST} OR recipient_key != '*' AND recipient_key NOT GLOB '@session:*'
        AND labels != '["reminder"]'
        AND NOT ({IS_ANSWER}
            AND (stage = {READ} OR EXISTS ({INSTANCE_RECEIPTS} AND r.read_at)))))"""
"""The one rule for what waits. Its placeholder is for the current time.

A request waits until it is completed, and so does other mail to one agent, except that an answer
only has to be read: by `tester` or `tester@s1`. A reminder does not wait, as it only points to a
message that does.
"""
DIRECTIONS = ("steer", "ask", "assign")
"""The types of mail for which an agent that is about to stop is kept going."""
_INBOXES = "messages m INDEXED BY inboxes"


def count_unread(db: Connection, reader: Recipient, after: int = 0) -> int:
    return _count(db, _unread_conditions(db, reader, after))


def count_unacknowledged(db: Connection, reader: Recipient) -> int:
    """Count the direct mail that was read but not completed."""
    return _count(db, _direct_conditions(reader, READ, after=0))


def unread(
    db: Connection, reader: Recipient, limit: int, *, after: int = 0, newest: bool = False
) -> list[int]:
    """The oldest unread mail, or with `newest` the newest, in that order."""
    return _select(db, _unread_conditions(db, reader, after), limit, newest=newest)


def unread_directions(db: Connection, reader: Recipient, limit: int, *, after: int) -> list[int]:
    """The oldest unread mail that asks something of the reader now, and that nobody has done."""
    is_direction = f"type IN {DIRECTIONS} AND {IS_WAITING}"
    conditions = [
        (f"{where} AND {is_direction}", (*values, now()))
        for where, values in _unread_conditions(db, reader, after)
    ]
    return _select(db, conditions, limit)


def owed(db: Connection, reader: Recipient) -> list[int]:
    """Direct mail that was read and still waits, oldest first. That excludes answers."""
    found = db.execute(
        f"SELECT seq FROM messages WHERE recipient_key IN ({placeholders(reader.own)}) "
        f"AND stage = {READ} AND NOT {IS_ANSWER} AND leaders_only <= ? "
        "AND (expires_at IS NULL OR expires_at > ?)",
        (*reader.own, reader.is_leader, now()),
    )
    return sorted(seq for (seq,) in found)


def pending(db: Connection, reader: Recipient, limit: int) -> tuple[list[int], int]:
    """The oldest of the mail that is unread or owed, and how much there is."""
    read = owed(db, reader)
    oldest = sorted(unread(db, reader, limit) + read)[:limit]
    return oldest, count_unread(db, reader) + len(read)


def waiting(
    db: Connection, to: list[str] | None, viewer: Recipient, limit: int, offset: int
) -> list[int]:
    """What waits at these addresses (None: at any), with the most pressing first.

    That is requests to the viewer, then urgent mail, other requests, and the rest, each by age.
    """
    where, values = _waiting_condition(to)
    asks_viewer = (
        f"{IS_REQUEST} AND recipient_key IN ({placeholders(viewer.addresses)}) AND sender_key != ?"
    )
    found = db.execute(
        f"SELECT seq FROM {_INBOXES} WHERE {where} ORDER BY {asks_viewer} DESC, "
        f"priority = 'high' DESC, {IS_REQUEST} DESC, sent_at, seq LIMIT ?, ?",
        (*values, *viewer.addresses, viewer.key, offset, min(limit, MAX_LIMIT)),
    )
    return [seq for (seq,) in found]


def count_waiting(db: Connection, to: list[str] | None) -> tuple[int, int | None]:
    """How much mail waits at these addresses (None: at any), and the oldest of it."""
    where, values = _waiting_condition(to)
    # SQLite takes `seq` from the row that has the minimum.
    query = f"SELECT count(*), seq, min(sent_at) FROM {_INBOXES} WHERE {where}"
    count, oldest, _ = db.execute(query, values).fetchone()
    return count, oldest


def open_asks(db: Connection, reader: Recipient) -> list[int]:
    """Requests from or to the reader that still wait for an answer, oldest first."""
    sent = f"sender_key IN ({placeholders(reader.own)})"
    received = (
        f"recipient_key IN ({placeholders(reader.addresses)}) AND leaders_only <= ? AND NOT EXISTS "
        "(SELECT 1 FROM receipts r WHERE r.seq = m.seq AND reader_key = ? AND r.completed_at)"
    )
    found = db.execute(
        f"SELECT seq FROM messages m INDEXED BY open_asks WHERE {IS_REQUEST} "
        f"AND completed_at IS NULL AND stage < {WITHDRAWN} "
        f"AND (expires_at IS NULL OR expires_at > ?) AND ({sent} OR {received}) ORDER BY seq",
        (now(), *reader.own, *reader.addresses, reader.is_leader, reader.key),
    )
    return [seq for (seq,) in found]


def last_seq(db: Connection) -> int:
    return int(db.execute("SELECT max(seq) FROM messages").fetchone()[0] or 0)


def cursor(db: Connection, reader: Recipient, purpose: str) -> int:
    """The last message that was dealt with for that reader and purpose, or 0."""
    row = db.execute(
        "SELECT seq FROM cursors WHERE reader_key = ? AND purpose = ?", (reader.key, purpose)
    ).fetchone()
    return int(row["seq"]) if row else 0


def move_cursor(db: Connection, reader: Recipient, purpose: str, seq: int) -> None:
    db.execute("REPLACE INTO cursors VALUES (?, ?, ?)", (reader.key, purpose, seq))


def advance_read_cursors(db: Connection, reader: Recipient) -> None:
    """Move the reader's cursors to just before the oldest shared mail that they have not read."""
    for address in reader.shared:
        oldest = _select(db, [_shared_condition(db, reader, address, after=0)], limit=1)
        read_through = oldest[0] - 1 if oldest else last_seq(db)
        move_cursor(db, reader, _read_purpose(reader, address), read_through)


def start_from(db: Connection, instance: Recipient, agent: Recipient) -> None:
    """Have a new instance read shared mail from the oldest that its agent has not dealt with."""
    oldest = unread(db, agent, 1)
    read_through = oldest[0] - 1 if oldest else last_seq(db)
    for address in instance.shared:
        move_cursor(db, instance, _read_purpose(instance, address), read_through)


def rewind_read_cursors(db: Connection, seq: int) -> None:
    """Have every reader look again at a message that may be unread once more."""
    db.execute("UPDATE cursors SET seq = ? WHERE seq >= ? AND purpose LIKE 'read%'", (seq - 1, seq))


def _read_purpose(reader: Recipient, address: str) -> str:
    """The purpose of the cursor in a shared address. A leader sees more there, so has its own."""
    if reader.is_leader:
        return f"read-as-leader {address}"
    return f"read {address}"


def _waiting_condition(to: list[str] | None) -> Condition:
    if to is None:
        return IS_WAITING, (now(),)
    return f"recipient_key IN ({placeholders(to)}) AND {IS_WAITING}", (*to, now())


def _unread_conditions(db: Connection, reader: Recipient, after: int) -> list[Condition]:
    """One condition for each of the reader's addresses."""
    shared = [_shared_condition(db, reader, address, after) for address in reader.shared]
    return _direct_conditions(reader, UNREAD, after) + shared


def _direct_conditions(reader: Recipient, stage: int, after: int) -> list[Condition]:
    return [_visible_at(address, reader, f"stage = {stage}", after) for address in reader.own]


def _shared_condition(db: Connection, reader: Recipient, address: str, after: int) -> Condition:
    """Others' mail to a shared address that the reader has neither read nor completed."""
    after = max(after, cursor(db, reader, _read_purpose(reader, address)))
    where, values = _visible_at(address, reader, f"stage IN ({UNREAD}, {READ}, {COMPLETED})", after)
    where += (
        " AND sender_key != ? AND NOT EXISTS (SELECT 1 FROM receipts r WHERE r.seq = m.seq "
        "AND reader_key = ? AND (r.read_at OR r.completed_at))"
    )
    return where, (*values, reader.key, reader.key)


def _visible_at(address: str, reader: Recipient, stage_test: str, after: int) -> Condition:
    return (
        f"recipient_key = ? AND {stage_test} AND seq > ? AND leaders_only <= ? "
        "AND (expires_at IS NULL OR expires_at > ?)",
        (address, after, reader.is_leader, now()),
    )


def _count(db: Connection, conditions: Iterable[Condition]) -> int:
    return sum(
        db.execute(f"SELECT count(*) FROM {_INBOXES} WHERE {where}", values).fetchone()[0]
        for where, values in conditions
    )


def _select(
    db: Connection, conditions: Iterable[Condition], limit: int, *, newest: bool = False
) -> list[int]:
    """The oldest or newest messages that meet any of the conditions."""
    direction = "DESC" if newest else "ASC"
    found: list[int] = []
    for where, values in conditions:
        query = f"SELECT seq FROM {_INBOXES} WHERE {where} ORDER BY seq {direction} LIMIT ?"
        found += [seq for (seq,) in db.execute(query, (*values, limit))]
    return sorted(found, reverse=newest)[:limit]
