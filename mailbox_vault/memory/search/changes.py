"""Which files have changed since the index read them."""

from __future__ import annotations

import os
import sqlite3
import time

from mailbox_vault.core.file_stamp import file_stamp, settled_before
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.memory.formats.filenames import LOCAL_FOLDERS, holds_findings
from mailbox_vault.memory.store.mailboxes import all_mailboxes

_Stamp = tuple[int, int, int] | None
"""The values of a file's stamp, or None if it is missing or changed too lately to be trusted."""

WATCHED = 200
"""This many of the newest files are checked by every scan."""
_FEW_FILES = 1000
"""With up to this many files, a scan that is not hurried is always a sweep."""
_SECONDS_BETWEEN_SWEEPS = 60
_SECONDS_BETWEEN_HURRIED_SWEEPS = 600
_LAST_SWEEP = "search.swept"
"""In the vault's state: an empty file whose time is that of the last sweep."""


class FolderState:
    """What the index notes of a folder. An empty value is unknown, and so counts as changed."""

    __slots__ = ("digest", "signature")

    def __init__(self, signature: str = "", digest: str = "") -> None:
        self.signature = signature
        """Of the folder itself. It changes when a file is added, removed or replaced."""
        self.digest = digest
        """Of the names and stamps of its files."""


class Changes:
    """What the index has to take in."""

    def __init__(self) -> None:
        self.stale: dict[str, str] = {}
        """The files to read, each with its signature."""
        self.gone: list[str] = []
        self.folders: dict[str, FolderState | None] = {}
        """What to note for a folder once all is read, or None if it is gone."""

    def is_empty(self) -> bool:
        return not (self.stale or self.gone or self.folders)


class ChangeScanner:
    """Checks the folders, all files in those that changed, and the newest files.

    That notices appends, new runs, and git and most editors, which replace a file. Only an old file
    that is edited in place needs a sweep of every file. That is done now and then, and whenever
    there are few files and no hurry. A second scan uses the listings of the first.
    Folders that cannot be read are noted in `problems`.
    """

    def __init__(self, location: Location, problems: dict[str, str], *, hurried: bool) -> None:
        self._location = location
        self._problems = problems
        self._hurried = hurried
        self._root = location.path("")
        self._settled_before = settled_before()
        self._is_sweep_due = self._last_sweep_is_old()
        self._files_by_folder: dict[str, list[str]] = {}
        self._stamps_by_folder: dict[str, dict[str, _Stamp]] = {}

    def scan(self, db: sqlite3.Connection) -> Changes:
        """Compare the files with what this index has noted of them."""
        rows = db.execute("SELECT folder, signature, digest FROM folders")
        noted = {os.fsdecode(name): FolderState(*state) for name, *state in rows}
        changes = Changes()
        if self._is_sweep_due or (not self._hurried and _has_few_files(db)):
            self._compare_folders(db, changes, noted, skip=set())
            return changes

        unchanged = {
            folder for folder, state in noted.items() if self._still_has(folder, state.signature)
        }
        if not noted or len(unchanged) < len(noted):
            self._compare_folders(db, changes, noted, skip=unchanged)
        newest = "SELECT file, signature FROM files ORDER BY changed DESC LIMIT ?"
        for name, signature in db.execute(newest, [WATCHED]).fetchall():
            file = os.fsdecode(name)
            if folder_of(file) in unchanged and not self._still_has(file, signature):
                changes.stale[file] = _signature(self._stamp(file))
        return changes

    def record_sweep(self) -> None:
        """Note the time, if a sweep was due. Call it when the index has taken the changes in."""
        if not self._is_sweep_due:
            return
        try:
            path = self._location.state(_LAST_SWEEP)
            os.close(os.open(path, os.O_CREAT, 0o666))
            os.utime(path)
        except OSError:
            pass  # the next scan is a sweep too

    def _last_sweep_is_old(self) -> bool:
        try:
            age = time.time() - os.stat(self._location.state(_LAST_SWEEP)).st_mtime
        except OSError:
            return True
        interval = _SECONDS_BETWEEN_HURRIED_SWEEPS if self._hurried else _SECONDS_BETWEEN_SWEEPS
        return abs(age) > interval

    def _compare_folders(
        self,
        db: sqlite3.Connection,
        changes: Changes,
        noted: dict[str, FolderState],
        skip: set[str],
    ) -> None:
        if not self._files_by_folder:
            self._files_by_folder = _list_files(self._location, self._problems)
        for folder in noted.keys() - self._files_by_folder.keys():
            changes.folders[folder] = None
            _compare_files(db, changes, folder, {})
        for folder in self._files_by_folder.keys() - skip:
            stamps = self._stamps_in(folder)
            now = FolderState(_signature(self._stamp(folder)), _digest(stamps))
            before = noted.get(folder)
            if not before or (now.signature, now.digest) != (before.signature, before.digest):
                changes.folders[folder] = now
            if not before or not now.digest or now.digest != before.digest:
                _compare_files(db, changes, folder, stamps)

    def _stamps_in(self, folder: str) -> dict[str, _Stamp]:
        if folder not in self._stamps_by_folder:
            files = self._files_by_folder[folder]
            self._stamps_by_folder[folder] = {file: self._stamp(file) for file in files}
        return self._stamps_by_folder[folder]

    def _still_has(self, name: str, signature: str) -> bool:
        return bool(signature) and _signature(self._stamp(name)) == signature

    def _stamp(self, name: str) -> _Stamp:
        stamp = file_stamp(self._root + name)
        if stamp and stamp.changed_ns < self._settled_before:
            return stamp.values()
        return None


def folder_of(file: str) -> str:
    return file.rpartition("/")[0]


def _has_few_files(db: sqlite3.Connection) -> bool:
    (count,) = db.execute("SELECT count(*) FROM files").fetchone()
    return bool(count <= _FEW_FILES)


def _list_files(location: Location, problems: dict[str, str]) -> dict[str, list[str]]:
    """Each folder that could hold findings, with its files that do."""
    found: dict[str, list[str]] = {"": []}
    for mailbox in all_mailboxes(location):
        found |= {folder: [] for folder in mailbox.folders}
        for folder, inside in mailbox.listings(problems):
            found[folder] = [f"{folder}/{name}" for name in inside if holds_findings(name)]
            found |= {f"{folder}/{local}": [] for local in LOCAL_FOLDERS if local in inside}
        for file in mailbox.captured_files(problems) + mailbox.lesson_files(problems):
            found.setdefault(folder_of(file), []).append(file)
    return found


def _compare_files(
    db: sqlite3.Connection, changes: Changes, folder: str, stamps: dict[str, _Stamp]
) -> None:
    rows = db.execute("SELECT file, signature FROM files WHERE folder = ?", [os.fsencode(folder)])
    noted = {os.fsdecode(file): signature for file, signature in rows}
    changes.gone += noted.keys() - stamps.keys()
    for file, stamp in stamps.items():
        if not stamp or _signature(stamp) != noted.get(file):
            changes.stale[file] = _signature(stamp)


def _signature(stamp: _Stamp) -> str:
    """A stamp as the index stores it. It is empty if the stamp cannot be trusted."""
    return str(hash(stamp)) if stamp else ""


def _digest(stamps: dict[str, _Stamp]) -> str:
    """One value for all files of a folder. It is empty if any stamp cannot be trusted."""
    if not all(stamps.values()):
        return ""
    return short_hash("/".join(stamps), str(hash(tuple(stamps.values()))))
