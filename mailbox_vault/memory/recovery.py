"""Merging a copy of a file into the vault, without losing anything on either side."""

from __future__ import annotations

import os

from mailbox_vault.core import files
from mailbox_vault.core.encoding import decode
from mailbox_vault.core.ids import short_hash
from mailbox_vault.core.location import Location
from mailbox_vault.core.text import counted
from mailbox_vault.memory import copies
from mailbox_vault.memory.documents import history_of, keep_version, replace_document, versions
from mailbox_vault.memory.entry_parser import TORN, Entry
from mailbox_vault.memory.ledger import target
from mailbox_vault.memory.mailboxes import (
    HISTORIES,
    LEDGER,
    MARKER_END,
    SNAPSHOT_END,
    Mailbox,
    holds_entries,
    is_daily,
)
from mailbox_vault.memory.records import Reader, entries_in
from mailbox_vault.memory.scribe import Scribe


class Recovery:
    """Takes copies, newest first. Without a scribe it only notes what the vault would gain."""

    def __init__(self, location: Location, scribe: Scribe | None = None) -> None:
        self._location = location
        self._scribe = scribe
        self._documents_seen: set[str] = set()
        self._mailboxes: dict[str, Mailbox] = {}
        self._ids: dict[str, set[str]] = {}
        self.gains: dict[str, str] = {}

    def take(self, file: str, copy: str) -> None:
        folder, _, inside = file.partition("/")
        if inside:
            file = f"{self._mailbox(folder).name}/{inside}"
        name = file.rpartition("/")[2]
        data = files.read_bytes(copy)
        present = self._bytes(file)
        if name in HISTORIES and file.count("/") <= 1:
            self._take_document(file, copy, decode(data).strip("\n"))
        elif data == present:
            return
        elif file == LEDGER:
            self._take_lines(file, decode(data))
        elif holds_entries(file):
            self._take_entries(file, data)
        elif present is None:
            self._put(file, data, "the file")
        elif not name.endswith((MARKER_END, SNAPSHOT_END)):
            beside = f"{file}.{short_hash(data)}.restored"
            if self._bytes(beside) is None:
                self._put(beside, data, "a version of the file")

    def _take_entries(self, file: str, data: bytes) -> None:
        have = {_key(e) for e in entries_in(self._text(file)) if e.flaw != TORN}
        copied = [entry for entry in entries_in(decode(data)) if entry.flaw != TORN]
        missing = [e for e in copied if _key(e) not in have and not self._was_moved(file, e)]
        gain = counted(len(missing), "finding" if is_daily(file.rpartition("/")[2]) else "version")
        if len(missing) == len(copied) and self._bytes(file) is None:
            self._put(file, data, gain)
        elif missing:
            self._append(file, "".join(entry.text() for entry in missing), gain)

    def _was_moved(self, file: str, entry: Entry) -> bool:
        """Whether one of our entries now stands in another of the mailbox's files."""
        folder, _, inside = file.partition("/")
        if inside and folder not in self._ids:
            reader, others = Reader(self._location), self._mailbox(folder).finding_files()
            self._ids[folder] = {record.id for f in others for record in reader.records(f)}
        return str(entry.fields.get("id")) in self._ids.get(folder, ())

    def _take_lines(self, file: str, text: str) -> None:
        have = set(map(str.strip, self._text(file).split("\n")))
        reader = Reader(self._location)
        missing = [line for line in map(str.strip, text.split("\n")) if line not in have]
        # A line waits for its finding, so that deleting a dangling one is not undone.
        if missing := [line for line in missing if (to := target(line)) and reader.find(*to)]:
            self._append(file, "\n".join(missing) + "\n", counted(len(missing), "line"))

    def _take_document(self, file: str, copy: str, text: str) -> None:
        is_latest = file not in self._documents_seen
        self._documents_seen.add(file)
        present = self._text(file).strip("\n")
        if present == text or not text.strip():
            return
        here = versions(self._text(history_of(file)))
        there = versions(files.read_text(_history_beside(file, copy)))
        rolled_back = any(version.text == present for version in there) and not any(
            version.text == text and version not in there for version in here
        )
        if not present.strip() or (is_latest and rolled_back):
            self.gains[file] = "the latest text"
            if self._scribe and present.strip():
                replace_document(self._scribe, file, text)
            elif self._scribe:
                self._scribe.replace(file, files.read_bytes(copy))
        elif self._scribe and all(version.text != text for version in here + there):
            keep_version(self._scribe, file, text)
            self.gains[history_of(file)] = "1 version"

    def _put(self, file: str, data: bytes, gain: str) -> None:
        self.gains[file] = gain
        if self._scribe:
            files.write_atomically(self._location.path(file), data)
            self._copy_again(file)

    def _append(self, file: str, text: str, gain: str) -> None:
        self.gains[file] = gain
        if self._scribe:
            files.append(self._location.path(file), text)
            self._copy_again(file)

    def _copy_again(self, file: str) -> None:
        """What came from a cleared mailbox or a worktree needs a current safety copy too."""
        paths = [
            os.path.join(place, copies.CURRENT, file + copies.SUFFIX)
            for place in copies.places(self._location)
        ]
        if is_daily(file.rpartition("/")[2]):
            kept = {_key(entry) for path in paths for entry in entries_in(files.read_text(path))}
            entries = [e for e in entries_in(self._text(file)) if e.flaw != TORN]
            if text := "".join(entry.text() for entry in entries if _key(entry) not in kept):
                copies.keep(self._location, copies.CURRENT, file, lambda p: files.append(p, text))

    def _mailbox(self, folder: str) -> Mailbox:
        if folder not in self._mailboxes:
            self._mailboxes[folder] = Mailbox(self._location, folder)
        return self._mailboxes[folder]

    def _bytes(self, file: str) -> bytes | None:
        try:
            return files.read_bytes(self._location.path(file))
        except FileNotFoundError:
            return None

    def _text(self, file: str) -> str:
        return files.read_text(self._location.path(file))


def _key(entry: Entry) -> object:
    """Ours may have been edited and still be the same; of other tools' we cannot tell."""
    id = entry.fields.get("id")
    return id if isinstance(id, str) else (entry.time_text, entry.subject, entry.body)


def _history_beside(file: str, copy: str) -> str:
    suffix = copies.SUFFIX if copy.endswith(copies.SUFFIX) else ""
    return os.path.join(os.path.dirname(copy), HISTORIES[file.rpartition("/")[2]] + suffix)
