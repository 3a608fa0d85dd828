"""Deleting and purging. Both only hide a message, and `restore` undoes either."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailbox_vault.mail.addresses import key
from mailbox_vault.mail.drafts import accept_address
from mailbox_vault.mail.store import events, inbox, receipts, rows, schema
from mailbox_vault.mail.store.database import Database, ago, now

if TYPE_CHECKING:
    from sqlite3 import Connection

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS
_COMPLETED_STALE_MS = DAY_MS
_INCOMPLETE_STALE_MS = 7 * DAY_MS
_STATUS_REPORT_TTL_MS = 30 * MINUTE_MS


def delete(db: Connection, seq: int, actor: str) -> None:
    """Hide a message, and count it as read by `actor`."""
    if not rows.header(db, seq)["hidden"]:
        db.execute(
            "INSERT INTO receipts (seq, reader_key, reader, read_at) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (seq, reader_key) "
            "DO UPDATE SET read_at = coalesce(read_at, excluded.read_at)",
            (seq, key(actor), actor, now()),
        )
        _hide(db, "deleted", actor, "seq = ?", seq)
        receipts.withdraw_reminders(db, seq, actor)


def restore(db: Connection, seq: int, actor: str) -> None:
    """Bring back a deleted, purged or expired message."""
    changed = db.execute(
        "UPDATE messages SET hidden = NULL, hidden_at = NULL, hidden_by = NULL, "
        "expires_at = CASE WHEN expires_at > :now THEN expires_at END "
        "WHERE seq = :seq AND (hidden IS NOT NULL OR expires_at <= :now)",
        {"seq": seq, "now": now()},
    )
    if changed.rowcount:
        receipts.update_stage(db, seq)
        inbox.rewind_read_cursors(db, seq)
        events.record(db, seq, actor, "restored")


class Retention:
    """Hiding mail in bulk. Results are named as the coordination protocol names them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def clear(self, actor: str) -> int:
        """Purge all mail, and say how much there was."""
        with self._database.write() as db:
            return _purge(db, actor, "TRUE")

    def purge_stale(
        self,
        actor: str,
        completed_ms: float = _COMPLETED_STALE_MS,
        incomplete_ms: float | None = _INCOMPLETE_STALE_MS,
    ) -> dict[str, int]:
        """Purge mail finished `completed_ms` ago, and unfinished mail sent `incomplete_ms` ago.

        With None for the latter, unfinished mail stays.
        """
        with self._database.write() as db:
            completed, incomplete = _purge_stale(db, actor, completed_ms, incomplete_ms)
            return {
                "completedPurged": completed,
                "incompletePurged": incomplete,
                "totalPurged": completed + incomplete,
                "remaining": _remaining(db),
            }

    def compact(
        self, actor: str, read_ms: float = 10 * MINUTE_MS, default_ttl_ms: float = DAY_MS
    ) -> dict[str, int]:
        """Purge expired mail, mail that everyone online has read, and stale mail."""
        is_expired = (
            "CASE WHEN expires_at THEN expires_at <= ? WHEN type = 'status' THEN sent_at <= ? "
            "ELSE sent_at <= ? END"
        )
        with self._database.write() as db:
            cutoffs = now(), ago(_STATUS_REPORT_TTL_MS), ago(default_ttl_ms)
            expired = _purge(db, actor, is_expired, *cutoffs)
            read = 0
            for seq in _read_by_all(db, read_ms):
                read += _purge(db, actor, "seq = ?", seq)
            stale = sum(_purge_stale(db, actor, _COMPLETED_STALE_MS, _INCOMPLETE_STALE_MS))
            return {
                "readByAllRemoved": read,
                "expiredRemoved": expired,
                "stalePurged": stale,
                "totalRemoved": read + expired + stale,
                "remaining": _remaining(db),
            }


def _purge_stale(
    db: Connection, actor: str, completed_ms: float, incomplete_ms: float | None
) -> tuple[int, int]:
    """Purge stale mail, and count the finished and the unfinished messages among it."""
    finished = "coalesce(completed_at, CASE flag WHEN 'superseded' THEN sent_at END) <= ?"
    completed = _purge(db, actor, finished, ago(completed_ms))
    if incomplete_ms is None:
        return completed, 0
    unfinished = "completed_at IS NULL AND sent_at <= ?"
    return completed, _purge(db, actor, unfinished, ago(incomplete_ms))


def _read_by_all(db: Connection, age_ms: float) -> list[int]:
    """Incomplete mail that all of its online readers have read, the last one that long ago."""
    candidates = db.execute(
        "SELECT * FROM messages m WHERE hidden IS NULL AND completed_at IS NULL "
        "AND (SELECT max(read_at) FROM receipts r WHERE r.seq = m.seq) <= ?",
        (ago(age_ms),),
    ).fetchall()
    found = []
    for message in candidates:
        query = "SELECT reader_key FROM receipts WHERE seq = ? AND read_at"
        readers = {reader for (reader,) in db.execute(query, (message["seq"],))}
        online = receipts.online_readers(db, message)
        if online and online <= readers:
            found.append(message["seq"])
    return found


def _purge(db: Connection, actor: str, where: str, *values: object) -> int:
    return _hide(db, "purged", actor, where, *values)


def _hide(db: Connection, how: str, actor: str, where: str, *values: object) -> int:
    """Mark the matching messages as `deleted` or `purged`, and count them."""
    actor = accept_address(actor, "the caller")
    where = f"hidden IS NOT 'purged' AND ({where})"
    db.execute(
        f"INSERT INTO events (at, seq, actor, action) SELECT ?, seq, ?, ? FROM messages "
        f"WHERE {where}",
        (now(), actor, how, *values),
    )
    return db.execute(
        f"UPDATE messages SET hidden = ?, hidden_at = ?, hidden_by = ?, stage = ? WHERE {where}",
        (how, now(), actor, schema.WITHDRAWN, *values),
    ).rowcount


def _remaining(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM messages WHERE hidden IS NULL").fetchone()[0])
