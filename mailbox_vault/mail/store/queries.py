"""Finding messages by their fields, and by the thread they are in."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from mailbox_vault.core.frozen import frozen
from mailbox_vault.core.text import well_formed
from mailbox_vault.mail.addresses import Recipient, key
from mailbox_vault.mail.drafts import check_choice
from mailbox_vault.mail.message import PRIORITIES, STATUSES, to_ms
from mailbox_vault.mail.store import rows
from mailbox_vault.mail.store.database import MAX_LIMIT, NO_LIMIT, now, placeholders
from mailbox_vault.mail.store.inbox import IS_WAITING, Condition

if TYPE_CHECKING:
    from sqlite3 import Connection

_RECEIPT = "SELECT 1 FROM receipts r WHERE r.seq = m.seq AND reader_key = ?"


@frozen()
class Query:
    """Filters, all of which must hold. Deleted, purged and expired mail is left out by default."""

    to: Sequence[str] | None = None
    """Any of these addresses. Name `*` too for mail to everyone."""
    sender: str | None = None
    not_from: str | None = None
    involving: Recipient | None = None
    """Sent by this reader, or to one of their addresses."""
    visible_to: Recipient | None = None
    """Leaves out leaders-only mail unless this reader is a leader."""
    unread_by: str | None = None
    incomplete_for: str | None = None
    incomplete: bool = False
    """Not complete overall."""
    waiting: bool = False
    type: str | None = None
    min_priority: str | None = None
    statuses: Sequence[str] = ()
    labels: Sequence[str] = ()
    """Any one of them."""
    since: datetime | None = None
    """At or after this time."""
    after: datetime | None = None
    before: datetime | None = None
    sender_session: str | None = None
    reply_to: str | None = None
    include_deleted: bool = False
    only_hidden: bool = False
    """Only deleted, purged and expired mail."""


def select(db: Connection, query: Query, limit: int | None, offset: int = 0) -> list[int]:
    """The messages that pass the filters, newest first."""
    where, values = _where(query)
    limit = NO_LIMIT if limit is None else min(limit, MAX_LIMIT)
    found = db.execute(
        f"SELECT seq FROM messages m WHERE {where} ORDER BY sent_at DESC, seq DESC LIMIT ?, ?",
        (*values, offset, limit),
    )
    return [seq for (seq,) in found]


def among(db: Connection, query: Query, seqs: list[int]) -> list[int]:
    """Those of the messages that pass the filters, the last stored first."""
    where, values = _where(query)
    found = db.execute(
        f"SELECT seq FROM messages m NOT INDEXED WHERE seq IN ({placeholders(seqs)}) AND {where} "
        "ORDER BY seq DESC",
        (*seqs, *values),
    )
    return [seq for (seq,) in found]


def count(db: Connection, query: Query) -> int:
    where, values = _where(query)
    return int(db.execute(f"SELECT count(*) FROM messages m WHERE {where}", values).fetchone()[0])


def thread_root(db: Connection, seq: int) -> int:
    """The message that starts this one's thread."""
    seen = set()  # imported replies can form a loop
    while True:
        seen.add(seq)
        parent_id = rows.header(db, seq)["reply_to"]
        parent = parent_id and rows.find(db, parent_id)
        if not parent or parent in seen:
            return seq
        seq = parent


def descendants(db: Connection, seq: int) -> dict[int, int]:
    """The message and the replies below it with their depths: breadth first, oldest first."""
    depths = {seq: 0}
    queue = deque([seq])
    while queue:
        parent = queue.popleft()
        ids = rows.header(db, parent)
        replies = db.execute(
            "SELECT seq FROM messages WHERE reply_to IN (?, ?, ?) ORDER BY sent_at, seq",
            (ids["id"], ids["mail_id"], ids["foreign_id"]),
        )
        for (reply,) in replies:
            if reply not in depths:
                depths[reply] = depths[parent] + 1
                queue.append(reply)
    return depths


def _where(query: Query) -> Condition:
    """All of the query's conditions as one."""
    clauses = []
    values: list[object] = []
    for clause, clause_values in _conditions(query):
        clauses.append(f"({clause})")
        for value in clause_values:
            values.append(well_formed(value) if isinstance(value, str) else value)
    return " AND ".join(clauses), tuple(values)


def _conditions(query: Query) -> Iterator[Condition]:
    hidden = "hidden = 'purged'" if query.include_deleted else "hidden IS NOT NULL"
    yield f"coalesce({hidden} OR expires_at <= ?, 0) = ?", (now(), query.only_hidden)
    if query.to is not None:
        yield _one_of("recipient_key", [key(address) for address in query.to])
    if query.involving:
        reader = query.involving
        received = f"recipient_key IN ({placeholders(reader.addresses)}) AND leaders_only <= ?"
        yield f"sender_key = ? OR {received}", (reader.key, *reader.addresses, reader.is_leader)
    if query.visible_to and not query.visible_to.is_leader:
        yield "NOT leaders_only", ()
    if query.incomplete:
        yield "completed_at IS NULL", ()
    if query.waiting:
        yield IS_WAITING, (now(),)
    if query.min_priority is not None:
        check_choice(query.min_priority, PRIORITIES, "priority")
        yield _one_of("priority", PRIORITIES[PRIORITIES.index(query.min_priority) :])
    if query.statuses:
        for status in query.statuses:
            check_choice(status, STATUSES, "status")
        yield _one_of(rows.STATUS, list(set(query.statuses)))
    if query.labels:
        is_wanted, labels = _one_of("value", query.labels)
        yield f"EXISTS (SELECT 1 FROM json_each(labels) WHERE {is_wanted})", labels
    for clause, address in (
        ("sender_key = ?", query.sender),
        ("sender_key != ?", query.not_from),
        (f"NOT EXISTS ({_RECEIPT} AND r.read_at)", query.unread_by),
        (f"NOT EXISTS ({_RECEIPT} AND r.completed_at)", query.incomplete_for),
    ):
        if address is not None:
            yield clause, (key(address),)
    for clause, time in (
        ("sent_at >= ?", query.since),
        ("sent_at > ?", query.after),
        ("sent_at < ?", query.before),
    ):
        if time:
            yield clause, (to_ms(time),)
    for clause, value in (
        ("type = ?", query.type),
        ("sender_session = ?", query.sender_session),
        ("reply_to = ?", query.reply_to),
    ):
        if value is not None:
            yield clause, (value,)


def _one_of(expression: str, values: Sequence[str]) -> Condition:
    return f"{expression} IN ({placeholders(values)})", tuple(values)
