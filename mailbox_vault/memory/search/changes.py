"""Which files have changed since the index read them."""

from __future__ import annotations

import os
import time

from mailbox_vault.core.file_stamp import settled_before
from mailbox_vault.core.ids import short_hash
from mailbox_vault.memory.formats.filenames import CAPTURED, holds_findings
from mailbox_vault.memory.store.mailboxes import all_mailboxes

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mailbox_vault.memory.store.snapshot import Snapshot

    Signature = tuple[int, int, int] | None
    """What changes when a file's content does; None if it changed too lately to be trusted."""

WATCHED = 200
FEW_FILES = 1000
_SWEPT = "search.swept"
_SECONDS_BETWEEN_SWEEPS, _WHEN_HURRIED = 60, 600


class Changes:
    """Each look is at the folders, at all files in those that changed, and at the newest files.

    That notices appends, new runs, and git and most editors, which replace a file. Only an old file
    that is edited in place needs a sweep of every file. That is done now and then, and whenever
    there are few files and no hurry.
    """

    def __init__(self, snapshot: Snapshot, *, hurried: bool) -> None:
        self._snapshot, self._hurried = snapshot, hurried
        self._root = snapshot.location.path("")
        self._settled = settled_before()
        self._is_due = self._sweep_is_due()
        self._listed: dict[str, list[str]] = {}
        self._signed: dict[str, dict[str, Signature]] = {}
        self.stale: dict[str, str] = {}
        """The files to read, each with its signature."""
        self.gone: list[str] = []
        self.folders: dict[str, tuple[str, str] | None] = {}
        """The signature and digest to note for a folder once all is read; None if it is gone."""

    def any(self) -> bool:
        return bool(self.stale or self.gone or self.folders)

    def since(self, db: sqlite3.Connection) -> Changes:
        self.stale, self.gone, self.folders = {}, [], {}
        rows = db.execute("SELECT folder, signature, digest FROM folders")
        known = {os.fsdecode(folder): (signature, digest) for folder, signature, digest in rows}
        has_few = "SELECT count(*) <= ? FROM files"
        if self._is_due or (not self._hurried and db.execute(has_few, [FEW_FILES]).fetchone()[0]):
            self._compare_folders(db, known, set())
            return self
        same = {folder for folder, (signature, _) in known.items() if self._is(folder, signature)}
        if not known or len(same) < len(known):
            self._compare_folders(db, known, same)
        newest = "SELECT file, signature FROM files ORDER BY changed DESC LIMIT ?"
        for name, signature in db.execute(newest, [WATCHED]).fetchall():
            file = os.fsdecode(name)
            if file.rpartition("/")[0] in same and not self._is(file, signature):
                self.stale[file] = _text(self._signature(file))
        return self

    def note_taken_in(self) -> None:
        try:
            if self._is_due:
                os.close(os.open(path := self._snapshot.location.state(_SWEPT), os.O_CREAT, 0o666))
                os.utime(path)
        except OSError:
            pass  # the next look is a sweep too

    def _sweep_is_due(self) -> bool:
        try:
            age = time.time() - os.stat(self._snapshot.location.state(_SWEPT)).st_mtime
        except OSError:
            return True
        return abs(age) > (_WHEN_HURRIED if self._hurried else _SECONDS_BETWEEN_SWEEPS)

    def _compare_folders(
        self, db: sqlite3.Connection, known: dict[str, tuple[str, str]], same: set[str]
    ) -> None:
        listed = self._listing()
        for folder in known.keys() - listed.keys():
            self.folders[folder] = None
            self._compare(db, folder, {})
        for folder in listed.keys() - same:
            if folder not in self._signed:
                self._signed[folder] = {file: self._signature(file) for file in listed[folder]}
            files = self._signed[folder]
            digest = short_hash("/".join(files), str(hash(tuple(filter(None, files.values())))))
            now = _text(self._signature(folder)), digest if all(files.values()) else ""
            if now != known.get(folder):
                self.folders[folder] = now
            if not now[1] or now[1] != known.get(folder, ("", ""))[1]:
                self._compare(db, folder, files)

    def _compare(self, db: sqlite3.Connection, folder: str, files: dict[str, Signature]) -> None:
        sql = "SELECT file, signature FROM files WHERE folder = ?"
        before = {os.fsdecode(f): s for f, s in db.execute(sql, [os.fsencode(folder)])}
        self.gone += before.keys() - files.keys()
        for file, signature in files.items():
            if not signature or _text(signature) != before.get(file):
                self.stale[file] = _text(signature)

    def _listing(self) -> dict[str, list[str]]:
        """Each folder that could hold findings, with its files that do."""
        if self._listed:
            return self._listed
        problems, found = self._snapshot.problems, self._listed
        found[""] = []
        for mailbox in all_mailboxes(self._snapshot.location):
            found |= {folder: [] for folder in mailbox.folders}
            for folder, inside in mailbox.listings(problems):
                found[folder] = [f"{folder}/{name}" for name in inside if holds_findings(name)]
                if CAPTURED in inside:
                    found[f"{folder}/{CAPTURED}"] = []
            for file in mailbox.captured_files(problems):
                found.setdefault(file.rpartition("/")[0], []).append(file)
        return found

    def _is(self, name: str, signature: str) -> bool:
        return bool(signature) and _text(self._signature(name)) == signature

    def _signature(self, name: str) -> Signature:
        try:
            found = os.stat(self._root + name)
        except OSError:
            return None
        is_settled = found.st_ctime_ns < self._settled
        return (found.st_size, found.st_mtime_ns, found.st_ctime_ns) if is_settled else None


def _text(signature: Signature) -> str:
    return str(hash(signature)) if signature else ""
