"""The SQLite index. It follows the files by itself, and a hurried reader never waits for it."""

from __future__ import annotations

import os
import sqlite3

from mailbox_vault.core.errors import MailboxError
from mailbox_vault.memory.search.changes import Changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from mailbox_vault.core.location import Location
    from mailbox_vault.memory.search.semantic import Source
    from mailbox_vault.memory.search.vectors import Meaning
    from mailbox_vault.memory.store.snapshot import Snapshot

    Progress = Callable[[int, int], None]
    T = TypeVar("T")

FILE = "search.sqlite"
VECTORS = "vectors.sqlite"
SEMANTIC = "semantic"
"""The key under which `init` records the model."""
_FORMER_FILE = "index.sqlite"
_VERSION = 4
_LONGEST_WAIT = 300
_HURRIED_WAIT = 0.1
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
    time REAL, captured INTEGER, length INTEGER, parts INTEGER
);
CREATE INDEX findings_by_id ON findings (id);
CREATE INDEX findings_by_slice ON findings (slice);
CREATE TABLE layouts (row INTEGER PRIMARY KEY, layout TEXT);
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
    """With `timeout`, it spends about that many seconds on catching up, and waits for no lock."""

    def __init__(
        self, snapshot: Snapshot, timeout: float | None = None, progress: Progress | None = None
    ) -> None:
        self.snapshot = snapshot
        self.complete = True
        """False if the answers may lack something, because the index was busy or behind."""
        self.hurried = timeout is not None
        self._patience = float("inf") if timeout is None else timeout
        self._progress = progress
        self._path = snapshot.location.state(FILE)
        self._changes = Changes(snapshot, hurried=self.hurried)
        self._source: Source | None = None
        self._db: sqlite3.Connection | None = None

    def __del__(self) -> None:
        self.close()

    def meaning(self, text: str) -> Meaning | None:
        """None unless search by meaning is switched on, and works."""
        if self._source is None:
            if not self.snapshot.location.choices().get(SEMANTIC):
                return None
            from mailbox_vault.memory.search.semantic import Source

            self._source = Source(self)
        return self._source.of(text)

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def ask(self, job: Callable[[sqlite3.Connection], list[T]]) -> list[T]:
        """The job's answer, from one state of the index."""
        for is_damaged in (False, True):
            try:
                db = self._db or self._open(is_damaged)
                db.execute("BEGIN")
                try:
                    return job(db)
                finally:
                    db.rollback()
            except sqlite3.DatabaseError as error:
                self.close()
                if is_busy(error) and self.hurried:
                    break
                if is_damaged or is_busy(error):
                    raise _cannot_search(error, self._path) from error
        self.complete = False
        return []

    def _open(self, is_damaged: bool) -> sqlite3.Connection:
        location = self.snapshot.location
        if not is_damaged and os.path.exists(self._path):
            self._db = connect(self._path, hurried=self.hurried)
            if _version(self._db) == _VERSION and not self._changes.since(self._db).any():
                self._changes.note_taken_in()
                return self._db
        if location.exists():
            try:
                return self._update_file(is_damaged)
            except (MailboxError, OSError):
                pass  # the vault is read-only
            except sqlite3.OperationalError as error:  # so is the index, or the disk is full
                if is_busy(error) or (error.sqlite_errorname == "SQLITE_ERROR" and not is_damaged):
                    raise
        self._db = copy = self._in_memory()
        self._update(copy)
        return copy

    def _update_file(self, is_damaged: bool) -> sqlite3.Connection:
        from mailbox_vault.core.lock import BusyError

        location = self.snapshot.location
        try:
            with location.lock("search", timeout=0 if self.hurried else _LONGEST_WAIT):
                self.close()  # whoever had the lock may have made a new file
                self._db = connect(self._path, hurried=self.hurried)
                if is_damaged or _version(self._db) != _VERSION:
                    self.close()
                    remove(location, FILE, _FORMER_FILE)
                    self._db = connect(self._path, hurried=self.hurried)
                    self._db.executescript(_SCHEMA)
                self._update(self._db)
                self._changes.note_taken_in()
        except BusyError:
            if not self.hurried:
                raise
            self.complete = False
        if not self._db or _version(self._db) != _VERSION:
            self._db = self._in_memory()
        return self._db

    def _in_memory(self) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        if self._db and _version(self._db) == _VERSION:
            self._db.rollback()
            self._db.backup(copy)
        else:
            copy.executescript(_SCHEMA)
        self.close()
        return copy

    def _update(self, db: sqlite3.Connection) -> None:
        from mailbox_vault.memory.search.indexing import update

        changes = self._changes.since(db)
        self.complete = update(db, self.snapshot, changes, self._patience, self._progress)


def connect(path: str, *, hurried: bool) -> sqlite3.Connection:
    wait = _HURRIED_WAIT if hurried else _LONGEST_WAIT
    db = sqlite3.connect(path, timeout=wait, check_same_thread=False)
    # What a power cut damages is built again. A spill would lock readers out until the commit.
    try:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_spill = OFF")
    except sqlite3.DatabaseError:
        pass  # the first real question meets the same error
    return db


def discard(location: Location) -> None:
    """Remove every stored word. The next search builds the index again, and prunes the vectors."""
    with location.lock("search", timeout=_LONGEST_WAIT):
        remove(location, FILE, _FORMER_FILE)


def remove(location: Location, *names: str) -> None:
    for path in (location.state(name + end) for name in names for end in ("", "-journal")):
        if os.path.lexists(path):
            os.unlink(path)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def is_busy(error: sqlite3.Error) -> bool:
    return str(getattr(error, "sqlite_errorname", "")).startswith("SQLITE_BUSY")


def _cannot_search(error: sqlite3.Error, path: str) -> MailboxError:
    if "fts5" in str(error):
        return MailboxError(f"cannot search: {error}. Use a Python whose SQLite has FTS5.")
    return MailboxError(f"cannot search: {error}. Try again, or delete {path}, which is rebuilt.")
