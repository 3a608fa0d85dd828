"""What mail holds of text that is being forgotten: agents' tasks, and messages."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import closing

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.mail.message import short_id
from mailbox_vault.mail.store import safety, schema
from mailbox_vault.mail.store.connection import connect
from mailbox_vault.mail.store.database import Database

_TIMEOUT = 10


def forget_tasks(location: Location, is_forgotten: Callable[[str], bool]) -> None:
    """Clear these tasks of agents, and leave no byte of any cleared task in mail's files.

    Raises `MailboxError` if the database or one of its copies cannot be changed.
    """
    with closing(Database(location, _TIMEOUT)) as database:
        if database.exists():
            with database.write(copy=False) as db:
                rows = db.execute("SELECT key, task FROM agents WHERE task IS NOT NULL").fetchall()
                for key, task in rows:
                    if is_forgotten(task):
                        db.execute("UPDATE agents SET task = NULL WHERE key = ?", (key,))
            database.vacuum()
    failures = []
    for path in safety.every_copy(location):
        try:
            _clear_tasks_in_copy(path)
        except (sqlite3.Error, MailboxError) as error:
            failures.append(f"{path} ({error})")
    if failures:
        raise MailboxError(
            f"cannot clear agents' tasks from a copy of the mail: {', '.join(failures)}. "
            "Try again, or delete that copy if you do not need it."
        )


def messages_holding(location: Location, holds: Callable[[str], bool]) -> list[str]:
    """The short ids of the messages, hidden ones too, whose subject and body `holds` is true of."""
    query = "SELECT id, subject, body FROM messages JOIN contents USING (seq) ORDER BY seq"
    with closing(Database(location, _TIMEOUT)) as database, database.read() as db:
        rows = db.execute(query).fetchall()  # at once, since writers wait for a reader
    return [short_id(id) for id, subject, body in rows if holds(f"{subject}\n{body}")]


def _clear_tasks_in_copy(path: str) -> None:
    """Clear all of them, because a copy may be from before an agent left."""
    with closing(connect(path, timeout=_TIMEOUT)) as db:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > schema.VERSION:
            raise MailboxError("a newer mailbox-vault wrote it")
        if version:  # or else it has no tables yet
            db.execute("UPDATE agents SET task = NULL")
            db.execute("VACUUM")
