"""The SQLite index. It follows the files by itself, and a hurried reader never waits for it."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.core.location import Location
from mailbox_vault.core.lock import BusyError
from mailbox_vault.memory.search.changes import ChangeScanner

TYPE_CHECKING = False  # a step with a file loads this module, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import TypeVar

    from mailbox_vault.memory.store.snapshot import Snapshot

    T = TypeVar("T")

Progress = Callable[[int, int], None]
"""Is told how many things are done, and of how many."""

FILE = "search.sqlite"
VECTORS = "vectors.sqlite"
SEMANTIC = "semantic"
"""The key under which `init` records the model, if search by meaning is on."""
_FORMER_FILE = "index.sqlite"
_VERSION = 8
_LONGEST_WAIT = 300
"""The seconds for which we wait for another process."""
_HURRIED_WAIT = 0.1
"""The seconds for which a hurried reader waits for SQLite."""
# Names are bytes, because a file's name need not be valid Unicode.
_SCHEMA = f"""
BEGIN;
CREATE TABLE folders (folder BLOB PRIMARY KEY, signature TEXT, digest TEXT);
CREATE TABLE files (file BLOB PRIMARY KEY, folder BLOB, signature TEXT, changed INTEGER);
CREATE INDEX files_by_folder ON files (folder);
CREATE INDEX files_by_change ON files (changed);
CREATE TABLE slices (slice INTEGER PRIMARY KEY, file BLOB, hash TEXT, start INTEGER, end INTEGER);
CREATE INDEX slices_by_file ON slices (file);
CREATE TABLE findings (
    row INTEGER PRIMARY KEY, id TEXT, digest TEXT, slice INTEGER, position INTEGER, agent BLOB,
    time REAL, captured INTEGER, length INTEGER, parts INTEGER, learned_from TEXT
);
CREATE INDEX findings_by_id ON findings (id);
CREATE INDEX findings_by_slice ON findings (slice);
CREATE TABLE layouts (row INTEGER PRIMARY KEY, layout TEXT);
CREATE TABLE statements (row INTEGER PRIMARY KEY, topic TEXT);
CREATE TABLE mentions (
    name TEXT, path TEXT, row INTEGER, part INTEGER, among INTEGER,
    PRIMARY KEY (name, path, row, part)
) WITHOUT ROWID;
CREATE INDEX mentions_by_row ON mentions (row);
CREATE VIRTUAL TABLE words USING fts5 (subject, asked, body, tokenize = ascii);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (words, row);
CREATE TABLE totals (findings INTEGER, length INTEGER);
INSERT INTO totals VALUES (0, 0);
CREATE TRIGGER added AFTER INSERT ON findings BEGIN
    UPDATE totals SET findings = findings + 1, length = length + new.length;
END;
CREATE TRIGGER removed AFTER DELETE ON findings BEGIN
    UPDATE totals SET findings = findings - 1, length = length - old.length;
END;
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class Index:
    """One vault's index, which catches up with the files when it is first asked.

    With `timeout` it is hurried: it spends about that many seconds on that, and waits for no lock.
    """

    def __init__(
        self, snapshot: Snapshot, timeout: float | None = None, progress: Progress | None = None
    ) -> None:
        self.snapshot = snapshot
        self.complete = True
        """False if the answers may lack something, because the index was busy or behind."""
        self.hurried = timeout is not None
        self._timeout = float("inf") if timeout is None else timeout
        self._progress = progress
        self._path = snapshot.location.state(FILE)
        self._scanner = ChangeScanner(snapshot.location, snapshot.problems, hurried=self.hurried)
        self._db: sqlite3.Connection | None = None

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def ask(self, question: Callable[[sqlite3.Connection], list[T]]) -> list[T]:
        """Answer a question from one state of the index. A damaged index is built again.

        If another process holds the database, a hurried index answers with nothing.
        """
        for rebuild in (False, True):
            try:
                db = self._db or self._open(rebuild=rebuild)
                db.execute("BEGIN")
                try:
                    return question(db)
                finally:
                    db.rollback()
            except sqlite3.DatabaseError as error:
                self.close()
                if is_busy(error) and self.hurried:
                    break
                if rebuild or is_busy(error):
                    raise _cannot_search(error, self._path) from error
        self.complete = False
        return []

    def _open(self, *, rebuild: bool) -> sqlite3.Connection:
        """Connect and catch up: in the file if it can be written, or else in a copy in memory."""
        if not rebuild and os.path.exists(self._path):
            self._db = connect(self._path, hurried=self.hurried)
            if _has_our_schema(self._db) and self._scanner.scan(self._db).is_empty():
                self._scanner.record_sweep()
                return self._db
        if self.snapshot.location.exists():
            try:
                return self._update_file(rebuild=rebuild)
            except (MailboxError, OSError):
                pass  # the vault is read-only
            except sqlite3.OperationalError as error:
                may_be_damaged = error.sqlite_errorname == "SQLITE_ERROR" and not rebuild
                if is_busy(error) or may_be_damaged:
                    raise
                # Otherwise the index is read-only, or the disk is full.
        self._db = self._copy_into_memory()
        self._update(self._db)
        return self._db

    def _update_file(self, *, rebuild: bool) -> sqlite3.Connection:
        location = self.snapshot.location
        try:
            with location.lock("search", timeout=0 if self.hurried else _LONGEST_WAIT):
                self.close()  # whoever had the lock may have made a new file
                self._db = connect(self._path, hurried=self.hurried)
                if rebuild or not _has_our_schema(self._db):
                    self.close()
                    remove_state_files(location, FILE, _FORMER_FILE)
                    self._db = connect(self._path, hurried=self.hurried)
                    self._db.executescript(_SCHEMA)
                self._update(self._db)
                self._scanner.record_sweep()
        except BusyError:
            if not self.hurried:
                raise
            self.complete = False
        if not self._db or not _has_our_schema(self._db):
            self._db = self._copy_into_memory()
        return self._db

    def _copy_into_memory(self) -> sqlite3.Connection:
        """Close the file, and give a copy of it, which is empty if the file is of no use."""
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        if self._db and _has_our_schema(self._db):
            self._db.rollback()
            self._db.backup(copy)
        else:
            copy.executescript(_SCHEMA)
        self.close()
        return copy

    def _update(self, db: sqlite3.Connection) -> None:
        from mailbox_vault.memory.search.indexing import update  # most questions find no change

        changes = self._scanner.scan(db)
        self.complete = update(db, self.snapshot, changes, self._timeout, self._progress)


def is_surely_unknown(location: Location, knows: Callable[[sqlite3.Connection], bool]) -> bool:
    """Whether the index is up to date and answers the question with no. It changes nothing."""
    if not os.path.exists(location.state(FILE)):
        return False
    scanner = ChangeScanner(location, {}, hurried=True)
    try:
        with closing(connect(location.state(FILE), hurried=True)) as db:
            if not _has_our_schema(db) or knows(db) or not scanner.scan(db).is_empty():
                return False
    except sqlite3.Error:
        return False
    scanner.record_sweep()
    return True


def connect(path: str, *, hurried: bool) -> sqlite3.Connection:
    wait = _HURRIED_WAIT if hurried else _LONGEST_WAIT
    db = sqlite3.connect(path, timeout=wait, check_same_thread=False)
    # What a power cut damages is built again. A spill would lock readers out until the commit.
    try:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF")
    except sqlite3.DatabaseError:
        pass  # the first real question meets the same error
    return db


def discard(location: Location, ids: Collection[str] = ()) -> None:
    """Remove every stored word, and the vectors of these findings. The next search starts anew."""
    with location.lock("search", timeout=_LONGEST_WAIT):
        remove_state_files(location, FILE, _FORMER_FILE)
        if not ids or not os.path.exists(location.state(VECTORS)):
            return
        db = connect(location.state(VECTORS), hurried=False)
        try:
            db.execute("PRAGMA secure_delete = ON")
            db.create_function("is_forgotten", 1, ids.__contains__)
            db.execute("DELETE FROM vectors WHERE is_forgotten(id)")
            db.execute("UPDATE state SET caught_up_with = ''")
            db.commit()
        except sqlite3.Error:
            remove_state_files(location, VECTORS)
        finally:
            db.close()


def remove_state_files(location: Location, *names: str) -> None:
    """Remove these files from the vault's state, each with any journal that SQLite left."""
    for name in names:
        for path in (location.state(name), location.state(f"{name}-journal")):
            if os.path.lexists(path):
                os.unlink(path)


def _has_our_schema(db: sqlite3.Connection) -> bool:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    return bool(version == _VERSION)


def is_busy(error: sqlite3.Error) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")


def _cannot_search(error: sqlite3.Error, path: str) -> MailboxError:
    if "fts5" in str(error):
        return MailboxError(f"cannot search: {error}. Use a Python whose SQLite has FTS5.")
    return MailboxError(f"cannot search: {error}. Try again, or delete {path}, which is rebuilt.")
