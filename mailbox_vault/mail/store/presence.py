"""Noting when an agent starts and stops work. Hooks import this: keep it light.

A run is the time between the two. Two cursors mark the last message before an agent's latest run
began, and the last before it ended.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from mailbox_vault.core.text import clip, one_line
from mailbox_vault.mail import addresses
from mailbox_vault.mail.store import inbox
from mailbox_vault.mail.store.database import Database, now, placeholders

if TYPE_CHECKING:
    from sqlite3 import Connection

ONLINE_MS = 60_000
"""How long an agent counts as online after it was last seen."""
OFFLINE = "offline"
RUN_ENDED = "run-ended"
"""The audit trail's word for mail that outlived the run that it was meant for."""
_RUN_BEGAN = "run-began"
_FRESH_MS = 20_000
_MAX_SILENCE_IN_RUN_MS = 3_600_000
_MAX_TASK_SCANNED = 20_000
_MAX_TASK_LENGTH = 200


def learn_name(db: Connection, name: str) -> None:
    """Add an agent to the known names. The first spelling stays."""
    if not addresses.is_group(name):
        db.execute("INSERT OR IGNORE INTO names VALUES (?, ?)", (addresses.key(name), name))


def touch(
    database: Database, agent: str, task: str | None = None, session: str | None = None
) -> None:
    """Record the agent as running now, unless a recent record says as much."""
    if task:
        task = task_line(task)
    if session:
        session = one_line(session)
    if database.exists():
        with database.read() as db:
            if _has_fresh_record(db, agent, task, session):
                return
    with database.write(copy=False) as db:
        note_running(db, agent, task, session)


def note_running(db: Connection, agent: str, task: str | None, session: str | None) -> None:
    """Do what `touch` does, in the caller's transaction. `task` is from `task_line`."""
    reader = addresses.Recipient(agent)
    learn_name(db, agent)
    if not _is_in_run(db, reader):
        inbox.move_cursor(db, reader, _RUN_BEGAN, inbox.last_seq(db))
    db.execute(
        "INSERT INTO agents (key, id, name, session, status, task, source, seen_at) "
        "VALUES (:key, :agent, :agent, :session, 'running', :task, 'cli', :now) "
        "ON CONFLICT (key) DO UPDATE SET seen_at = :now, task = coalesce(:task, task), "
        "session = coalesce(:session, session), "
        "status = CASE status WHEN 'offline' THEN 'running' ELSE status END",
        {"key": reader.key, "agent": agent, "session": session, "task": task, "now": now()},
    )


def leave(database: Database, agent: str) -> None:
    """Record that the agent has stopped, and mark the mail of its run that still waits."""
    if not database.exists():
        return
    reader = addresses.Recipient(agent)
    with database.write() as db:
        if note_stopped(db, reader):
            since = inbox.cursor(db, reader, _RUN_BEGAN)
            if addresses.base(agent) != reader.key:
                since = 0  # a session may have got its address only because mail waited there
            left_waiting = (
                f"recipient_key IN ({placeholders(reader.own)}) AND seq > ? AND {inbox.IS_WAITING}"
            )
            _note_run_ended(db, left_waiting, *reader.own, since, now())
            inbox.move_cursor(db, reader, RUN_ENDED, inbox.last_seq(db))


def note_stopped(db: Connection, agent: addresses.Recipient) -> bool:
    """Record the agent as offline, and say whether it was not before."""
    stopped = db.execute(
        "UPDATE agents SET status = :off, task = NULL, tool = NULL "
        "WHERE key = :key AND status != :off",
        {"off": OFFLINE, "key": agent.key},
    )
    return stopped.rowcount > 0


def is_for_ended_run(db: Connection, seq: int) -> bool:
    query = "SELECT 1 FROM events WHERE seq = ? AND action = ?"
    return bool(db.execute(query, (seq, RUN_ENDED)).fetchone())


def note_if_run_ended(db: Connection, seq: int, to: str, parent: int | None) -> None:
    """Mark new mail that answers a run which has ended, or is for an instance that has stopped."""
    reader = addresses.Recipient(to)
    is_instance = addresses.base(to) != reader.key
    answers_ended_run = parent and _was_sent_in_ended_run(db, parent, reader)
    if answers_ended_run or (is_instance and _has_stopped(db, reader)):
        _note_run_ended(db, "seq = ?", seq)


def _was_sent_in_ended_run(db: Connection, seq: int, sender: addresses.Recipient) -> bool:
    query = "SELECT 1 FROM messages WHERE seq = ? AND sender_key = ? AND seq <= ?"
    last_of_run = inbox.cursor(db, sender, RUN_ENDED)
    return bool(db.execute(query, (seq, sender.key, last_of_run)).fetchone())


def _has_stopped(db: Connection, agent: addresses.Recipient) -> bool:
    query = "SELECT 1 FROM agents WHERE key = ? AND status = ?"
    return bool(db.execute(query, (agent.key, OFFLINE)).fetchone())


def _is_in_run(db: Connection, agent: addresses.Recipient) -> bool:
    query = "SELECT 1 FROM agents WHERE key = ? AND status != ? AND seen_at > ?"
    return bool(db.execute(query, (agent.key, OFFLINE, now() - _MAX_SILENCE_IN_RUN_MS)).fetchone())


def _note_run_ended(db: Connection, where: str, *values: object) -> None:
    db.execute(
        "INSERT INTO events (at, seq, actor, action) SELECT ?, seq, recipient, ? FROM messages m "
        f"WHERE {where} AND NOT EXISTS (SELECT 1 FROM events e WHERE e.seq = m.seq AND action = ?)",
        (now(), RUN_ENDED, *values, RUN_ENDED),
    )


def _has_fresh_record(db: Connection, agent: str, task: str | None, session: str | None) -> bool:
    row = db.execute("SELECT * FROM agents WHERE key = ?", (addresses.key(agent),)).fetchone()
    return bool(
        row
        and 0 <= now() - row["seen_at"] < _FRESH_MS
        and row["status"] != OFFLINE
        and task in (None, row["task"])
        and session in (None, row["session"])
    )


def task_line(task: str) -> str:
    """The task as one short line, with secrets masked."""
    from mailbox_vault.core.secrets import guard  # heavy, and most calls bring no task

    masked = guard(task[:_MAX_TASK_SCANNED], "the task", redact=True)
    return clip(one_line(masked), _MAX_TASK_LENGTH)
