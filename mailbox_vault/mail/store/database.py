"""Transactions on the mail database. Hooks import this: keep it light.

It uses SQLite's rollback journal, not WAL: readers then create no files, and it works on a
read-only vault and on a folder that a container shares with its host.
"""

from __future__ import annotations

import os
import time
from _thread import allocate_lock
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mailbox_vault.core import system
from mailbox_vault.core.errors import MailboxError, NewerFormatError
from mailbox_vault.core.location import Location
from mailbox_vault.mail.store import folder, safety, schema
from mailbox_vault.mail.store.connection import (
    BUSY_CODES,
    DAMAGED_CODES,
    connect,
    result_code,
    share_write_access,
)

if TYPE_CHECKING:
    from sqlite3 import Connection

NO_LIMIT = -1
MAX_LIMIT = 1 << 62
"""What a larger `LIMIT` is cut to, so that it fits SQLite's integers."""

_SETTINGS = (
    "synchronous = EXTRA",
    "fullfsync = ON",
    "cache_spill = OFF",  # the file changes only in a commit, so readers are not kept out before
)


def now() -> int:
    """The time as the tables hold it: milliseconds since 1970."""
    return time.time_ns() // 1_000_000


def ago(milliseconds: float) -> int:
    """The time that long before now, but not before 1970."""
    return now() - int(min(milliseconds, now()))


def placeholders(values: Sized) -> str:
    """`?, ?, ?` for three values."""
    return ", ".join(["?"] * len(values))


class Database:
    """One connection, which threads take turns at.

    `timeout` is how many seconds to wait for other processes.
    """

    def __init__(self, location: Location, timeout: float = 60) -> None:
        self.location = location
        self._timeout = timeout
        self._path = folder.vault_database(location)
        self._connection: Connection | None = None
        self._opened_file: object = None
        self._is_protected = False
        self._connection_lock = allocate_lock()
        # Writers queue here first, so that a reader waits for one of them at most.
        self._writer_lock = allocate_lock()

    def exists(self) -> bool:
        return folder.find_database(self.location) is not None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Give one consistent view. Where there is no database, it is of an empty one."""
        with self._use_connection():
            yield self._begin_reading()

    @contextmanager
    def write(self, *, copy: bool = True) -> Iterator[Connection]:
        """Make changes that are on disk when the block ends, or else not made. Never nest it.

        `copy=False` is for a change that the spare copy can do without.
        """
        with self._writer_lock, self._use_connection():
            db = self._begin_writing()
            yield db
            self._commit(db)
            if copy:
                self._update_copy(db)

    def vacuum(self) -> None:
        """Write the file anew, so that nothing that was deleted lingers in its unused space."""
        with self._writer_lock, self._use_connection():
            db = self._connect(folder.vault_database(self.location), create=False)
            self._execute_when_free(db, "VACUUM")

    def verify(self) -> None:
        """Raise the error that somebody using mail would meet sooner or later."""
        with self.read() as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise MailboxError(f"the mail database is damaged: {verdict}")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._opened_file = None

    def __del__(self) -> None:
        self.close()

    @contextmanager
    def _use_connection(self) -> Iterator[None]:
        """Keep other threads out, undo what is left uncommitted, and explain SQLite's errors."""
        with self._connection_lock:
            try:
                yield
            except Exception as error:
                if result_code(error):
                    raise self._explain(error) from error
                raise
            finally:
                if self._connection:
                    self._connection.rollback()
                if not system.CAN_DELETE_OPEN_FILES:
                    self.close()

    def _begin_reading(self) -> Connection:
        path = folder.find_database(self.location)
        if path:
            db = self._connect(path, create=False)
            self._execute_when_free(db, "BEGIN")
            version = self._check_version(db)
            if version == schema.VERSION:
                return db
            if version:
                schema.upgrade(db, version)
                return db
        # There is no file, or its first writer has yet to commit the tables.
        self.close()
        self._connection = connect(None)
        schema.upgrade(self._connection, 0)
        return self._connection

    def _begin_writing(self) -> Connection:
        safety.prepare_folder(self.location)
        db = self._connect(folder.vault_database(self.location), create=True)
        self._execute_when_free(db, "BEGIN IMMEDIATE")
        schema.upgrade(db, self._check_version(db))
        return db

    def _connect(self, path: str, *, create: bool) -> Connection:
        """Give the connection, opened again if the file was replaced or this process was forked."""
        self._path = path
        if self._connection and self._opened_file and self._opened_file == _file_identity(path):
            return self._connection
        self.close()
        self._connection = connect(path, create=create)
        self._opened_file = _file_identity(path)
        self._is_protected = False
        for setting in _SETTINGS:
            self._execute_when_free(self._connection, f"PRAGMA {setting}")
        return self._connection

    def _check_version(self, db: Connection) -> int:
        """Give the version of the tables, or refuse one that is newer than this release."""
        version = self._execute_when_free(db, "PRAGMA user_version")
        if version > schema.VERSION:
            raise NewerFormatError(
                f"{self._path} was written by a newer mailbox-vault (mail format {version}; "
                f"this one reads {schema.VERSION}). It was left untouched: upgrade to use it."
            )
        return version

    def _commit(self, db: Connection) -> None:
        if not self._is_protected and safety.holds_mail(db):
            share_write_access(self._path)
            self._is_protected = safety.protect_from_git_clean(self.location)
        self._execute_when_free(db, "COMMIT")

    def _update_copy(self, db: Connection) -> None:
        try:
            if safety.is_copy_due(self.location):
                db.execute("BEGIN")
                self._execute_when_free(db, "PRAGMA user_version")  # takes the read lock
                safety.update_copy(db, self.location)
        except (OSError, db.Error):
            pass  # the change is stored, and the next one tries again

    def _execute_when_free(self, db: Connection, statement: str) -> int:
        """Run a statement, retrying while another process holds the file. Gives its number or 0.

        SQLite's own wait backs off to 100 ms, which lets a busy writer starve everyone else.
        """
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                row = db.execute(statement).fetchone()
            except db.OperationalError as error:
                if result_code(error) not in BUSY_CODES or time.monotonic() > deadline:
                    raise
                time.sleep(0.001 + os.urandom(1)[0] / 100_000)  # 1 to 3.5 ms, at random
            else:
                return int(row[0]) if row else 0

    def _explain(self, error: Exception) -> MailboxError:
        if result_code(error) in BUSY_CODES:
            advice = f"Another process has held it for over {self._timeout:g} s; try again."
        elif result_code(error) in DAMAGED_CODES:
            advice = "If it is damaged, move it aside to start a new one; memory is not affected."
        else:
            advice = "Nothing was changed; free some space or allow access there, then try again."
        return MailboxError(f"cannot use {self._path}: {error}. {advice}")


def _file_identity(path: str) -> object:
    """A value that differs once the file is replaced or the process is forked. None if missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return path, status.st_dev, status.st_ino, os.getpid()
